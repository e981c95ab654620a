// Checks what a caller gives, who may have no compiler, before it reaches an encoder that would only say "invalid".
import { inspect } from 'node:util';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import type { Resource } from './api.ts';

const LARGEST = 2 ** 31 - 1;

export function demand(holds: boolean, name: string, value: unknown, expected: string): void {
  if (!holds)
    throw new HeddleError({ code: 'BAD_REQUEST', detail: `${name} is ${inspect(value)}, but must be ${expected}` });
}

export function whole(name: string, value: number): number {
  demand(Number.isInteger(value) && value >= 0 && value <= LARGEST, name, value, `a whole number from 0 to ${LARGEST}`);
  return value;
}

export function shellText(command: string): string {
  demand(typeof command === 'string' && command.trim() !== '', 'command', command, 'shell text');
  return command;
}

/** A misspelt option would be ignored, and a job would then run somewhere other than was meant. */
export function only<Options extends object>(name: string, given: Options, known: (keyof Options)[]): void {
  demand(typeof given === 'object' && given !== null, name, given, 'an object');
  for (const key of Object.keys(given) as (keyof Options)[])
    demand(known.includes(key), `a key of ${name}`, key, `one of ${known.join(', ')}`);
}

/** Numbers and booleans become text, and what is undefined is left out, as with a child process's variables. */
export function texts(name: string, given: Record<string, string> = {}): Record<string, string> {
  demand(typeof given === 'object' && given !== null && !Array.isArray(given), name, given, 'an object');
  const entries = Object.entries(given).filter(([, value]) => value !== undefined);
  for (const [key, value] of entries)
    demand(['string', 'number', 'boolean'].includes(typeof value), `${name}.${key}`, value, 'text');
  return Object.fromEntries(entries.map(([key, value]) => [key, String(value)]));
}

export function textList(name: string, given: string[] = []): string[] {
  demand(Array.isArray(given) && given.every((item) => typeof item === 'string'), name, given, 'an array of strings');
  return given;
}

export function sized(given: Partial<Resource> = {}, usual: Resource): Resource {
  only('resource', given, ['memoryMb', 'vcores', 'named']);
  const { memoryMb = usual.memoryMb, vcores = usual.vcores, named = usual.named } = given;
  for (const [name, amount] of Object.entries(named)) whole(name, amount);
  return { memoryMb: whole('memoryMb', memoryMb), vcores: whole('vcores', vcores), named };
}
