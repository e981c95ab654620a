import { Option } from 'commander';
import { integer, list, type ValueType } from '../../lib/config/key.ts';
import { indexRanges } from '../../lib/job/index-ranges.ts';
import { parse, refuseLacking, typed } from '../arguments.ts';
import { clientCommand, type SessionFlags } from '../session.ts';

export const LATEST = -1;
export const DEFAULT_SIZE_LIMIT_MB = 10_240;
export const DEFAULT_RETRY_INTERVAL_MS = 1000;

export interface LogFlags extends SessionFlags {
  /** The operand: any kind of id. */
  target?: string;
  applicationId?: string;
  applicationAttemptId?: string;
  containerId?: string;
  /** Empty for all. */
  am?: number[];
  nodeAddress?: string;
  indices?: number[];
  failed?: boolean;
  appOwner?: string;
  log_files?: string[];
  logFiles?: string[];
  log_files_pattern?: RegExp;
  size?: number;
  follow?: boolean;
  out?: string;
  show_application_log_info?: boolean;
  show_container_log_info?: boolean;
  list_nodes?: boolean;
  size_limit_mb?: number;
  client_max_retries?: number;
  client_retry_interval_ms?: number;
}

const attemptNumbers: ValueType<number[]> = {
  expected: 'attempt numbers such as 1,2, or -1 for the latest, or ALL',
  parse(text) {
    if (text.trim().toUpperCase() === 'ALL') return [];
    const numbers = text.split(',').map((entry) => integer(LATEST).parse(entry) ?? 0);
    return numbers.includes(0) ? undefined : numbers;
  },
};

const pattern: ValueType<RegExp> = {
  expected: "a regular expression, such as 'std.*'",
  parse(text) {
    try {
      return new RegExp(text);
    } catch {
      return undefined;
    }
  },
};

const LISTINGS = ['show_application_log_info', 'show_container_log_info', 'list_nodes'];
const FILE_CHOICES = ['log_files', 'logFiles', 'log_files_pattern'];
const OF_CONTENTS = ['size', 'size_limit_mb', 'out', 'follow'];
const RETRIES = ['client_max_retries', 'client_retry_interval_ms'];

export function parseLogFlags(args: readonly string[]): LogFlags {
  const example = 'heddle logs -applicationId last -log_files stderr -size -1000 -follow';
  const command = clientCommand('logs', "Prints containers' logs, from the nodes that they ran on.", example);
  const add = (flag: string, about: string, conflicts: string[], type?: ValueType<unknown>) => {
    const option = new Option(flag, about);
    option.conflicts(conflicts.filter((other) => other !== option.attributeName()));
    command.addOption(type ? option.argParser(typed(type)) : option);
  };
  command
    .argument('[id]', "an application's, attempt's or container's, in place of the first three flags")
    .optionsGroup('Whose logs:')
    .option('--applicationId <id>', "all of an application's containers; also its number, or `last`")
    .option('--applicationAttemptId <id>', "one attempt's")
    .option('--containerId <id>', 'one container')
    .option('--am <attempts>', `only AppMasters: ${attemptNumbers.expected}`, typed(attemptNumbers))
    .option('--nodeAddress <node>', 'only containers on this node')
    .addOption(
      new Option('--indices <list>', 'only these tasks, such as 3,7-9').argParser(typed(indexRanges)).conflicts('am'),
    )
    .addOption(new Option('--failed', 'only containers that failed').conflicts('follow'))
    .option('--appOwner <user>', "refuse unless the application is this user's")
    .optionsGroup('What of them:');
  add('--log_files <a,b>', 'only these files (default: ALL)', FILE_CHOICES, list);
  add('--logFiles <a,b>', 'the old name of -log_files', FILE_CHOICES, list);
  add('--log_files_pattern <regex>', 'only files whose names match', FILE_CHOICES, pattern);
  add('--size <bytes>', 'only the start of each file, or its end if negative', [], integer());
  add('-f, --follow', 'print lines as they are written, until the application ends', [
    'out',
    'size_limit_mb',
    ...RETRIES,
  ]);
  add('--out <folder>', 'write FOLDER/NODE/CONTAINER for each container', []);
  command.optionsGroup('Listings:');
  const bare = [...LISTINGS, ...OF_CONTENTS, ...FILE_CHOICES, ...RETRIES];
  add('--show_application_log_info', 'list the containers that have logs', bare);
  add('--show_container_log_info', 'list their files', [...LISTINGS, ...OF_CONTENTS]);
  add('--list_nodes', 'list the nodes that hold them', bare);
  command.optionsGroup('Limits:');
  add('--size_limit_mb <MB>', `refuse to fetch more; -1 lifts it (default: ${DEFAULT_SIZE_LIMIT_MB})`, [], integer(-1));
  add('--client_max_retries <n>', 'how often to ask again of a node that is out of reach (default: 0)', [], integer(0));
  add('--client_retry_interval_ms <ms>', `the pause between (default: ${DEFAULT_RETRY_INTERVAL_MS})`, [], integer(0));
  refuseLacking(command, { 'timeline service': ['clusterId'] });
  const { flags, operands } = parse<LogFlags>(command, args);
  return { ...flags, target: operands[0] };
}
