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

export function sized(given: Partial<Resource> | undefined, usual: Resource): Resource {
  const { memoryMb = usual.memoryMb, vcores = usual.vcores, named = usual.named, ...unknown } = given ?? {};
  demand(Object.keys(unknown).length === 0, 'resource', given, 'made of memoryMb, vcores and named');
  for (const [name, amount] of Object.entries(named)) whole(name, amount);
  return { memoryMb: whole('memoryMb', memoryMb), vcores: whole('vcores', vcores), named };
}
