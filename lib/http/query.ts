// A request's query parameters. As in Hadoop, an empty one counts as absent, and unknown ones are ignored.
import type { FastifyRequest } from 'fastify';
import { HeddleError } from '../reasons/reasons.ts';

/** Every value of a parameter that may be repeated. */
export function allOf({ query }: FastifyRequest, name: string): string[] {
  return [(query as Record<string, string | string[]>)[name] ?? []].flat().filter((value) => value !== '');
}

export const firstOf = (request: FastifyRequest, name: string): string | undefined => allOf(request, name)[0];

/** The items of a parameter that may be repeated, have commas, or both. */
export function listOf(request: FastifyRequest, name: string): string[] {
  const items = allOf(request, name).flatMap((value) => value.split(','));
  return items.map((item) => item.trim()).filter(Boolean);
}

export function integerOf(request: FastifyRequest, name: string, least: number): number | undefined {
  const value = firstOf(request, name);
  if (value === undefined) return undefined;
  if (/^[+-]?\d+$/.test(value) && Number(value) >= least) return Number(value);
  throw new HeddleError({ code: 'BAD_NUMBER_PARAMETER', name, value, least });
}

/** The choice that `value` names, in any letter case. */
export function choiceOf<Choice extends string>(name: string, value: string, choices: readonly Choice[]): Choice {
  const choice = choices.find((each) => each.toLowerCase() === value.toLowerCase());
  if (choice === undefined) throw new HeddleError({ code: 'BAD_CHOICE_PARAMETER', name, value, choices });
  return choice;
}
