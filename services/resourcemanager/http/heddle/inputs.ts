// What the routes read from a query or a body. Each schema's error text completes "… must be".

import { z } from 'zod';
import type { Topic } from '../../../../lib/dashboard/api.ts';
import {
  type ApplicationSearch,
  ApplicationState,
  Fault_Kind,
  FinalStatus,
} from '../../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import type { JsonDialect } from '../json.ts';

const LARGEST_INT32 = 2 ** 31 - 1;
/** Says who is calling, where that is trusted, and so is no input of any route. */
const CALLER_PARAMETER = 'user.name';

export const text = z.string('text, given once');

export function whole(least: number, most = LARGEST_INT32) {
  const expected = `a whole number from ${least} to ${most}`;
  return z.int(expected).min(least, expected).max(most, expected);
}

const numeral = (least: number, most?: number) => text.transform(Number).pipe(whole(least, most));

const flag = z.stringbool({ truthy: ['true', '1', ''], falsy: ['false', '0'], error: 'true or false' });

/** In any letter case. */
function choice<Name extends string>(names: readonly Name[]) {
  const expected = `one of ${names.join(', ')}`;
  return z
    .string(expected)
    .transform((given): unknown => names.find((name) => name.toLowerCase() === given.trim().toLowerCase()))
    .pipe(z.custom<Name>((name) => name !== undefined, expected));
}

function choices<Name extends string>(names: readonly Name[]) {
  return z
    .union([text, z.array(text)], `any of ${names.join(', ')}, with commas between`)
    .transform((given) => [given].flat().flatMap((part) => part.split(',').filter((name) => name.trim())))
    .pipe(z.array(choice(names)));
}

export const fields = <Shape extends z.ZodRawShape>(shape: Shape) => z.strictObject(shape, 'a JSON object');

export const searchQuery = fields({
  q: text.default(''),
  states: choices(Object.values(ApplicationState)).default([]),
  finalStatuses: choices(Object.values(FinalStatus)).default([]),
  queue: text.default(''),
  user: text.default(''),
  waiting: flag.default(false),
  offset: numeral(0).default(0),
  limit: numeral(1, 500).default(0),
});

export function searchOf(query: z.output<typeof searchQuery>): ApplicationSearch {
  const { q, states, finalStatuses, queue, user, waiting, offset, limit } = query;
  return { text: q, states, finalStatuses, queue, user, waiting, offset, limit };
}

export const liveQuery = searchQuery.extend({
  watch: choices<Topic>(['summary', 'layout', 'node', 'queues', 'history', 'apps', 'app']),
  node: text.default(''),
  app: text.default(''),
});

export const logQuery = fields({
  offset: numeral(-Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER).default(0),
  follow: flag.default(false),
});

export const faultBody = fields({ kind: choice(Object.values(Fault_Kind)), disk: text.optional() });

export const killBody = fields({ diagnostics: text.default('') });

export function read<Schema extends z.ZodObject>(schema: Schema, given: unknown = {}): z.output<Schema> {
  const result = schema.safeParse(given);
  if (result.success) return result.data;
  const { issues } = result.error;
  // A misspelt name also shows as a missing one, and is the better clue.
  const [stray] = issues.flatMap((issue) => (issue.code === 'unrecognized_keys' ? issue.keys : []));
  if (stray !== undefined)
    throw new HeddleError({ code: 'UNKNOWN_FIELD', field: stray, known: Object.keys(schema.shape) });
  const field = issues[0]?.path.filter((part) => typeof part === 'string').join('.') ?? '';
  throw new HeddleError({ code: 'BAD_API_INPUT', field, expected: issues[0]?.message ?? 'valid' });
}

export function readQuery<Schema extends z.ZodObject>(schema: Schema, query: unknown): z.output<Schema> {
  const { [CALLER_PARAMETER]: _, ...parameters } = query as Record<string, unknown>;
  return read(schema, parameters);
}

export const HEDDLE_JSON: JsonDialect = {
  malformed: () => ({ code: 'BAD_API_INPUT', field: '', expected: 'valid JSON' }),
};
