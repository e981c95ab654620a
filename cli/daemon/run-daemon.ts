// What the two daemon commands share: flags, the log, signals, and the talk with `heddle up`.

import { once } from 'node:events';
import { type Command, Option } from 'commander';
import { destination, pino } from 'pino';
import { configurationFolder } from '../../client/connection.ts';
import { fileWarnings } from '../../lib/config/load.ts';
import { formatProblem } from '../../lib/config/problems.ts';
import type { Log } from '../../lib/log.ts';
import { reasonOf } from '../../lib/reasons/reasons.ts';
import { printable, printableLines } from '../../lib/reasons/wording.ts';
import { withDefinitions } from '../arguments.ts';
import { REFUSED } from '../failure.ts';
import { logPath, type Orders, type Outcome } from '../local/launch.ts';
import type { Addresses, Settings } from '../local/record.ts';
import { onTerminal, print, say } from '../output.ts';
import { rotateIfFull } from './log-rotation.ts';

export interface DaemonFlags {
  conf?: string;
  define?: Settings;
  forUp?: string;
}

export interface Daemon {
  /** Resolves once it is of use to the cluster. */
  ready: Promise<Addresses>;
  /** Rejects on a fatal error. */
  ended: Promise<void>;
  stop(): Promise<void>;
}

export function withDaemonFlags(target: Command): Command {
  return withDefinitions(target)
    .option('--conf <folder>', 'the folder of XML files; the default is $HADOOP_CONF_DIR')
    .addOption(new Option('--for-up <name>', 'take orders from `heddle up`, over IPC').hideHelp());
}

/** Runs a daemon until it fails or a signal stops it, and then ends the process. */
export async function runDaemon(
  flags: DaemonFlags,
  start: (orders: Orders, log: Log) => Promise<Daemon>,
): Promise<never> {
  const log = openLog(flags.forUp && logPath(process.cwd(), flags.forUp));
  // Libraries print there too, and a full disk must not end a daemon as it does a command.
  process.stderr.removeAllListeners('error').on('error', () => {});
  const orders = flags.forUp ? await ordersFromUp() : ordersFromFlags(flags);
  const signalled = new Promise<string>((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
  const tell = (outcome: Outcome) => new Promise((sent) => (flags.forUp ? process.send?.(outcome, sent) : sent(null)));
  try {
    // `up` has printed them already.
    for (const warning of flags.forUp ? [] : fileWarnings(orders))
      log.warn({ problem: formatProblem(warning) }, 'the configuration has a flaw');
    const daemon = await start(orders, log);
    const over = Promise.race([signalled, daemon.ended]);
    const signal = await Promise.race([over, daemon.ready.then((addresses) => tell({ addresses })).then(() => over)]);
    log.info({ signal }, 'Stopping');
    await daemon.stop();
  } catch (error) {
    const reason = reasonOf(error);
    if (reason.code === 'INTERNAL_ERROR') log.error({ err: error }, 'Crashed');
    await tell({ failure: reason });
    say(`heddle: ${reason.message}`);
    // What did start, such as a server, would keep the process alive.
    process.exit(REFUSED);
  }
  process.exit(0);
}

function ordersFromFlags({ conf, define = {} }: DaemonFlags): Orders {
  return { folder: conf ?? configurationFolder(process.env), overrides: define };
}

/** If `up` goes away without sending any, nothing has started and nothing may stay behind. */
async function ordersFromUp(): Promise<Orders> {
  const leave = () => process.exit(1);
  if (!process.connected) leave();
  process.once('disconnect', leave);
  const [orders] = await once(process, 'message');
  process.off('disconnect', leave);
  return orders;
}

/** `path` is the file that stdout goes to, if `up` opened it. */
function openLog(path: string | undefined): Log {
  const options = { base: undefined, formatters: { level: (level: string) => ({ level }) } };
  if (onTerminal()) return pino(options, { write: (line) => print(readable(JSON.parse(line))) });
  // On a full disk, pino's default destination throws, and then spins for ever as the process exits. This one drops lines.
  const stdout = destination({ sync: true, maxLength: 2 ** 20 }).on('error', () => {});
  const write = (line: string) => {
    if (path) rotateIfFull(process.stdout.fd, path);
    // JSON leaves DEL, the C1 controls and direction overrides as they are, and people `cat` logs.
    stdout.write(printableLines(line));
  };
  return pino({ ...options, timestamp: pino.stdTimeFunctions.isoTime }, { write });
}

function readable({ time, level, msg, ...fields }: { time: number; level: string; msg: string }): string {
  const facts = Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return printable([new Date(time).toTimeString().slice(0, 8), level.toUpperCase().padEnd(5), msg, ...facts].join(' '));
}
