// Reads a cluster folder's cluster.yaml: its labels and its nodes.
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';
import * as z from 'zod/mini';
import { integer, oneOf, type ValueType } from '../../lib/config/key.ts';
import { problem, refusal } from '../../lib/config/problems.ts';
import { readTextFile } from '../../lib/config/text-file.ts';
import { isLabelName, isNodeName } from '../../lib/ids.ts';
import { type NodeLabel, StorageType } from '../../lib/protocol/messages.ts';
import { type Cause, messageOf } from '../../lib/reasons/reasons.ts';
import { RESOURCE_MANAGER } from './record.ts';

/** Each node is a process of about 60 MB, so a slip of the finger must not start thousands. */
const MOST_NODES = 200;
const LARGEST_AMOUNT = 2 ** 31 - 1;

export interface NodeSpec {
  name: string;
  label?: string;
  rack?: string;
  /** In MB. */
  memory?: number;
  vcores?: number;
  disks?: StorageType[];
  resources?: Record<string, number>;
  attributes?: Record<string, string>;
}

export interface ClusterSpec {
  labels: NodeLabel[];
  /** Undefined if the file leaves the nodes to `up`. */
  nodes: NodeSpec[] | undefined;
}

type Path = readonly PropertyKey[];
interface Fault {
  path: Path;
  cause: Cause;
}

// Each schema's error is the text that completes "must be …".
function value<T>({ expected, parse }: ValueType<T>) {
  const valid = z.string(expected).check(z.refine((text) => parse(text) !== undefined, expected));
  return z.pipe(
    valid,
    z.transform((text) => parse(text) as T),
  );
}

const word = (isValid: (text: string) => boolean, expected: string) =>
  value({ expected, parse: (text) => (isValid(text.trim()) ? text.trim() : undefined) });

/** A key with nothing after it counts as left out. */
function optional<Schema extends z.ZodMiniType>(schema: Schema) {
  const blankAsAbsent = z.transform((given): unknown => (given === '' || given === null ? undefined : given));
  return z.optional(z.pipe(blankAsAbsent, z.optional(schema)));
}

const megabytes: ValueType<number> = {
  expected: 'a size in MB, such as 8192, or one with a unit, such as 8 GB',
  parse(text) {
    const [, amount, unit = 'm'] = /^(\d+(?:\.\d\d?)?)\s*(?:([mgt])i?b?)?$/i.exec(text.trim()) ?? [];
    return integer(1, LARGEST_AMOUNT).parse(String(Number(amount) * 1024 ** 'mgt'.indexOf(unit.toLowerCase())));
  },
};

const sharing = { ...oneOf('exclusive', 'shared', 'non-exclusive'), expected: 'exclusive or shared' };
const labelName = word(isLabelName, 'a label made of letters, digits, - and _');
const plainName = word((text) => /^[A-Za-z0-9][\w./-]*$/.test(text), 'a name made of letters, digits, ., /, - and _');
const resourceName = plainName.check(
  z.refine((name) => !/^(memory(-mb)?|vcores)$/i.test(name), 'a type other than memory and vcores, which go beside it'),
);
const attributeValue = word((text) => !/[,\n]/.test(text), 'one line of text without commas');
const DISKS = 'a list of one or more disks, such as [SSD, DISK]';

const nodeFields = {
  name: word(
    (text) => isNodeName(text) && text.toLowerCase() !== RESOURCE_MANAGER,
    `a name made of letters, digits, ., - and _, other than ${RESOURCE_MANAGER}`,
  ),
  count: optional(value(integer(0, MOST_NODES))),
  label: optional(labelName),
  rack: optional(word((text) => /^\/[\w./-]*$/.test(text), 'a path such as /rack1')),
  memory: optional(value(megabytes)),
  vcores: optional(value(integer(1, LARGEST_AMOUNT))),
  disks: optional(z.array(value(oneOf(...Object.values(StorageType))), DISKS).check(z.minLength(1, DISKS))),
  resources: optional(z.record(resourceName, value(integer(0, LARGEST_AMOUNT)), 'a map such as { gpu: 2 }')),
  attributes: optional(z.record(plainName, attributeValue, 'a map such as { os: debian }')),
};

const fileFields = {
  labels: optional(z.record(labelName, value(sharing), 'a map such as { X: exclusive, Y: shared }')),
  nodes: optional(z.array(z.strictObject(nodeFields, 'a map such as { name: n1 }'), 'a list of nodes')),
};
const fileSchema = z.strictObject(fileFields, 'a map with labels and nodes');

