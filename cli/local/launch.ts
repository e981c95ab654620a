// Starts one daemon as a process of its own. It loads at once and then waits for its orders, so nodes load while
// the ResourceManager binds, tokens stay out of its arguments, and it acts only once `down` could find it.
import { spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { EXECUTABLE } from '../../client/start-cluster.ts';
import { isExpulsion } from '../../lib/protocol/expulsion.ts';
import type { Reason } from '../../lib/protocol/messages.ts';
import { explain, HeddleError, messageOf } from '../../lib/reasons/reasons.ts';
import { type Addresses, identify, type ProcessId, RESOURCE_MANAGER, type Settings } from './record.ts';

/** Only a daemon that hangs meets this. */
const START_LIMIT_SECONDS = 120;

export interface Orders {
  folder: string | undefined;
  overrides: Settings;
  token?: string;
}

export type Outcome = { addresses: Addresses } | { failure: Reason };

export interface Launched {
  process: ProcessId;
  /** Resolves once the daemon is ready. */
  order(orders: Orders): Promise<Addresses>;
  /** Lets this process end without it. A daemon that has had no orders ends. */
  release(): void;
}

export const logDirectory = (directory: string): string => join(directory, 'logs');
export const logPath = (directory: string, name: string): string => join(logDirectory(directory), `${name}.log`);

export function launch(name: string, directory: string): Launched {
  const log = logPath(directory, name);
  const failed = (detail: string) => ({ failure: explain({ code: 'DAEMON_DID_NOT_START', name, detail, log }) });
  mkdirSync(dirname(log), { recursive: true });
  const output = openSync(log, 'a', 0o600);
  const { HEDDLE_RM: _address, HEDDLE_TOKEN: _token, ...environment } = process.env;
  const role = name === RESOURCE_MANAGER ? name : 'nodemanager';
  const child = spawn(process.execPath, [EXECUTABLE, role, '--for-up', name], {
    cwd: directory,
    env: environment,
    detached: true,
    stdio: ['ignore', output, output, 'ipc'],
  });
  closeSync(output);
  const outcome = new Promise<Outcome>((settle) => {
    child.once('message', (told: Outcome) =>
      settle('failure' in told && !isExpulsion(told.failure) ? failed(told.failure.message) : told),
    );
    child.on('error', (error) => settle(failed(messageOf(error))));
    child.once('close', (code, signal) => settle(failed(`It ended with ${signal ?? `exit code ${code}`}.`)));
    const late = () => settle(failed(`It was not ready after ${START_LIMIT_SECONDS} s.`));
    setTimeout(late, START_LIMIT_SECONDS * 1000).unref();
  });
  if (child.pid === undefined) throw new HeddleError(failed('The system would not start another process.').failure);
  return {
    process: identify(child.pid),
    async order(orders) {
      // If the daemon is gone, how it ended says more than the broken pipe does.
      child.send(orders, () => {});
      const told = await outcome;
      if ('failure' in told) throw new HeddleError(told.failure);
      return told.addresses;
    },
    release() {
      if (child.connected) child.disconnect();
      child.unref();
    },
  };
}
