// Turns the shell's flags into a submission, alone or on top of an earlier job's.
import { resolve } from 'node:path';
import { DEFAULT_MASTER_RESOURCE, DEFAULT_TASK_RESOURCE, shellSubmission } from '../../client/shell-job.ts';
import type { Configuration } from '../../lib/config/configuration.ts';
import { jobKeys } from '../../lib/config/keys/job.ts';
import { checkJobFiles, FILES_VARIABLE } from '../../lib/job/files.ts';
import { formatIndexRanges } from '../../lib/job/index-ranges.ts';
import type { JobFile, JobSpec, ShellJob, Submission } from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { givenSettings } from '../arguments.ts';
import type { ShellFiles } from './files.ts';
import { MOST_ATTEMPTS, type ShellFlags } from './flags.ts';
import { resized } from './resource-list.ts';

/** Holds the script's name, which thus never becomes shell text. */
const SCRIPT_VARIABLE = 'HEDDLE_SCRIPT';
const SCRIPT_PATH = `"$${FILES_VARIABLE}/$${SCRIPT_VARIABLE}"`;

export function submissionFrom(
  flags: ShellFlags,
  files: ShellFiles,
  configuration: Configuration,
  earlier?: Submission,
): Submission {
  const inherited = { ...earlier?.job?.configuration };
  if (flags.container_retry_policy) delete inherited[jobKeys.retryExitCodes.name];
  const settings = configuration
    .with(inherited, 'the earlier job')
    .with(flags.define ?? {})
    .with(settingsFrom(flags), 'the command line');
  const master = earlier?.masterAsk?.resource ?? DEFAULT_MASTER_RESOURCE;
  const fresh = shellSubmission(
    shellJobFrom(flags, files, earlier?.job?.shell),
    settings,
    resized(master, flags.master_memory, flags.master_vcores, flags.master_resources),
    filesFrom(flags, files, earlier?.job),
  );
  const base = earlier ?? fresh;
  return {
    ...fresh,
    name: flags.appname ?? base.name,
    tags: flags.application_tags ?? base.tags,
    user: flags.user ?? base.user,
    priority: flags.priority ?? base.priority,
    // Hadoop writes "never" as -1.
    lifetimeMs: Math.max(0, flags.timeout ?? base.lifetimeMs),
    attemptFailuresValidityMs: Math.max(0, flags.attempt_failures_validity_interval ?? base.attemptFailuresValidityMs),
  };
}

function shellJobFrom(flags: ShellFlags, files: ShellFiles, earlier: ShellJob | undefined): ShellJob {
  const { command, environment } = commandFrom(flags, files, earlier);
  const taskCount = flags.num_containers ?? earlier?.taskCount ?? 1;
  const index = flags.indices?.at(-1) ?? 0;
  if (index >= taskCount) throw new HeddleError({ code: 'INDEX_BEYOND_SWEEP', index, taskCount });
  const task = earlier?.resource ?? DEFAULT_TASK_RESOURCE;
  return {
    command,
    environment: { ...environment, ...Object.fromEntries(flags.shell_env ?? []) },
    taskCount,
    indices: formatIndexRanges(flags.indices ?? []),
    resource: resized(task, flags.container_memory, flags.container_vcores, flags.container_resources),
    priority: flags.shell_cmd_priority ?? earlier?.priority ?? 0,
    workingDirectory: flags.cwd === undefined ? (earlier?.workingDirectory ?? '') : resolve(flags.cwd),
    keepGoing: flags.keepGoing ?? earlier?.keepGoing ?? false,
  };
}

function commandFrom(
  flags: ShellFlags,
  { script }: ShellFiles,
  earlier: ShellJob | undefined,
): Pick<ShellJob, 'command' | 'environment'> {
  const { shell_command: text, shell_args: args } = flags;
  const withArguments = (command: string) => (args ? [command.trimEnd(), ...args].join(' ') : command);
  const { [SCRIPT_VARIABLE]: _, ...environment } = earlier?.environment ?? {};
  if (script) {
    const command = withArguments(script.namesInterpreter ? `exec ${SCRIPT_PATH}` : `exec "$BASH" ${SCRIPT_PATH}`);
    return { command, environment: { ...environment, [SCRIPT_VARIABLE]: script.name } };
  }
  if (text?.trim()) return { command: withArguments(text), environment };
  if (earlier && text === undefined && !args) return earlier;
  throw new HeddleError({ code: 'NO_SHELL_COMMAND' });
}

/** An earlier job's files stay, but for those that are given again and a script that is no longer run. */
function filesFrom(flags: ShellFlags, { all }: ShellFiles, earlier: JobSpec | undefined): JobFile[] {
  const given = all.map(({ file }) => file);
  const hasNewCommand = (flags.shell_command ?? flags.shell_script) !== undefined;
  const oldScript = hasNewCommand ? earlier?.shell?.environment[SCRIPT_VARIABLE] : undefined;
  const replaced = new Set([oldScript, ...given.map(({ name }) => name)]);
  const kept = (earlier?.files ?? []).filter(({ name }) => !replaced.has(name));
  // The same file twice, as a pattern and a name may give it, is no clash.
  const files = [...new Map([...kept, ...given].map((file) => [JSON.stringify(file), file])).values()];
  checkJobFiles(files);
  return files;
}

function settingsFrom(flags: ShellFlags): Record<string, string> {
  const values = {
    [jobKeys.viewAcl.name]: flags.view_acls,
    [jobKeys.modifyAcl.name]: flags.modify_acls,
    [jobKeys.queue.name]: flags.queue,
    [jobKeys.labelExpression.name]: flags.node_label_expression,
    [jobKeys.taskAttempts.name]: attemptsFrom(flags),
    [jobKeys.retryExitCodes.name]: flags.container_retry_error_codes,
    [jobKeys.retryIntervalMs.name]: flags.container_retry_interval,
    [jobKeys.localStorage.name]: flags.storage,
    [jobKeys.ensuresLocalStorage.name]: flags.ensureStorage,
    [jobKeys.logStorage.name]: flags.logStorage,
    [jobKeys.ensuresLogStorage.name]: flags.ensureLogStorage,
    [jobKeys.recovers.name]: flags.keep_containers_across_application_attempts,
  };
  return givenSettings(values);
}

function attemptsFrom(flags: ShellFlags): number | undefined {
  const { container_retry_policy: policy, container_max_retries: retries, container_retry_error_codes: codes } = flags;
  const attempts = retries === undefined ? flags.attempts : retries < 0 ? MOST_ATTEMPTS : retries + 1;
  const wantsCodes = policy === 'RETRY_ON_SPECIFIC_ERROR_CODES';
  if (policy && wantsCodes !== Boolean(codes)) throw new HeddleError({ code: 'RETRY_CODES_MISMATCH' });
  if (policy !== 'NEVER_RETRY') return attempts;
  if ((attempts ?? 1) > 1) throw new HeddleError({ code: 'RETRIES_WITHOUT_POLICY' });
  return 1;
}
