// How a container says which kind of disk it wants. Nodes read it at launch, and the scheduler when it picks the node.
import { boolean, oneOf, type ValueType } from '../config/key.ts';
import type { NodeDirectory, Reason, StorageNeed, StorageType } from '../protocol/messages.ts';
import { HeddleError } from '../reasons/reasons.ts';

export const storageType: ValueType<StorageType> = oneOf('SSD', 'DISK');

/** Splits `[SSD]rest`. Undefined if the tag is unknown or malformed. */
export function splitStorageTag(text: string): { type: StorageType | undefined; rest: string } | undefined {
  const [, tag = '', rest = ''] = /^(?:\[([^\]]*)\])?\s*(.*)$/s.exec(text.trim()) ?? [];
  const type = storageType.parse(tag);
  return (tag.trim() && !type) || /^(\[|\w+\])/.test(rest) ? undefined : { type, rest };
}

/** The named resource that counts the containers on each kind of disk. */
export const DISK_RESOURCES: Readonly<Record<StorageType, string>> = { SSD: 'vssd', DISK: 'vdisk' };

export interface StorageNeeds {
  localStorage?: StorageNeed | undefined;
  logStorage?: StorageNeed | undefined;
}

const VARIABLES = { localStorage: 'LOCAL_STORAGE_TYPE', logStorage: 'LOG_STORAGE_TYPE' } as const;

/** Ensuring no particular type means ensuring the default one. */
export function storageNeed(type: StorageType | undefined, ensure: boolean): StorageNeed | undefined {
  return type || ensure ? { type: type ?? 'DISK', ensure } : undefined;
}

/** A blank variable is an unset one. Any other value that is not understood is refused, so that no fallback is silent. */
export function storageNeedsIn(environment: Readonly<Record<string, string>>): StorageNeeds {
  const read = <T>(name: string, type: ValueType<T>): T | undefined => {
    const value = environment[name]?.trim();
    const parsed = value ? type.parse(value) : undefined;
    if (!value || parsed !== undefined) return parsed;
    throw new HeddleError({ code: 'BAD_VALUE', key: name, value, expected: type.expected, where: 'The environment' });
  };
  const needOf = (name: string) => storageNeed(read(name, storageType), read(`ENSURE_${name}`, boolean) ?? false);
  return { localStorage: needOf(VARIABLES.localStorage), logStorage: needOf(VARIABLES.logStorage) };
}

export function storageEnvironment(needs: StorageNeeds): Record<string, string> {
  const variables = (['localStorage', 'logStorage'] as const).flatMap((kind) => {
    const need = needs[kind];
    return need
      ? [
          [VARIABLES[kind], need.type],
          [`ENSURE_${VARIABLES[kind]}`, String(need.ensure)],
        ]
      : [];
  });
  return Object.fromEntries(variables);
}

const FULL_CODES = ['DISK_ABOVE_PERCENTAGE', 'DISK_BELOW_FREE_SPACE', 'DISK_OUT_OF_SPACE', 'DISK_FULL_BY_FAULT'];

/** As opposed to failed. A full directory can still be read. */
export const isFull = (problem: Reason | undefined): boolean => FULL_CODES.includes(problem?.code ?? '');

export function directoryState({ problem }: NodeDirectory): 'good' | 'full' | 'failed' {
  if (!problem) return 'good';
  return isFull(problem) ? 'full' : 'failed';
}

export function healthyTypes(directories: readonly NodeDirectory[]): StorageType[] {
  return [...new Set(directories.filter(({ problem }) => !problem).map(({ type }) => type))];
}
