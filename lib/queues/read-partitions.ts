// One queue's capacities, label by label.
import type { Key } from '../config/key.ts';
import { ofQueue, partitionKeys } from '../config/keys/queue.ts';
import type { Reader } from '../config/reader.ts';
import { isLabelName } from '../ids.ts';
import { DEFAULT_PARTITION } from '../labels.ts';
import type { Policy } from '../policy.ts';
import { type Capacity, maximumCapacity } from './capacity.ts';
import type { PartitionConfig } from './queue-config.ts';

/** The labels that each path has `accessible-node-labels.LABEL.*` keys for, with the first such key. */
export type LabelKeys = ReadonlyMap<string, ReadonlyMap<string, string>>;

const LABEL_KEY = /^yarn\.scheduler\.capacity\.(root(?:\..+?)??)\.accessible-node-labels\.([^.]+)\../;

export function labelKeysIn(reader: Reader): LabelKeys {
  const byPath = new Map<string, Map<string, string>>();
  for (const key of reader.configuration.names()) {
    const [, path, label] = LABEL_KEY.exec(key) ?? [];
    if (!path || !label) continue;
    const labels = byPath.get(path) ?? new Map<string, string>();
    byPath.set(path, labels);
    if (!isLabelName(label)) reader.report('warning', { code: 'BAD_LABEL_NAME', key, label });
    else if (!labels.has(label)) labels.set(label, key);
  }
  return byPath;
}

/** The fractions of the whole partition stay 0 until the tree is complete. */
export function readPartition(
  reader: Reader,
  policy: Policy,
  path: string,
  label: string,
  usualFraction: number,
): PartitionConfig {
  const isRoot = path === 'root';
  const capacity = readCapacity(reader, ofQueue(partitionKeys.capacity, path, label), isRoot, 0);
  const maximum = readMaximum(reader, policy, path, label);
  return {
    absoluteCapacity: 0,
    absoluteMaximumCapacity: 0,
    percent: capacity.form === 'percent' ? capacity.value : 0,
    weight: capacity.form === 'weight' ? capacity.value : undefined,
    minimumResource: capacity.form === 'absolute' ? capacity.amounts : undefined,
    maximumPercent: maximum.form === 'percent' ? maximum.value : 100,
    maximumResource: maximum.form === 'absolute' ? maximum.amounts : undefined,
    masterFraction: readMasterFraction(reader, ofQueue(partitionKeys.masterFraction, path, label)) ?? usualFraction,
  };
}

function readMaximum(reader: Reader, policy: Policy, path: string, label: string): Capacity {
  const key = ofQueue(partitionKeys.maximumCapacity, path, label);
  const isDefault = label === DEFAULT_PARTITION;
  const written = reader.get(key);
  const isAbove100 = written.form === 'percent' && written.value > 100;
  if (!isAbove100 || (isDefault && policy.acceptsMaximumAbove100))
    return readCapacity(reader, key, path === 'root', 100, isDefault);
  const [value, { expected }] = [reader.configuration.text(key.name) ?? '', maximumCapacity];
  reader.report(isDefault ? 'heddleError' : 'error', { code: 'BAD_VALUE', key: key.name, value, expected });
  return { form: 'percent', value: 100 };
}

function readCapacity(
  reader: Reader,
  key: Key<Capacity>,
  isRoot: boolean,
  usual: number,
  takesMinusOne = false,
): Capacity {
  const capacity = reader.get(key);
  const written = reader.isBad(key.name) ? undefined : reader.configuration.text(key.name);
  if (written !== undefined && capacity.form !== 'percent' && written !== written.trim()) {
    reader.report('oldForm', { code: 'INEXACT_VALUE', key: key.name, value: written, exact: written.trim() });
  }
  if (capacity.form === 'absolute') return capacity;
  if (isRoot) {
    const isPartial = written !== undefined && capacity.form === 'percent' && ![-1, 100].includes(capacity.value);
    if (isPartial) reader.report('warning', { code: 'IGNORED_ON_ROOT', key: key.name });
    return { form: 'percent', value: 100 };
  }
  if (capacity.value !== -1) return capacity;
  if (!takesMinusOne) reader.report('oldForm', { code: 'MINUS_ONE_CAPACITY', key: key.name, meaning: usual });
  return { form: 'percent', value: usual };
}

export function readMasterFraction<T extends number | undefined>(reader: Reader, key: Key<T>): T {
  const isFirstReading = !reader.keysRead.has(key.name);
  const value = reader.get(key);
  if (isFirstReading && value !== undefined && value > 1) {
    reader.report('warning', { code: 'MASTER_FRACTION_ABOVE_ONE', key: key.name, value });
  }
  return value;
}
