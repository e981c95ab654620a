// The flags of Hadoop's distributed shell, and Heddle's own.

import { type Command, InvalidArgumentError, Option } from 'commander';
import { integer, list, oneOf, type ValueType } from '../../lib/config/key.ts';
import { jobKeys } from '../../lib/config/keys/job.ts';
import { indexRanges } from '../../lib/job/index-ranges.ts';
import { MOST_TASKS } from '../../lib/protocol/limits.ts';
import type { StorageType } from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { storageType } from '../../lib/storage/storage.ts';
import { lacks, parse, refuseLacking, repeated, typed } from '../arguments.ts';
import type { RunFlags } from '../job/run-job.ts';
import { clientCommand, type SessionFlags } from '../session.ts';
import { type Amounts, resourceList } from './resource-list.ts';

export interface ShellFlags extends SessionFlags, RunFlags {
  shell_command?: string;
  shell_script?: string;
  files?: string[];
  localize_files?: string[];
  archives?: string[];
  shell_args?: string[];
  shell_env?: [name: string, value: string][];
  num_containers?: number;
  indices?: number[];
  rerun?: string;
  cwd?: string;
  keepGoing?: boolean;
  container_memory?: number;
  container_vcores?: number;
  container_resources?: Amounts;
  master_memory?: number;
  master_vcores?: number;
  master_resources?: Amounts;
  appname?: string;
  application_tags?: string[];
  user?: string;
  view_acls?: string;
  modify_acls?: string;
  queue?: string;
  node_label_expression?: string;
  priority?: number;
  shell_cmd_priority?: number;
  storage?: StorageType;
  ensureStorage?: boolean;
  logStorage?: StorageType;
  ensureLogStorage?: boolean;
  timeout?: number;
  attempts?: number;
  container_retry_policy?: RetryPolicy;
  container_retry_error_codes?: string;
  container_max_retries?: number;
  container_retry_interval?: number;
  keep_containers_across_application_attempts?: boolean;
  attempt_failures_validity_interval?: number;
  container_type?: 'GUARANTEED' | 'OPPORTUNISTIC';
  container_failures_validity_interval?: number;
}

const RETRY_POLICIES = ['NEVER_RETRY', 'RETRY_ON_ALL_ERRORS', 'RETRY_ON_SPECIFIC_ERROR_CODES'] as const;
type RetryPolicy = (typeof RETRY_POLICIES)[number];

export const MOST_ATTEMPTS = 1000;
const MOST_INT32 = 2 ** 31 - 1;

const retryPolicy: ValueType<RetryPolicy> = {
  expected: '0 (never), 1 (on any error) or 2 (on the listed exit codes)',
  parse: (text) => RETRY_POLICIES[integer(0).parse(text) ?? -1] ?? oneOf(...RETRY_POLICIES).parse(text),
};

/** What Heddle lacks, with the flags that need it. */
const LACKING: Record<string, string[]> = {
  'timeline service': [
    ...['domain', 'flow_name', 'flow_version', 'flow_run_id'].map((name) => `${name} <x>`),
    'create',
  ],
  'placement constraints': ['placement_spec <x>'],
  'opportunistic containers': ['promote_opportunistic_after_start'],
  'resource profiles': ['container_resource_profile <x>', 'master_resource_profile <x>'],
  'log aggregation': ['rolling_log_pattern <x>'],
  log4j: ['log_properties <x>'],
  'Docker runtime': ['docker_client_config <x>'],
};

export function parseShellFlags(args: readonly string[]): ShellFlags {
  const shell = clientCommand(
    'shell',
    'Runs a command in containers, prints their output, and exits with 0 if all succeed, or 2.\n' +
      'Each task gets HEDDLE_TASK_INDEX (from 0), HEDDLE_TASK_COUNT, HEDDLE_TASK_ATTEMPT and YARN_SHELL_ID (from 1).',
    `heddle shell -num_containers 4 -shell_command 'echo task $HEDDLE_TASK_INDEX on $NM_HOST'`,
  );
  for (const add of [addTaskFlags, addPlacementFlags, addFailureFlags, addHadoopFlags]) add(shell);
  const { flags, operands } = parse<ShellFlags>(shell.allowExcessArguments(), args);
  if (operands[0] !== undefined) throw new HeddleError({ code: 'STRAY_SHELL_WORD', word: operands[0] });
  if (flags.container_type === 'OPPORTUNISTIC') lacks('container_type OPPORTUNISTIC', 'opportunistic containers');
  if ((flags.container_failures_validity_interval ?? -1) > 0) {
    lacks('container_failures_validity_interval', "way to forget a task's failures");
  }
  return flags;
}