/** `knownLabels` are those that the folder's XML names. Throws an error that lists every fault, with its line. */
export function readClusterYaml(file: string, knownLabels: readonly string[]): ClusterSpec {
  const lines = new LineCounter();
  // Under this schema every value stays text, so a node called 01 or a version 1.10 is not made a number.
  const options = { schema: 'failsafe', merge: true, prettyErrors: false, lineCounter: lines } as const;
  const document = parseDocument(readTextFile(file), options);
  const at = (offset: number, cause: Cause) =>
    problem('heddleError', cause, { file, line: lines.linePos(offset).line });
  const [malformed] = document.errors;
  if (malformed) {
    const detail = malformed.code === 'MULTIPLE_DOCS' ? 'It has a second document' : malformed.message;
    throw refusal([at(malformed.pos[0], { code: 'MALFORMED_YAML', detail })]);
  }
  lowerFieldNames(document);
  let given: unknown;
  try {
    given = document.toJS() || {};
  } catch (error) {
    throw refusal([at(0, { code: 'MALFORMED_YAML', detail: messageOf(error) })]);
  }
  const { data, error } = fileSchema.safeParse(given, { reportInput: true });
  const faults = error?.issues.flatMap(faultsOf) ?? [];
  const spec = data && specOf(data, knownLabels, faults);
  if (spec && faults.length === 0) return spec;
  const problems = faults.map(({ path, cause }) => at(offsetOf(document.contents, path), cause));
  throw refusal(problems.sort((a, b) => a.line - b.line));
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

function faultsOf(issue: z.core.$ZodIssue): Fault[] {
  const { path, input } = issue;
  if (issue.code === 'unrecognized_keys') {
    const known = Object.keys(path.length === 0 ? fileFields : nodeFields);
    return issue.keys.map((field) => ({ path: [...path, field], cause: { code: 'UNKNOWN_FIELD', field, known } }));
  }
  const expected = (issue.code === 'invalid_key' && issue.issues[0]?.message) || issue.message;
  const field = path.filter((step) => typeof step === 'string').slice(path[0] === 'nodes' && path.length > 2 ? 1 : 0);
  const text = typeof input === 'string' ? input : undefined;
  return [{ path, cause: { code: 'BAD_FIELD', field: field.join('.'), isEntry: isEntry(path), text, expected } }];
}

const isEntry = (path: Path) => typeof path.at(-1) === 'number';

/** Where the deepest part of `path` that the file has is written. */
function offsetOf(node: unknown, [step, ...rest]: Path): number {
  const own = (isNode(node) && node.range?.[0]) || 0;
  if (isSeq(node) && typeof step === 'number') return offsetOf(node.items[step], rest) || own;
  const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
  if (!pair) return own;
  return offsetOf(rest.length > 0 ? pair.value : pair.key, rest) || own;
}

function specOf(data: z.infer<typeof fileSchema>, knownLabels: readonly string[], faults: Fault[]): ClusterSpec {
  const labels = Object.entries(data.labels ?? {}).map(([name, kind]) => ({ name, exclusive: kind === 'exclusive' }));
  const known = [...new Set([...labels.map(({ name }) => name), ...knownLabels])];
  // Names become folders, and some file systems ignore case.
  const nodes = new Map<string, NodeSpec>();
  for (const [index, { count, ...node }] of (data.nodes ?? []).entries()) {
    const fault = (field: string, cause: Cause) => faults.push({ path: ['nodes', index, field], cause });
    if (data.labels && node.label && !known.includes(node.label)) {
      fault('label', { code: 'UNDECLARED_LABEL', label: node.label, known });
    }
    const names = count === undefined ? [node.name] : Array.from({ length: count }, (_, n) => `${node.name}${n + 1}`);
    const taken = names.find((name) => nodes.has(name.toLowerCase()));
    if (taken) fault('name', { code: 'NODE_NAMED_TWICE', name: taken });
    for (const name of names) nodes.set(name.toLowerCase(), { ...node, name });
  }
  if (nodes.size > MOST_NODES) {
    faults.push({ path: ['nodes'], cause: { code: 'TOO_MANY_NODES', count: nodes.size, most: MOST_NODES } });
  }
  return { labels, nodes: data.nodes && [...nodes.values()] };
}
