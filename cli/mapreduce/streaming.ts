// Hadoop Streaming's options.

import { type Command, InvalidArgumentError, Option } from 'commander';
import { integer } from '../../lib/config/key.ts';
import { jobClientKeys } from '../../lib/config/keys/job-client.ts';
import { mapReduceMasterKeys } from '../../lib/config/keys/stages.ts';
import { MOST_TASKS } from '../../lib/protocol/limits.ts';
import { type Cause, HeddleError, type ReasonCode } from '../../lib/reasons/reasons.ts';
import { define, lacks, parse, refuseLacking, repeated, typed } from '../arguments.ts';
import { commandWarnings, ROLES, type Role } from './command-checks.ts';
import { type GenericFlags, programCommand } from './generic-options.ts';
import type { Invocation, Program } from './program.ts';

/** Options that name a Java class, with the one class whose work Heddle does. */
const CLASS_OPTIONS = {
  inputformat: 'TextInputFormat',
  outputformat: 'TextOutputFormat',
  partitioner: 'HashPartitioner',
};
const CHATTY_OPTIONS = ['verbose', 'debug'] as const;

interface StreamingFlags
  extends GenericFlags,
    Partial<Record<Role | keyof typeof CLASS_OPTIONS, string>>,
    Partial<Record<(typeof CHATTY_OPTIONS)[number], boolean>> {
  input: string[];
  output: string;
  numReduceTasks?: number;
  cmdenv?: Record<string, string>;
  lazyOutput?: boolean;
  background?: boolean;
  io?: string;
  file?: string[];
  cacheFile?: string[];
  cacheArchive?: string[];
  jobconf?: Record<string, string>;
  dfs?: string;
  additionalconfspec?: string[];
}

/** Any other refusal is 5, an I/O error. In Hadoop a missing input is one too. */
const STATUSES: [status: number, codes: ReasonCode[]][] = [
  [1, ['BAD_USAGE', 'FLAG_UNSUPPORTED', 'NEEDS_JAVA', 'UNCLOSED_QUOTE', 'PATH_EMPTY', 'PATH_NOT_LOCAL']],
  [2, ['JOB_FILE_MISSING']],
  [3, ['BAD_VALUE', 'ENDLESS_VARIABLES', 'KEY_UNSUPPORTED', 'CONFIGURATION_MISSING', 'BAD_CONFIGURATION']],
  [4, ['OUTPUT_EXISTS']],
];

export const streaming: Program = {
  name: 'streaming',
  summary: 'run a mapper and a reducer that are written in any language',
  statusOf: (code) => STATUSES.find(([, codes]) => codes.some((known) => known === code))?.[0] ?? 5,
  parse: (args) => invocationOf(parse<StreamingFlags>(streamingCommand(), args).flags),
  warningsAbout: commandWarnings,
};

function streamingCommand(): Command {
  const command = programCommand(
    'streaming',
    'Runs a MapReduce job whose commands read lines on stdin and write key, tab and value on stdout.\n' +
      'No shell runs them: quotes group words, and nothing else is special.',
    'heddle streaming -files map.py -input logs -output counts -mapper map.py -reducer "uniq -c"',
  )
    .requiredOption('--input <path...>', 'files, folders or patterns that every node sees; repeatable')
    .requiredOption('--output <folder>', 'a new folder that every node sees')
    .option('--mapper <command>', '(default: pass each line on)')
    .option('--combiner <command>', "run on each map's sorted output")
    .option('--reducer <command>', 'or NONE, or aggregate (default: pass each record on)')
    .option('--numReduceTasks <n>', 'how many reducers (default: 1)', typed(integer(0, MOST_TASKS)))
    .option('--cmdenv <name=value>', 'set a variable for the commands; repeatable', variable)
    .option('--lazyOutput', 'write no part file that would be empty')
    .optionsGroup('Older forms:')
    .option('--background', '-detach')
    .option('--file <file...>', '-files')
    .option('--cacheFile <file#name>', '-files', repeated)
    .option('--cacheArchive <file#name>', '-archives', repeated)
    .option('--jobconf <key=value>', '-D', define)
    .option('--dfs <uri>', '-fs')
    .option('--additionalconfspec <file>', '-conf', repeated)
    .option('--info', '-help')
    .on('option:info', () => command.help());
  const hidden = [...Object.keys(CLASS_OPTIONS).map((name) => `${name} <class>`), 'io <format>', ...CHATTY_OPTIONS];
  for (const flag of hidden) command.addOption(new Option(`--${flag}`).hideHelp());
  refuseLacking(command, {
    'record readers': ['inputreader <x>'],
    'debug scripts': ['mapdebug <x>', 'reducedebug <x>'],
  });
  return command;
}