function addTaskFlags(shell: Command): void {
  shell
    .optionsGroup('What to run:')
    .option('--shell_command <text>', 'shell text, run by bash')
    .addOption(
      new Option('--shell_script <file>', 'a script to send, run by its #! line or else by bash').conflicts(
        'shell_command',
      ),
    )
    .option('--shell_args <text...>', 'shell text to put after the command or script')
    .option('--shell_env <name=value...>', 'set a variable, exactly as given; repeatable', variable)
    .option('--num_containers <n>', 'how many tasks (default: 1)', typed(integer(1, MOST_TASKS)))
    .option('--indices <list>', 'run only these tasks, such as 3,7-9', typed(indexRanges))
    .option('--rerun <application>', "run that job's tasks that did not succeed; other flags override its own")
    .option('--cwd <folder>', "where tasks run (default: each container's own folder)")
    .option('--appname <name>', "the application's name (default: DistributedShell)")
    .option('--application_tags <a,b>', 'tags to find it by', typed(list))
    .optionsGroup('What to send with it:')
    .option('--files <a,b#name>', "files to link into each task's folder; repeatable", repeated)
    .option('--archives <a,b#name>', 'zip, jar, tar, tar.gz or tgz files to unpack there; repeatable', repeated)
    .option('--localize_files <a,b>', 'the same as -files', repeated)
    .optionsGroup('Who else may use it, as "user1,user2 group1,group2" or "*":')
    .option('--view_acls <list>', 'who may read its logs, diagnostics and submission')
    .option('--modify_acls <list>', 'who may kill, move, signal or change it')
    .optionsGroup('Output:')
    .option('--detach', "print the application's id and leave it running")
    .option('--prefix', "begin each line with its task's index (default: on a terminal)")
    .option('--no-prefix', 'never do so');
}

function addPlacementFlags(shell: Command): void {
  const amount = typed(integer(1, MOST_INT32));
  const priority = typed(integer(-MOST_INT32, MOST_INT32));
  shell
    .optionsGroup('Where to run it:')
    .option('--queue <name>', 'the queue (default: as the queue mappings say)')
    .option('--node_label_expression <label>', `the partition; "" is the default one (default: the queue's)`)
    .option('--user <name>', 'submit as this user; for admins')
    .option('--container_memory <MB>', "each task's memory (default: the scheduler's minimum)", amount)
    .option('--container_vcores <n>', "each task's cores (default: 1)", amount)
    .option('--container_resources <list>', 'such as memory-mb=2Gi,vcores=1,gpu=1', typed(resourceList))
    .option('--master_memory <MB>', "the AppMaster's memory", amount)
    .option('--master_vcores <n>', "the AppMaster's cores", amount)
    .option('--master_resources <list>', "the AppMaster's resources", typed(resourceList))
    .option('--priority <n>', "the application's priority; higher goes first", priority)
    .option('--shell_cmd_priority <n>', "the priority of the tasks' containers", priority)
    .optionsGroup('Which disks to use:')
    .option('--storage <type>', 'SSD or DISK for work directories, where a node has it', typed(storageType))
    .option('--ensure-storage', 'wait for a node that has it, and never fall back')
    .option('--log-storage <type>', 'the same for log directories', typed(storageType))
    .option('--ensure-log-storage', 'likewise');
}

function addFailureFlags(shell: Command): void {
  const retries = new Option('--container_max_retries <n>', 'attempts after the first; -1 for as many as may be');
  const exitCodes = (text: string) => typed(jobKeys.retryExitCodes.type)(text)?.join(',');
  shell
    .optionsGroup('When it fails:')
    .option('--keep-going', 'let the other tasks finish when one has failed')
    .option('--attempts <n>', 'attempts for each task (default: 4)', typed(integer(1, MOST_ATTEMPTS)))
    .addOption(retries.argParser(typed(integer(-1, MOST_ATTEMPTS - 1))).conflicts('attempts'))
    .option('--container_retry_policy <n>', retryPolicy.expected, typed(retryPolicy))
    .option('--container_retry_error_codes <a,b>', 'try again only after these exit codes', exitCodes)
    .option('--container_retry_interval <ms>', 'the pause before a task runs again', typed(integer(0)))
    .option('--timeout <ms>', 'kill the job this long after submission (default: never)', typed(integer(-1)))
    .option('--keep_containers_across_application_attempts', 'a new AppMaster adopts running tasks (the default)')
    .option('--attempt_failures_validity_interval <ms>', 'forget older AppMaster failures', typed(integer(-1)));
}

function addHadoopFlags(shell: Command): void {
  const containerType = typed(oneOf('GUARANTEED', 'OPPORTUNISTIC'));
  shell
    .optionsGroup("Accepted for Hadoop's sake, with no meaning here:")
    .option('--jar <file>', 'Heddle has its own AppMaster, so the file need not exist')
    .option('--debug', 'there is nothing more to log')
    .option('--container_type <type>', 'every container is GUARANTEED', containerType)
    .option('--enforce_execution_type', 'likewise')
    .option('--container_failures_validity_interval <ms>', 'only -1: every failure counts', typed(integer(-1)));
  refuseLacking(shell, LACKING);
}

/** As in Hadoop, a bare name sets an empty value. */
function variable(text: string, earlier: ShellFlags['shell_env'] = []): ShellFlags['shell_env'] {
  const [, name, value = ''] = /^\s*([A-Za-z_]\w*)\s*(?:=(.*))?$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError('It must be NAME=value, with letters, digits and _ in NAME.');
  return [...earlier, [name, value]];
}
