// Request bodies, read as leniently as Hadoop reads them: its own `strings` dialect must be able to come back.

import { z } from 'zod';
import { HeddleError, messageOf } from '../../../../lib/reasons/reasons.ts';
import type { JsonDialect } from '../json.ts';
import type { Call } from './route.ts';

/** A null counts as absent. */
export const HADOOP_JSON: JsonDialect = {
  malformed: (error) => ({ code: 'BAD_HTTP_REQUEST', detail: messageOf(error) }),
  revive: (_name, value) => value ?? undefined,
};

export function bodyOf<Schema extends z.ZodType>({ request }: Call, schema: Schema): z.output<Schema> {
  const result = schema.safeParse(request.body ?? {});
  if (result.success) return result.data;
  const [{ path = [], message = '' } = {}] = result.error.issues;
  throw new HeddleError({ code: 'BAD_BODY_FIELD', field: path.join('.'), detail: message });
}

const unquoted = (pattern: RegExp, read: (text: string) => unknown) => (value: unknown) =>
  typeof value === 'string' && pattern.test(value) ? read(value) : value;
const numeric = unquoted(/^[+-]?\d+$/, Number);

export const int32 = z.preprocess(numeric, z.int32());
export const int64 = z.preprocess(numeric, z.int());
export const boolean = z.preprocess(
  unquoted(/^(true|false)$/i, (text) => text.toLowerCase() === 'true'),
  z.boolean(),
);
export const text = z.preprocess(
  (value) => (['number', 'boolean'].includes(typeof value) ? String(value) : value),
  z.string(),
);

/** A list of one may be written as its item. */
export const list = <Item extends z.ZodType>(item: Item) => z.preprocess((value) => [value].flat(), z.array(item));

/** A map, written as `{"entry": [{"key": ..., "value": ...}]}`. It is strict, so that a plain map is not taken for an empty one. */
export const entries = <Value extends z.ZodType>(value: Value) =>
  z.strictObject({ entry: list(z.object({ key: text, value })).default([]) }).default({ entry: [] });

const amount = z.preprocess(numeric, z.int().min(0));

export const resource = z
  .object({ memory: amount, vCores: amount })
  .transform(({ memory, vCores }) => ({ memoryMb: memory, vcores: vCores }));
