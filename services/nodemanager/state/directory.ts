// What a node keeps for the next NodeManager, which may be a later release. The journal's first line gives the version.
// - journal: applications and containers (journal.ts)
// - running/: each container's script, process and note (run-files.ts)
// - leases/: the cached files that each container uses (leases.ts)
// - renewed.token: the node's token after a rotation (own-token.ts)
// - hadoop-port, tls/: its last port for Hadoop's RPC, and its certificate
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { nodeManagerKeys } from '../../../lib/config/keys/nodemanager.ts';
import type { Log } from '../../../lib/log.ts';
import type { NodeDescription } from '../../../lib/protocol/messages.ts';
import { HeddleError, messageOf } from '../../../lib/reasons/reasons.ts';
import { lockDirectory } from '../../../lib/system/lock.ts';
import { Journal } from './journal.ts';

/** The state directory, which one process has open at a time. */
export interface NodeState {
  journal: Journal;
  runDirectory: string;
  close(): void;
}

export const runDirectoryIn = (stateDirectory: string): string => join(stateDirectory, 'running');

export async function openState(path: string, log: Log): Promise<NodeState> {
  let unlock: (() => void) | undefined;
  try {
    unlock = await lockDirectory(path);
    if (!unlock) throw new HeddleError({ code: 'NODE_STATE_IN_USE', path });
    const runDirectory = runDirectoryIn(path);
    mkdirSync(runDirectory, { recursive: true, mode: 0o700 });
    const journal = new Journal(join(path, 'journal'), log);
    const close = () => {
      journal.close();
      unlock?.();
    };
    return { journal, runDirectory, close };
  } catch (error) {
    unlock?.();
    throw error instanceof HeddleError ? error : unusable(nodeManagerKeys.stateDirectory.name, path, error);
  }
}

/** One bad directory among good ones only leaves service. With nothing but bad ones, the setting is likelier wrong. */
export function requireDirectories(description: NodeDescription): void {
  for (const list of ['localDirectories', 'logDirectories'] as const) {
    const [first] = description[list];
    if (first && description[list].every(({ problem }) => problem?.code === 'DISK_FAILED')) {
      throw unusable(nodeManagerKeys[list].name, first.path, first.problem?.facts.detail);
    }
  }
}

const unusable = (key: string, path: string, error: unknown) =>
  new HeddleError({ code: 'NODE_DIRECTORY_UNUSABLE', key, path, detail: messageOf(error) });
