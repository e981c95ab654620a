// A long simulation spends a quarter of its time collecting garbage, and V8's heap can be shaped only at start.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { interruption } from '../interruption.ts';

const COLLECTOR_FLAGS = [
  '--max-semi-space-size=64',
  // Left alone, V8 picks the heap's growth by the machine's size, and a day of 1,000 nodes can near 1 GB.
  '--heap-growing-percent=200',
  // A burst of grants makes V8 take short-lived messages for long-lived ones, which are much dearer to collect.
  '--no-allocation-site-pretenuring',
  // Young collections are so brief here that sharing one among threads costs more than it saves.
  '--no-parallel-scavenge',
];

export const hasTunedCollector = (): boolean => COLLECTOR_FLAGS.every((flag) => process.execArgv.includes(flag));

/** Runs this command again in a child, and resolves to its exit status. The child stops when the channel closes. */
export async function relaunchWithTunedCollector(): Promise<number> {
  const [, executable = '', ...args] = process.argv;
  const child = fork(executable, args, { execArgv: [...process.execArgv, ...COLLECTOR_FLAGS] });
  interruption().addEventListener('abort', () => child.connected && child.disconnect());
  const [status, signal] = await once(child, 'exit');
  return status ?? 128 + constants.signals[signal as NodeJS.Signals];
}