function variable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  if (!/^\s*[^=\s]+=/.test(text)) throw new InvalidArgumentError('It must be NAME=value.');
  return define(text, earlier);
}

function invocationOf(flags: StreamingFlags): Invocation {
  refuseFormats(flags);
  const aggregates = flags.reducer === 'aggregate';
  const isMapOnly = flags.reducer === 'NONE';
  const commands = {
    mapper: wordsOf('mapper', flags.mapper),
    combiner: wordsOf('combiner', flags.combiner),
    reducer: aggregates || isMapOnly ? [] : wordsOf('reducer', flags.reducer),
  };
  const { cmdenv: environment = {}, lazyOutput: isOutputLazy = false } = flags;
  const why = "tasks' logs hold all there is to tell";
  const idle = CHATTY_OPTIONS.filter((name) => flags[name]);
  return {
    flags: withOlderForms(flags),
    data: { inputs: flags.input, output: flags.output },
    defaults: { [mapReduceMasterKeys.name.name]: 'streamjob' },
    settings: { [jobClientKeys.reduces.name]: isMapOnly ? 0 : flags.numReduceTasks },
    program: { $case: 'streaming', value: { ...commands, aggregates, environment, isOutputLazy } },
    warnings: [
      ...idle.map((name): Cause => ({ code: 'FLAG_IDLE', flag: `-${name}`, why })),
      ...ROLES.flatMap((role) => shellWarning(role, flags[role])),
    ],
  };
}

function withOlderForms(flags: StreamingFlags): GenericFlags {
  const { files = [], file = [], cacheFile = [], archives = [], cacheArchive = [] } = flags;
  return {
    ...flags,
    files: [...files, ...file, ...cacheFile],
    archives: [...archives, ...cacheArchive],
    conf: [...(flags.conf ?? []), ...(flags.additionalconfspec ?? [])],
    define: { ...flags.define, ...flags.jobconf },
    fs: flags.dfs ?? flags.fs,
    detach: flags.detach ?? flags.background,
  };
}

function refuseFormats(flags: StreamingFlags): void {
  for (const [option, builtIn] of Object.entries(CLASS_OPTIONS)) {
    const given = flags[option as keyof typeof CLASS_OPTIONS];
    if (given === undefined || given.split('.').at(-1) === builtIn) continue;
    const instead = `Only the work of ${builtIn} is built in.`;
    throw new HeddleError({ code: 'NEEDS_JAVA', setting: `-${option} ${given}`, instead });
  }
  if (flags.io !== undefined && flags.io.toLowerCase() !== 'text') lacks('io', 'format but lines of text');
}

const QUOTED = /"[^"]*"|'[^']*'/g;

/** A program and its arguments. None means that the input is passed on. */
function wordsOf(role: Role, command: string | undefined): string[] {
  if (command === undefined || /^org\.apache\.hadoop\.mapred\.lib\.Identity(Mapper|Reducer)$/.test(command)) return [];
  const flag = `-${role}`;
  if (/^(org|com|net)(\.[a-z]\w*)+\.[A-Z][\w$]+$/.test(command)) {
    throw new HeddleError({ code: 'NEEDS_JAVA', setting: `${flag} ${command}`, instead: 'Give a command instead.' });
  }
  if (/["']/.test(command.replace(QUOTED, ''))) throw new HeddleError({ code: 'UNCLOSED_QUOTE', flag, command });
  const words = command.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g);
  if (!words) throw new HeddleError({ code: 'BAD_USAGE', command: 'heddle streaming', detail: `${flag} is empty` });
  return words.map((word) => word.replace(QUOTED, (quoted) => quoted.slice(1, -1)));
}

function shellWarning(role: Role, command = ''): Cause[] {
  const [word] = /(?<=\s)(\|\|?|&&|;|<|2?>>?)(?=\s)/.exec(command.replace(QUOTED, '""')) ?? [];
  return word === undefined ? [] : [{ code: 'COMMAND_LOOKS_LIKE_SHELL', flag: `-${role}`, word }];
}
