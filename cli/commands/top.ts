import { setTimeout as pause } from 'node:timers/promises';
import { Option } from 'commander';
import { integer, list } from '../../lib/config/key.ts';
import { parse, typed } from '../arguments.ts';
import { jsonLine, onTerminal, print, printJson, printLines } from '../output.ts';
import { applicationJson } from '../reports/application.ts';
import { clientCommand, type SessionFlags, withClient } from '../session.ts';
import { showLive } from '../top/live.ts';
import { cropped, Screen } from '../top/screen.ts';
import { type Filters, type Snapshot, takeSnapshot } from '../top/snapshot.ts';

const DEFAULT_DELAY_S = 3;
const LONGEST_DELAY_S = 86_400;

interface Flags extends SessionFlags, Filters {
  delay?: number;
  cols?: number;
  rows?: number;
}

export async function run(args: string[]): Promise<undefined> {
  const about =
    'Shows the applications that use the cluster, live. Press h for its keys.\n' +
    'Piped or with --json it prints once, or again and again if -delay is given.';
  const command = clientCommand('top', about, 'heddle top -queues default -delay 1')
    .option('--queues <a,b>', 'only these queues, and those below them', typed(list))
    .option('--users <a,b>', "only these users' applications", typed(list))
    .option('--types <a,b>', 'only these types of application', typed(list))
    .option('--delay <seconds>', `between looks (default: ${DEFAULT_DELAY_S})`, typed(integer(1, LONGEST_DELAY_S)))
    .addOption(sizeOption('--cols <n>', "the most characters in a line (default: the terminal's width)"))
    .addOption(sizeOption('--rows <n>', "the most lines (default: the terminal's height)"));
  const { flags } = parse<Flags>(command, args);
  await withClient(flags, async (client) => {
    const look = () => takeSnapshot(client, flags);
    if (onTerminal() && !flags.json) return showLive(look, 1000 * (flags.delay ?? DEFAULT_DELAY_S), flags);
    show(await look(), flags);
    while (flags.delay !== undefined && process.stdout.writable) {
      await pause(1000 * flags.delay);
      if (!flags.json) print('');
      show(await look(), flags);
    }
  });
}

const sizeOption = (flag: string, about: string) =>
  new Option(flag, about).argParser(typed(integer(1))).conflicts('json');

function show(snapshot: Snapshot, flags: Flags): void {
  const json = { ...snapshot, applications: snapshot.applications.map(applicationJson) };
  if (!flags.json) printLines(cropped(new Screen().lines(snapshot, flags.cols), flags));
  else if (flags.delay === undefined) printJson(json);
  else print(jsonLine(json));
}
