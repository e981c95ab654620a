// Reads a YAML file against a schema, and gives each fault its line.

import {
  type Document,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
} from 'yaml';
import * as z from 'zod/mini';
import { integer, type ValueType } from '../lib/config/key.ts';
import { type Place, type Problem, problem, refusal } from '../lib/config/problems.ts';
import { type Cause, messageOf } from '../lib/reasons/reasons.ts';
import { TOO_DEEP, tooDeepIn } from '../lib/text/nesting.ts';

export const LARGEST_AMOUNT = 2 ** 31 - 1;

export type Path = readonly PropertyKey[];

export interface Fault {
  path: Path;
  cause: Cause;
}

// Each schema's error is the text that completes "must be …".
export function value<T>({ expected, parse }: ValueType<T>) {
  const valid = z.string(expected).check(z.refine((text) => parse(text) !== undefined, expected));
  return z.pipe(
    valid,
    z.transform((text) => parse(text) as T),
  );
}

export const word = (isValid: (text: string) => boolean, expected: string) =>
  value({ expected, parse: (text) => (isValid(text.trim()) ? text.trim() : undefined) });

/** A key with nothing after it counts as left out. */
export function optional<Schema extends z.ZodMiniType>(schema: Schema) {
  const blankAsAbsent = z.transform((given): unknown => (given === '' || given === null ? undefined : given));
  return z.optional(z.pipe(blankAsAbsent, z.optional(schema)));
}

/** A map that may have no other fields. For one that has, the error is the names that it may. */
export const fields = <Shape extends z.core.$ZodLooseShape>(shape: Shape, expected: string) =>
  z.strictObject(shape, { error: ({ code }) => (code === 'unrecognized_keys' ? Object.keys(shape).join() : expected) });

export const megabytes: ValueType<number> = {
  expected: 'a size in MB, such as 8192, or one with a unit, such as 8 GB',
  parse(text) {
    const [, amount, unit = 'm'] = /^(\d+(?:\.\d\d?)?)\s*(?:([mgt])i?b?)?$/i.exec(text.trim()) ?? [];
    return integer(1, LARGEST_AMOUNT).parse(String(Number(amount) * 1024 ** 'mgt'.indexOf(unit.toLowerCase())));
  },
};

export class YamlFile {
  private readonly lines = new LineCounter();
  private readonly document: Document;

  constructor(
    private readonly file: string,
    private readonly text: string,
    letterCase: 'fold' | 'keep' = 'fold',
  ) {
    // Under this schema every value stays text, so a node called 01 or a version 1.10 is not made a number.
    const options = { schema: 'failsafe', merge: true, prettyErrors: false, lineCounter: this.lines } as const;
    this.document = parseDocument(withPlainSpaces(text), options);
    const deep = tooDeepIn<unknown>(this.document.contents, collectionsIn);
    if (deep)
      throw refusal([
        problem('heddleError', { code: 'MALFORMED_YAML', detail: TOO_DEEP }, this.placeAt(offsetOf(deep, []))),
      ]);
    if (letterCase === 'fold') lowerFieldNames(this.document);
  }

  /** `finish` may add faults of its own. Throws an error that lists every fault, with its line. */
  read<Data, Result>(schema: z.ZodMiniType<Data>, finish: (data: Data, faults: Fault[]) => Result): Result {
    const { data, error } = schema.safeParse(this.contents(), { reportInput: true });
    const faults = error?.issues.flatMap(faultsOf) ?? [];
    const result = data && finish(data, faults);
    if (result && faults.length === 0) return result;
    throw refusal(faults.map((fault) => this.problemOf(fault)).sort((a, b) => a.line - b.line));
  }

  problemOf({ path, cause }: Fault): Problem {
    return problem('heddleError', cause, this.placeOf(path));
  }

  placeOf(path: Path): Place {
    return this.placeAt(offsetOf(this.document.contents, path));
  }

  private placeAt(offset: number): Place {
    return { file: this.file, line: this.lines.linePos(offset).line };
  }

  private contents(): unknown {
    const [malformed] = this.document.errors;
    if (malformed) {
      const said = malformed.code === 'MULTIPLE_DOCS' ? 'It has a second document' : malformed.message;
      const detail = /^\s*```/.test(this.text) ? 'It starts with ```, as in Markdown' : said;
      throw refusal([problem('heddleError', { code: 'MALFORMED_YAML', detail }, this.placeAt(malformed.pos[0]))]);
    }
    try {
      return this.document.toJS() || {};
    } catch (error) {
      throw refusal([problem('heddleError', { code: 'MALFORMED_YAML', detail: messageOf(error) }, this.placeAt(0))]);
    }
  }
}

/** Web pages indent with no-break spaces, which look like spaces and to YAML are letters. */
const withPlainSpaces = (text: string): string => text.replace(/(?<=^|[\s:,{[-])\u00a0/g, ' ');

function collectionsIn(node: unknown): unknown[] {
  const items: unknown[] = isCollection(node) ? node.items : [];
  return items.flatMap((item) => (isPair(item) ? [item.key, item.value] : [item])).filter(isCollection);
}

/** `Memory` is `memory`. The names of labels, resources and attributes keep their case. */
function lowerFieldNames(document: Document): void {
  visit(document, {
    Map(_, map, ancestors) {
      if (map !== document.contents && !isSeq(ancestors.at(-1))) return;
      for (const { key } of map.items) {
        if (!isScalar(key) || typeof key.value !== 'string') continue;
        if (!map.has(key.value.toLowerCase())) key.value = key.value.toLowerCase();
      }
    },
  });
}

export function faultsOf(issue: z.core.$ZodIssue): Fault[] {
  const { path, input } = issue;
  if (issue.code === 'unrecognized_keys') {
    const known = issue.message.split(',');
    return issue.keys.map((field) => ({ path: [...path, field], cause: { code: 'UNKNOWN_FIELD', field, known } }));
  }
  const expected = (issue.code === 'invalid_key' && issue.issues[0]?.message) || issue.message;
  // The line says which entry of a list it is, so the name starts within that entry.
  const entry = path.slice(0, -1).findLastIndex((step) => typeof step === 'number');
  const field = path.slice(entry + 1).filter((step) => typeof step === 'string');
  const text = typeof input === 'string' ? input : undefined;
  return [{ path, cause: { code: 'BAD_FIELD', field: field.join('.'), isEntry: isEntry(path), text, expected } }];
}

const isEntry = (path: Path) => typeof path.at(-1) === 'number';

/** Where the deepest part of `path` that the file has is written. */
function offsetOf(node: unknown, [step, ...rest]: Path): number {
  const own = (isNode(node) && node.range?.[0]) || 0;
  if (isSeq(node) && typeof step === 'number') return offsetOf(node.items[step], rest) || own;
  // One item may stand for a list of one.
  if (step === 0) return offsetOf(node, rest);
  const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
  if (!pair) return own;
  return offsetOf(rest.length > 0 ? pair.value : pair.key, rest) || own;
}
