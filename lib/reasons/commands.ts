// The command line's own input.
import { type Catalog, counted, listed, printable, quoted, suggestion } from './wording.ts';

const badUsage = (f: { command: string; detail: string }) => ({
  message: `${printable(f.detail).replace(/[^.?]$/, '$&.')} See \`${f.command} -help\`.`,
});

export const commandReasons = {
  UNKNOWN_COMMAND: (f: { command: string; known: string[] }) => ({
    message: `There is no command ${quoted(f.command)}.${suggestion(f.command, f.known)} \`heddle help\` lists them.`,
  }),
  COMMAND_UNSUPPORTED: (f: { command: string; feature: string }) => ({
    message: `Heddle has no ${f.feature}, so it has no command ${quoted(f.command)}.`,
  }),
  BAD_USAGE: badUsage,
  UNKNOWN_FLAG: badUsage,
  FLAG_REPEATED: (f: { flag: string; dropped: string }) => ({
    message: `Warning: ${f.flag} was given again, so its earlier value, ${quoted(f.dropped)}, does not count.`,
  }),
  BAD_TRACKER: (f: { given: string }) => ({
    message: `-jt is ${quoted(f.given)}, but must be the ResourceManager's host:port.`,
  }),
  NONE_NUMBERED: (f: { sequence: number }) => ({
    message: `No application has the number ${f.sequence}. \`heddle application -list -appStates ALL\` lists them.`,
  }),
  NO_LAST_APPLICATION: (f: { user: string | undefined }) => ({
    message:
      f.user === undefined
        ? 'The cluster has no applications yet, so there is no last one.'
        : `\`last\` means your own newest application, and ${quoted(f.user)} has none. \`heddle shell\` submits one. Name another user's by its id or number.`,
  }),
  NO_SUCH_ATTEMPT: (f: { name: string; known: string[] }) => ({
    message: `${quoted(f.name)} names no attempt. The application's attempts are: ${listed(f.known)}.`,
  }),
  OTHER_OWNER: (f: { id: string; owner: string; given: string }) => ({
    message: `${f.id} belongs to ${quoted(f.owner)}, not ${quoted(f.given)}. -appOwner may be left out.`,
  }),
  LOGS_TOO_LARGE: (f: { totalMb: number; limitMb: number }) => ({
    message: `These logs come to ${f.totalMb} MB, over the limit of ${f.limitMb} MB. Ask for less with -size or -log_files, or lift it with -size_limit_mb -1.`,
  }),
  LOGS_UNWRITABLE: (f: { path: string; detail: string }) => ({
    message: `Cannot write ${printable(f.path)} (${printable(f.detail)}). Give -out a folder that you may write to.`,
  }),
  NO_CLUSTER_FOUND: (f: { home: string }) => ({
    message: `No cluster is running in ${printable(f.home)}. Start one with \`heddle up\`, or set HEDDLE_RM and HEDDLE_TOKEN to reach another.`,
  }),
  BAD_RM_ADDRESS: (f: { text: string }) => ({
    message: `HEDDLE_RM is ${quoted(f.text)}, but must be the ResourceManager's host:port, such as 127.0.0.1:8032 (under TLS, host:port#PIN), or several with commas between.`,
  }),
  BAD_CLUSTER_FILE: (f: { path: string }) => ({
    message: `${printable(f.path)} is damaged. Remove it, then run \`heddle up\`, which writes it again.`,
  }),
  CREDENTIALS_UNREADABLE: (f: { path: string; detail: string }) => ({
    message: `Cannot read ${printable(f.path)} (${printable(f.detail)}). Run as its owner, or set HEDDLE_RM and HEDDLE_TOKEN.`,
  }),
  OUTPUT_UNWRITABLE: (f: { detail: string }) => ({
    message: `Cannot write the output (${printable(f.detail)}). Any job that was submitted carries on.`,
  }),
  NO_SHELL_COMMAND: () => ({
    message: 'There is nothing to run. Give -shell_command TEXT or -shell_script FILE.',
  }),
  STRAY_SHELL_WORD: (f: { word: string }) => ({
    message: `${quoted(f.word)} belongs to no flag. Put a whole command in quotes: -shell_command 'sleep 60'.`,
  }),
  FLAG_UNSUPPORTED: (f: { flag: string; feature: string }) => ({
    message: `Heddle has no ${f.feature}, so it cannot honour ${f.flag}. Leave that flag out.`,
  }),
  KEY_IDLE_IN_SHELL_JOB: (f: { key: string; known: string[] }) => ({
    message: `Warning: ${quoted(f.key)} has no effect on a shell job.${suggestion(f.key, f.known)}`,
  }),
  PRIORITY_LOWERED: (f: { asked: number; given: number }) => ({
    message: `Warning: the job has priority ${f.given}, not ${f.asked}. yarn.cluster.max-application-priority sets the most.`,
    key: 'yarn.cluster.max-application-priority',
  }),
  SCRIPT_EMPTY: (f: { path: string }) => ({
    message: `${printable(f.path)} is empty, so there is nothing to run. Check that it was saved.`,
  }),
  INDEX_BEYOND_SWEEP: (f: { index: number; taskCount: number }) => ({
    message:
      `There is no task ${f.index} in a job of ${counted(f.taskCount, 'task')}, numbered from 0. ` +
      'Set -num_containers to the size of the whole sweep.',
  }),
  RETRY_CODES_MISMATCH: () => ({
    message: '-container_retry_policy 2 and -container_retry_error_codes go together. Give both, or the codes alone.',
  }),
  RETRIES_WITHOUT_POLICY: () => ({
    message: '-container_retry_policy 0 never tries a task again, yet more attempts were asked for. Use policy 1.',
  }),
  RERUN_TOO_SOON: (f: { id: string }) => ({
    message: `${f.id} has not ended. Wait for it, or run \`heddle application -kill ${f.id}\` first.`,
  }),
  NOT_A_SHELL_JOB: (f: { id: string }) => ({
    message: `${f.id} is not a shell job, so it has no tasks for \`heddle shell\` to run again.`,
  }),
  AWAITING_RESOURCEMANAGER: (f: { address: string; patienceMs: number }) => ({
    message:
      `Lost the ResourceManager at ${f.address}. Waiting ` +
      `${Number.isFinite(f.patienceMs) ? `up to ${Math.ceil(f.patienceMs / 1000)} s ` : ''}for it to come back.`,
    key: 'yarn.resourcemanager.connect.max-wait.ms',
    retryable: true,
  }),
  JOB_OUT_OF_SIGHT: (f: { id: string; detail: string }) => ({
    message: `${f.detail}\nThe job may still be running: see \`heddle application -status ${f.id}\`.`,
  }),
  KILL_UNCONFIRMED: (f: { id: string | undefined }) => ({
    message: f.id
      ? `Left before ${f.id} was seen to end. To make sure, run \`heddle application -kill ${f.id}\`.`
      : 'Left before the submission was answered. `heddle application -list` shows whether it arrived.',
  }),
  NODE_SILENT: (f: { node: string }) => ({
    message: `${f.node} no longer answers.`,
    retryable: true,
  }),
  OUTPUT_INCOMPLETE: (f: { node: string; containerId: string; detail: string }) => ({
    message: `Some output from ${f.node} may be missing: ${f.detail} Try \`heddle logs -containerId ${f.containerId}\` later.`,
  }),
  NO_SUCH_NODE: (f: { node: string; known: string[] }) => ({
    message: `Could not find the node report for node id : ${printable(f.node)}. The nodes are: ${listed(f.known)}.`,
  }),
  NO_SUCH_QUEUE: (f: { queue: string; known: string[] }) => ({
    message: `Cannot get queue from RM by queueName = ${printable(f.queue)}, please check. The queues are: ${listed(f.known)}.`,
  }),
  QUEUES_UNCHANGED: (f: { detail: string }) => ({
    message: `${f.detail}\nNothing was applied: the queues are as they were.`,
  }),
  LISTED_LABEL_MISSING: (f: { label: string }) => ({
    message: `A queue lists the label ${quoted(f.label)}, which the cluster lacks. Add it with \`heddle rmadmin -addToClusterNodeLabels\`.`,
  }),
  LABEL_AWAITS_NODE: (f: { node: string; known: string[] }) => ({
    message: `No node is called ${quoted(f.node)}, so its label applies when one registers.${suggestion(f.node, f.known)}`,
  }),
  NO_LOG_TARGET: () => ({
    message:
      'Say whose logs to print, with -applicationId, -applicationAttemptId or -containerId: `heddle logs -applicationId last`.',
  }),
  LOG_TARGETS_DIFFER: () => ({
    message: 'The ids belong to different applications or attempts. The narrowest one is enough by itself.',
  }),
  NO_LOGS: (f: { id: string }) => ({
    message: `No log of ${f.id} matches. \`heddle container -list ${f.id}\` shows what has run, and where.`,
  }),
  LOGS_UNREADABLE: (f: { subject: string; detail: string }) => ({
    message: `Skipped the logs of ${f.subject}. ${f.detail}`,
  }),
} satisfies Catalog;
