// What a NodeManager refuses or reports.
import { type Catalog, counted, listed, printable, quoted } from './wording.ts';

const DISKS = 'yarn.nodemanager.disk-health-checker.';

interface Usage {
  path: string;
  usedPercent: number;
  freeMb: number;
}

const fullness = (f: Usage) => `${printable(f.path)} is full: ${f.usedPercent}% used, ${f.freeMb} MB free.`;

const megabytes = (bytes: number) => `${Number((bytes / 2 ** 20).toFixed(1))} MB`;

export const nodeReasons = {
  BAD_STORAGE_TAG: (f: { key: string; entry: string }) => ({
    message: `${f.key} has the entry ${quoted(f.entry)}, whose tag is not [SSD] or [DISK]. Use one of those, or none.`,
    key: f.key,
  }),
  BAD_DIRECTORY: (f: { key: string; entry: string }) => ({
    message: `${f.key} has the entry ${quoted(f.entry)}, which names no local directory. Give a path or a file: URI.`,
    key: f.key,
  }),
  DIRECTORY_QUOTED: (f: { key: string; entry: string }) => ({
    message: `${f.key} has the entry ${quoted(f.entry)}, which is in quotes. Remove them: a path may hold spaces without.`,
    key: f.key,
  }),
  DIRECTORIES_JOINED: (f: { key: string; entry: string }) => ({
    message: `${f.key} has the entry ${quoted(f.entry)}, which looks like several directories. Put commas between them.`,
    key: f.key,
  }),
  STORAGE_TAG_MISPLACED: (f: { key: string; entry: string }) => ({
    message: `${f.key} has the entry ${quoted(f.entry)}, whose tag is misplaced. Put it first, in square brackets: [SSD]/a.`,
    key: f.key,
  }),
  DIRECTORY_UNEXPANDED: (f: { key: string; entry: string }) => ({
    message: `${f.key} has the entry ${quoted(f.entry)}, but ~ is not expanded here. Give the full path.`,
    key: f.key,
  }),
  DIRECTORY_OF_TWO_TYPES: (f: { key: string; entry: string; earlier: string }) => ({
    message: `${f.key} has the entry ${quoted(f.entry)}, which it already lists as ${f.earlier}. List each directory once.`,
    key: f.key,
  }),
  HOST_NAME_UNUSABLE: (f: { host: string }) => ({
    message: `The host name ${quoted(f.host)} cannot name a node. Set heddle.nodemanager.name.`,
    key: 'heddle.nodemanager.name',
  }),
  BAD_NODE_RESOURCE: (f: { key: string }) => ({
    message:
      `${quoted(f.key)} does not name a countable resource. Use a name such as gpu; memory and cores are set ` +
      'with yarn.nodemanager.resource.memory-mb and yarn.nodemanager.resource.cpu-vcores.',
    key: f.key,
  }),
  NODE_DIRECTORY_UNUSABLE: (f: { key: string; path: string; detail: string }) => ({
    message: `Cannot use ${printable(f.path)} (${printable(f.detail)}). Make it a writable directory, or change ${f.key}.`,
    key: f.key,
  }),
  NODE_STATE_IN_USE: (f: { path: string }) => ({
    message:
      `Another NodeManager is using ${printable(f.path)}. ` +
      'Stop it, or give this one its own heddle.nodemanager.name and yarn.nodemanager.recovery.dir.',
    key: 'yarn.nodemanager.recovery.dir',
  }),
  NODE_STATE_UNREADABLE: (f: { path: string }) => ({
    message:
      `${printable(f.path)} was written by a newer Heddle, or is damaged. ` +
      "Run that version, or delete the file to give up the node's containers.",
    key: 'yarn.nodemanager.recovery.dir',
  }),
  NODE_STATE_UNWRITABLE: (f: { problem: string }) => ({
    message: `The node launches nothing until it can write in yarn.nodemanager.recovery.dir. ${f.problem}`,
    key: 'yarn.nodemanager.recovery.dir',
  }),

  NODE_NOT_REGISTERED: (f: { node: string }) => ({
    message: `Node ${f.node} has not registered with the ResourceManager yet. Try again in a moment.`,
    retryable: true,
  }),
  NODE_STOPPING: (f: { node: string }) => ({ message: `Node ${f.node} is stopping.`, retryable: true }),
  NODE_BACKLOG: (f: { node: string; containers: number }) => ({
    message: `Node ${f.node} holds ${f.containers} containers that the ResourceManager has yet to account for.`,
    retryable: true,
  }),
  GPUS_BUSY: (f: { node: string; wanted: number; free: number }) => ({
    message: `The container needs ${counted(f.wanted, 'GPU')}, but node ${f.node} has ${f.free} free until others end.`,
    retryable: true,
  }),
  OTHER_APPLICATIONS_CONTAINER: (f: { containerId: string; caller: string }) => ({
    message: `${f.containerId} does not belong to ${quoted(f.caller)}. Use the node token of its own grant.`,
  }),
  MASTER_CONTAINER: (f: { containerId: string }) => ({
    message: `${f.containerId} is an AppMaster's container, which only the ResourceManager starts and stops.`,
  }),
  GRANT_FOR_OTHER_NODE: (f: { containerId: string; node: string; granted: string }) => ({
    message: `${f.containerId} was granted on ${quoted(f.granted)}, but this node is ${f.node}. Send it there.`,
  }),
  GRANT_UNSIGNED: (f: { containerId: string }) => ({
    message: `The grant for ${f.containerId} lacks the ResourceManager's signature, or was altered. Send it as received.`,
  }),
  GRANT_EXPIRED: (f: { containerId: string; expiresMs: number }) => ({
    message:
      `The grant for ${f.containerId} expired at ${new Date(f.expiresMs).toISOString()}. ` +
      "Ask for another, and check that the machines' clocks agree.",
    key: 'yarn.resourcemanager.rm.container-allocation.expiry-interval-ms',
  }),
  GRANT_FROM_OLD_EPOCH: (f: { containerId: string }) => ({
    message: `${f.containerId} was granted before the ResourceManager restarted. Ask for another.`,
  }),
  GRANT_TAKEN_BACK: (f: { containerId: string }) => ({
    message: `The ResourceManager stopped ${f.containerId} before it started. Ask for another.`,
  }),
  GRANT_USER_INVALID: (f: { user: string }) => ({
    message: `${quoted(f.user)} cannot own a container's directories. Use a name made of letters, digits and _.@$+-.`,
  }),
  APPLICATION_OVER: (f: { applicationId: string }) => ({
    message: `${f.applicationId} has finished, so it can start no more containers.`,
  }),
  CONTAINER_NOT_ON_NODE: (f: { containerId: string; node: string }) => ({
    message: `Node ${f.node} has not started ${f.containerId}. Release its grant instead.`,
  }),

  CANNOT_LAUNCH: (f: { detail: string }) => ({
    message: `The container could not be launched (${printable(f.detail)}). Check the node's disks, and that it has bash.`,
  }),
  VARIABLE_UNSETTABLE: (f: { name: string }) => ({
    message:
      `A container cannot have the variable ${quoted(f.name)}. ` +
      'Use a name made of letters, digits and _ that starts with no digit and that bash does not reserve.',
  }),
  NUL_IN_LAUNCH: () => ({
    message: "The container's command or environment holds a NUL character, which no process can be given. Remove it.",
  }),
  NO_JAVA_ON_NODE: () => ({
    message:
      "The container's command needs JAVA_HOME, and this node has no Java. Start the NodeManager with JAVA_HOME set, " +
      'or with java on its PATH.',
  }),
  NON_ZERO_EXIT: (f: { exitCode: number }) => ({
    message: `Container exited with a non-zero exit code ${f.exitCode}.`,
  }),
  LAUNCH_INTERRUPTED: () => ({ message: 'Container never began: its NodeManager ended before it could start it.' }),
  MACHINE_RESTARTED: () => ({ message: 'Container ended when its machine restarted.' }),
  EXIT_CODE_LOST: () => ({
    message: 'Container ended and left no exit code: the process that watched it was killed.',
  }),
  // People search for Hadoop's words.
  OVER_MEMORY_LIMIT: (f: {
    containerId: string;
    pid: number;
    processes: number;
    usedBytes: number;
    limitBytes: number;
  }) => ({
    message:
      `Container [pid=${f.pid},containerID=${f.containerId}] is running ${f.usedBytes - f.limitBytes}B beyond the ` +
      `'PHYSICAL' memory limit. Current usage: ${megabytes(f.usedBytes)} of ${megabytes(f.limitBytes)} physical memory used` +
      `${f.processes > 1 ? `, by ${f.processes} processes` : ''}. Killing container. ` +
      'Ask for more, with -container_memory or, for an AppMaster, -master_memory.',
    key: 'yarn.nodemanager.pmem-check-enabled',
  }),
  OVER_LOG_LIMIT: (f: { limit: string; usedBytes: number; limitBytes: number }) => {
    const key = `yarn.nodemanager.container-log-monitor.${f.limit}-size-limit-bytes`;
    const excess = `Container killed because its logs took ${f.usedBytes} bytes, over the limit of ${f.limitBytes}.`;
    return { message: `${excess} Write large output to a file elsewhere, or raise ${key} on the node.`, key };
  },
  LOG_CUT: (f: { fileBytes: number }) => ({
    message: `[Heddle cut the middle out of this log, which took ${f.fileBytes} bytes.]`,
  }),
  RELEASED_ON_UNHEALTHY_NODE: (f: { node: string; report: string }) => ({
    message: `Container released on a *lost* node. ${f.node} is unhealthy: ${printable(f.report.trim().replace(/\s+/g, ' '))}`,
  }),
  STOPPED_BY_MASTER: () => ({ message: 'Container killed by the ApplicationMaster.' }),
  STOPPED_WITH_APPLICATION: () => ({ message: 'Container killed because its application finished.' }),
  STOPPED_WITH_NODE: () => ({ message: 'Container killed because its NodeManager was stopped.' }),

  FAULTS_DISABLED: (f: { node: string }) => ({
    message: `Node ${f.node} does not allow faults. Start its NodeManager with -D heddle.faults.enabled=true.`,
    key: 'heddle.faults.enabled',
  }),
  FAULT_ON_UNKNOWN_NODE: (f: { node: string; known: string[] }) => ({
    message: `The cluster has no node ${quoted(f.node)}. Its nodes are: ${listed(f.known)}.`,
  }),
  FAULT_OUT_OF_REACH: (f: { node: string; address: string }) => ({
    message:
      `Node ${f.node} does not answer at ${printable(f.address)}. If its NodeManager is down, start it again, ` +
      'with `heddle up` on a local cluster. It starts with no faults.',
  }),
  TASK_FAILED_BY_FAULT: (f: { node: string }) => ({ message: `Injected fault: tasks fail on ${f.node}.` }),
  UNHEALTHY_BY_FAULT: (f: { node: string }) => ({
    message: `Injected fault: unhealthy until \`heddle fault ${f.node} clear\`.`,
  }),
  DISCONNECTED_BY_FAULT: (f: { node: string }) => ({
    message: `Injected fault: disconnected until \`heddle fault ${f.node} clear\`.`,
    retryable: true,
  }),

  FAULT_ON_UNKNOWN_DISK: (f: { node: string; disk: string; known: string[] }) => ({
    message: `Node ${f.node} has no directory that matches ${quoted(f.disk)}. It has ${listed(f.known.map(printable))}.`,
  }),
  DISK_FULL_BY_FAULT: (f: { node: string; path: string }) => ({
    message: `Injected fault: ${printable(f.path)} is full until \`heddle fault ${f.node} clear\`.`,
  }),
  DISK_FAILED_BY_FAULT: (f: { node: string; path: string }) => ({
    message: `Injected fault: ${printable(f.path)} has failed until \`heddle fault ${f.node} clear\`.`,
  }),

  DISK_ABOVE_PERCENTAGE: (f: Usage & { mostUsedPercent: number; returnUsedPercent: number }) => {
    const isOver = f.usedPercent > f.mostUsedPercent;
    const key = `${DISKS}${isOver ? 'max-disk-utilization' : 'disk-utilization-watermark-low'}-per-disk-percentage`;
    return { message: `${fullness(f)} It returns at ${f.returnUsedPercent}%. Free some space, or raise ${key}.`, key };
  },
  DISK_BELOW_FREE_SPACE: (f: Usage & { leastFreeMb: number; returnFreeMb: number }) => {
    const key = `${DISKS}min-free-space-per-disk-${f.freeMb < f.leastFreeMb ? '' : 'watermark-high-'}mb`;
    return { message: `${fullness(f)} It returns at ${f.returnFreeMb} MB. Free some space, or lower ${key}.`, key };
  },
  DISK_OUT_OF_SPACE: (f: Usage) => ({
    message: `${fullness(f)} It takes no new file. Free some space, inodes or quota.`,
  }),
  DISK_FAILED: (f: { path: string; detail: string }) => ({
    message: `${printable(f.path)} has failed (${printable(f.detail)}). It returns once it can be written.`,
  }),
  DISK_REPLACED: (f: { path: string }) => ({
    message: `${printable(f.path)} was moved, deleted or unmounted while the container ran.`,
  }),
  DISK_HUNG: (f: { path: string; timeoutMs: number }) => ({
    message: `${printable(f.path)} has failed: a check got no answer in ${f.timeoutMs} ms. It returns once it answers.`,
    key: 'heddle.nodemanager.disk-health-checker.timeout-ms',
  }),
  TOO_FEW_DISKS: (f: { use: string; good: number; all: number; firstProblem: string }) => ({
    message: `${f.good} of ${f.all} ${f.use}-dirs are in service, too few for ${DISKS}min-healthy-disks. ${f.firstProblem}`,
    key: `${DISKS}min-healthy-disks`,
  }),
  NO_DIRECTORY: (f: { node: string; use: string; ensured: string | undefined; problems: string[] }) => ({
    message: [
      f.ensured
        ? `The container ensures ${f.use} storage on ${f.ensured}, and node ${f.node} has none in service.`
        : `Node ${f.node} has no ${f.use} directory in service.`,
      ...f.problems,
    ].join(' '),
    key: `yarn.nodemanager.${f.use}-dirs`,
  }),
  STORAGE_FELL_BACK: (f: { containerId: string; node: string; use: string; asked: string; given: string }) => ({
    message:
      `Tasks fell back from ${f.asked} to ${f.given} for their ${f.use} directories, first on ${f.node} (${f.containerId}). ` +
      `To wait for ${f.asked} instead, add --ensure-${f.use === 'log' ? 'log-' : ''}storage.`,
  }),
  BAD_PATH_REQUEST: (f: { request: string }) => ({
    message: `${quoted(f.request)} is not a path to allocate. Give one without "..", after [SSD], [DISK] or no tag.`,
  }),
  NO_DIRECTORY_FOR_PATH: (f: { request: string }) => ({ message: `No directory can hold ${quoted(f.request)}.` }),

  HEALTH_SCRIPT_TIMED_OUT: () => ({ message: 'Node health script timed out' }),
  HEALTH_SCRIPT_CANNOT_RUN: (f: { path: string; detail: string }) => ({
    message: `The health script ${quoted(f.path)} could not be run (${printable(f.detail)}). Check the file, and its #! line.`,
  }),

  NO_LOGS_ON_NODE: (f: { containerId: string; node: string }) => ({
    message: `Node ${f.node} has no logs of ${f.containerId}: it never started there, or they were past their retention.`,
    key: 'yarn.nodemanager.log.retain-seconds',
  }),
  NO_SUCH_LOG_FILE: (f: { containerId: string; file: string; files: string[] }) => ({
    message: `${f.containerId} has no log file ${quoted(f.file)}. It has ${listed(f.files.map(quoted))}.`,
  }),
} satisfies Catalog;
