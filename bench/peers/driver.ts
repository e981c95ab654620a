// Talks to the small program that runs a peer's cluster: a line of words in, a line of milliseconds out.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import type { Scratch } from '../scratch.ts';
import { Conversation } from './conversation.ts';

/**
 * Both peers listen on every interface, and Hadoop runs whatever anyone sends it. In namespaces of their own they have
 * only a loopback, and no process of theirs outlives the driver. The shell stays to reap orphans.
 */
const ISOLATED = [
  ...['--map-root-user', '--net', '--uts', '--pid', '--mount-proc', '--fork', '--kill-child'],
  ...['sh', '-c', 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && hostname localhost && "$@"; exit', 'sh'],
];

export interface Driver {
  /** Resolves to the milliseconds that the request took. */
  time(...words: (string | number)[]): Promise<number>;
  stop(): Promise<void>;
}

export function startDriver(
  command: readonly string[],
  { cwd, env, scratch }: { cwd: string; env?: NodeJS.ProcessEnv; scratch: Scratch },
): Promise<Driver> {
  return talkTo(spawn('unshare', [...ISOLATED, ...command], { cwd, env }), scratch);
}

/** Resolves once the driver says that it has started. */
export async function talkTo(
  driver: ChildProcessWithoutNullStreams,
  scratch: Scratch,
  patienceMs?: number,
): Promise<Driver> {
  const conversation = new Conversation(driver, patienceMs);
  const stop = () => conversation.stop();
  scratch.atEnd(stop);
  await conversation.hear(/^started$/);
  return {
    async time(...words) {
      conversation.say(words.join('\t'));
      return Number(await conversation.hear(/^-?\d+\.[\dE]+$/));
    },
    stop,
  };
}
