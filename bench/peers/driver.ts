// Talks to the small program that runs a peer's cluster: a line of words in, a line of milliseconds out.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { Missing } from '../measure.ts';
import type { Scratch } from '../scratch.ts';

/**
 * Both peers listen on every interface, and Hadoop runs whatever anyone sends it. In namespaces of their own they have
 * only a loopback, and no process of theirs outlives the driver. The shell stays to reap orphans.
 */
const ISOLATED = [
  ...['--map-root-user', '--net', '--uts', '--pid', '--mount-proc', '--fork', '--kill-child'],
  ...['sh', '-c', 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && hostname localhost && "$@"; exit', 'sh'],
];
/** A peer may print other lines, such as HyperQueue's banner. */
const ANSWER = /^(started|-?\d+\.[\dE]+)$/;
const KEPT_CHARACTERS = 1500;
/** Several times what the slowest request takes. A peer that hangs must not hold up the suite for good. */
const PATIENCE_MS = 15 * 60_000;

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

/** Resolves once the driver says that it has started. If it ends unasked, or never answers, the peer is missing. */
export async function talkTo(
  driver: ChildProcessWithoutNullStreams,
  scratch: Scratch,
  patienceMs = PATIENCE_MS,
): Promise<Driver> {
  let complaints = '';
  const complain = (text: string) => {
    complaints = (complaints + text).slice(-KEPT_CHARACTERS);
  };
  driver.stderr.setEncoding('utf8').on('data', complain);
  driver.on('error', ({ message }) => complain(`${message}. A peer needs Linux, with user namespaces.`));
  // A driver that has died says so by its missing answer.
  driver.stdin.on('error', () => {});
  const closed = new Promise<void>((resolve) => driver.once('close', () => resolve()));
  const stop = () => {
    driver.kill('SIGKILL');
    return closed;
  };
  scratch.atEnd(stop);

  const lines = createInterface(driver.stdout)[Symbol.asyncIterator]();
  async function answer(): Promise<string> {
    const impatience = setTimeout(() => {
      complain(`\nIt gave no answer in ${patienceMs / 1000} s.`);
      void stop();
    }, patienceMs);
    try {
      for (;;) {
        const line = await Promise.race([lines.next(), closed]);
        if (!line || line.done) break;
        if (ANSWER.test(line.value)) return line.value;
      }
      await closed;
      throw new Missing(complaints.trim() || 'It ended without a word.');
    } finally {
      clearTimeout(impatience);
    }
  }
  await answer();
  return {
    async time(...words) {
      driver.stdin.write(`${words.join('\t')}\n`);
      return Number(await answer());
    },
    stop,
  };
}
