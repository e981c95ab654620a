// What a state directory shows of where its cluster has lived, so that an empty store is not taken for a new cluster.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writePrivately } from '../../../lib/system/credentials.ts';

export const hasLocalStore = (stateDirectory: string): boolean =>
  ['store', 'store-format'].some((name) => existsSync(join(stateDirectory, name)));

export const etcdTraceFile = (stateDirectory: string): string => join(stateDirectory, 'etcd-cluster');

/** The place in etcd where this ResourceManager last saw its cluster. */
export function etcdTrace(stateDirectory: string): string | undefined {
  const file = etcdTraceFile(stateDirectory);
  return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
}

export function leaveEtcdTrace(stateDirectory: string, path: string): void {
  if (etcdTrace(stateDirectory) !== path) writePrivately(etcdTraceFile(stateDirectory), `${path}\n`);
}

export const removeEtcdTrace = (stateDirectory: string): void => rmSync(etcdTraceFile(stateDirectory), { force: true });
