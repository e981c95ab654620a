// Reads a cluster folder's cluster.yaml: its labels and its nodes.
import * as z from 'zod/mini';
import { integer, oneOf } from '../../lib/config/key.ts';
import { readTextFile } from '../../lib/config/text-file.ts';
import { isLabelName, isNodeName } from '../../lib/ids.ts';
import { type NodeLabel, StorageType } from '../../lib/protocol/messages.ts';
import {
  type Fault,
  fields,
  LARGEST_AMOUNT,
  megabytes,
  optional,
  type Path,
  value,
  word,
  YamlFile,
} from '../yaml-file.ts';
import { RESOURCE_MANAGER } from './record.ts';

/** Each node is a process of about 60 MB, so a slip of the finger must not start thousands. */
const MOST_NODES = 200;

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

const sharing = { ...oneOf('exclusive', 'shared', 'non-exclusive'), expected: 'exclusive or shared' };
const labelName = word(isLabelName, 'a label made of letters, digits, - and _');
const plainName = word((text) => /^[A-Za-z0-9][\w./-]*$/.test(text), 'a name made of letters, digits, ., /, - and _');
const resourceName = plainName.check(
  z.refine((name) => !/^(memory(-mb)?|vcores)$/i.test(name), 'a type other than memory and vcores, which go beside it'),
);
const attributeValue = word((text) => !/[,\n]/.test(text), 'one line of text without commas');
const DISKS = 'a list of one or more disks, such as [SSD, DISK]';

export const namedResources = z.record(resourceName, value(integer(0, LARGEST_AMOUNT)), 'a map such as { gpu: 2 }');

const nodeFields = {
  name: word(
    (text) => isNodeName(text) && text.toLowerCase() !== RESOURCE_MANAGER,
    `a name made of letters, digits, ., - and _, other than ${RESOURCE_MANAGER}`,
  ),
  label: optional(labelName),
  rack: optional(word((text) => /^\/[\w./-]*$/.test(text), 'a path such as /rack1')),
  memory: optional(value(megabytes)),
  vcores: optional(value(integer(1, LARGEST_AMOUNT))),
  disks: optional(z.array(value(oneOf(...Object.values(StorageType))), DISKS).check(z.minLength(1, DISKS))),
  resources: optional(namedResources),
  attributes: optional(z.record(plainName, attributeValue, 'a map such as { os: debian }')),
};

export const nodeSchema = (mostCount: number) =>
  fields({ ...nodeFields, count: optional(value(integer(0, mostCount))) }, 'a map such as { name: n1 }');

const fileFields = {
  labels: optional(z.record(labelName, value(sharing), 'a map such as { X: exclusive, Y: shared }')),
  nodes: optional(z.array(nodeSchema(MOST_NODES), 'a list of nodes')),
};
const fileSchema = fields(fileFields, 'a map with labels and nodes');

/** `knownLabels` are those that the folder's XML names. Throws an error that lists every fault, with its line. */
export function readClusterYaml(file: string, knownLabels: readonly string[]): ClusterSpec {
  return new YamlFile(file, readTextFile(file)).read(fileSchema, (data, faults) => specOf(data, knownLabels, faults));
}

function specOf(data: z.infer<typeof fileSchema>, knownLabels: readonly string[], faults: Fault[]): ClusterSpec {
  const labels = Object.entries(data.labels ?? {}).map(([name, kind]) => ({ name, exclusive: kind === 'exclusive' }));
  const known = [...new Set([...labels.map(({ name }) => name), ...knownLabels])];
  for (const [index, { label }] of (data.nodes ?? []).entries()) {
    if (data.labels && label && !known.includes(label))
      faults.push({ path: ['nodes', index, 'label'], cause: { code: 'UNDECLARED_LABEL', label, known } });
  }
  const nodes = data.nodes && nodesOf(data.nodes, ['nodes'], faults);
  if (nodes && nodes.length > MOST_NODES) {
    faults.push({ path: ['nodes'], cause: { code: 'TOO_MANY_NODES', count: nodes.length, most: MOST_NODES } });
  }
  return { labels, nodes };
}

/** Spells out each `count`. `path` leads to the list. */
export function nodesOf(entries: z.infer<ReturnType<typeof nodeSchema>>[], path: Path, faults: Fault[]): NodeSpec[] {
  // Names become folders, and some file systems ignore case.
  const nodes = new Map<string, NodeSpec>();
  for (const [index, { count, ...node }] of entries.entries()) {
    const names = count === undefined ? [node.name] : Array.from({ length: count }, (_, n) => `${node.name}${n + 1}`);
    const taken = names.find((name) => nodes.has(name.toLowerCase()));
    if (taken) faults.push({ path: [...path, index, 'name'], cause: { code: 'NODE_NAMED_TWICE', name: taken } });
    for (const name of names) nodes.set(name.toLowerCase(), { ...node, name });
  }
  return [...nodes.values()];
}
