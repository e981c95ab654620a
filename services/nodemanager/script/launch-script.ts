// The script that turns a fork of the launcher into a container.
import { dirname } from 'node:path';
import { TOKEN_FILE_NAME } from '../../../lib/job/files.ts';
import { LaunchSpec } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { shellWord } from '../../../lib/text/shell-word.ts';
import type { Account, Launch } from '../core/effects.ts';
import { asAccount, SYSTEM_ENVIRONMENT } from '../isolation/accounts.ts';
import { exportingValues, javaHomeOn, requireJava, runningCommand, writingTokenFile } from './hadoop-script.ts';
import { expandCommand, expandValues, type Variables } from './placeholders.ts';
import { runningDirectly } from './simple-command.ts';

/** The variables that do not depend on the container. */
export interface NodeEnvironment {
  /** An application may replace these. */
  inherited: Record<string, string>;
  everyContainer: Record<string, string>;
  appMaster: Record<string, string>;
  noteTaker: Record<string, string>;
  /** What is added to the first two for Hadoop's launch contexts. */
  hadoop?: Pick<NodeEnvironment, 'inherited' | 'everyContainer'>;
}

/** A container's variables by where they come from. Each overrides those before it. */
type Sources = Record<'inherited' | 'given' | 'exact' | 'fixed', Variables>;

const RESERVED_BY_BASH = new Set(['BASHOPTS', 'BASH_VERSINFO', 'EUID', 'PPID', 'SHELLOPTS', 'UID']);

export const isVariableName = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name) && !RESERVED_BY_BASH.has(name);

/**
 * All that root reads of a container that runs as its submitter. It holds nothing from the job: the launch script is
 * the input of a bash that is no longer root.
 */
export function handOverScript(account: Account, scriptFile: string): string {
  const command = asAccount(account, '"$1"', '--norc', '-s', '--', '"$1"').join(' ');
  return `PATH=${SYSTEM_ENVIRONMENT.PATH}\nexec ${command} <${shellWord(scriptFile)}\n`;
}

/** Its argument is the path of bash. */
export function launchScript(launch: Launch, node: NodeEnvironment, noteFile: string): string {
  const sources = sourcesOf(launch, node, noteFile);
  const logs = shellWord(launch.logDirectory);
  const script = [
    `exec >>${logs}/stdout 2>>${logs}/stderr || exit`,
    ...furnishing(launch),
    `cd ${shellWord(launch.workDirectory)} || exit`,
    'unset OLDPWD',
    ...(launch.lastWords ? [`echo ${shellWord(launch.lastWords)} >&2; exit 1`] : []),
    ...(launch.start.spec?.hadoop ? runningInTwoPasses(launch, sources) : running(launch, sources)),
    '',
  ].join('\n');
  if (script.includes('\0')) throw new HeddleError({ code: 'NUL_IN_LAUNCH' });
  return script;
}

function furnishing({ submitter, workDirectory }: Launch): string[] {
  if (!submitter) return [];
  const inWork = (name: string) => shellWord(`${workDirectory}/${name}`);
  const folders = new Set(['tmp', ...submitter.links.map(({ name }) => dirname(name))]);
  return [
    `(umask 077 && exec mkdir -p ${[...folders].map(inWork).join(' ')}) || exit`,
    ...submitter.links.map(({ name, target }) => `ln -sT ${shellWord(target)} ${inWork(name)} || exit`),
  ];
}

function running({ start, logDirectory }: Launch, { inherited, given, exact, fixed }: Sources): string[] {
  const expanded = expandValues(given, logDirectory, new Map([...inherited, ...fixed]));
  const variables = new Map([...inherited, ...expanded, ...exact, ...fixed]);
  const shellText = expandCommand(start.spec?.command ?? '', logDirectory, variables);
  return [
    exporting(variables),
    ...runningDirectly(shellText, variables),
    `exec "$1" --norc -c -- ${shellWord(shellText)} bash </dev/null`,
  ];
}

function runningInTwoPasses({ start, logDirectory }: Launch, { inherited, given, exact, fixed }: Sources): string[] {
  const { command, hadoop } = start.spec ?? LaunchSpec.create();
  const variables = new Map([...inherited, ...exact, ...fixed]);
  const javaHome = variables.get('JAVA_HOME') || javaHomeOn(variables.get('PATH'));
  if (javaHome) variables.set('JAVA_HOME', javaHome);
  requireJava(command, javaHome !== undefined || given.has('JAVA_HOME'));
  return [
    writingTokenFile(hadoop?.credentials ?? new Uint8Array()),
    'set --',
    exporting(variables),
    ...exportingValues(new Map([...given].filter(([name]) => !exact.has(name))), logDirectory),
    runningCommand(command, logDirectory, new Map([...variables].filter(([name]) => !given.has(name)))),
  ];
}

const exporting = (variables: Variables): string =>
  `export ${[...variables].map(([name, value]) => `${name}=${shellWord(value)}`).join(' ')}`;

function sourcesOf(launch: Launch, node: NodeEnvironment, noteFile: string): Sources {
  const { environment, literalEnvironment, hadoop } = launch.start.spec ?? LaunchSpec.create();
  const { submitter, workDirectory } = launch;
  const ownHome = submitter && { HOME: submitter.account.home ?? workDirectory };
  const inherited = { HOME: workDirectory, ...(hadoop && node.hadoop?.inherited), ...node.inherited, ...ownHome };
  const fixed = new Map(Object.entries(fixedVariables(launch, node, noteFile)));
  const given = new Map(Object.entries(environment).filter(([name]) => !fixed.has(name)));
  const exact = new Map(Object.entries(literalEnvironment));
  const badName = [...given.keys(), ...exact.keys()].find((name) => !isVariableName(name));
  if (badName !== undefined) throw new HeddleError({ code: 'VARIABLE_UNSETTABLE', name: badName });
  return { inherited: new Map(Object.entries(inherited)), given, exact, fixed };
}

function fixedVariables(launch: Launch, node: NodeEnvironment, noteFile: string): Record<string, string> {
  const { user = '', isAppMaster = false } = launch.start.grant ?? {};
  return {
    ...node.everyContainer,
    ...(launch.start.spec?.hadoop && {
      ...node.hadoop?.everyContainer,
      HADOOP_TOKEN_FILE_LOCATION: `${launch.workDirectory}/${TOKEN_FILE_NAME}`,
    }),
    ...(isAppMaster && node.appMaster),
    ...(launch.start.spec?.takesNotes && { ...node.noteTaker, HEDDLE_NOTE: noteFile }),
    ...(launch.gpus && { CUDA_VISIBLE_DEVICES: launch.gpus.join(',') }),
    CONTAINER_ID: launch.containerId,
    USER: user,
    LOGNAME: user,
    PWD: launch.workDirectory,
    LOCAL_DIRS: launch.applicationDirectories.join(','),
    LOCAL_USER_DIRS: launch.userDirectories.join(','),
    LOCAL_DIRS_STORAGE_TYPES: launch.localTypes.join(','),
    LOG_DIRS: launch.logDirectories.join(','),
  };
}
