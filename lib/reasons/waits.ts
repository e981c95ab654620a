// Why an application waits. The first sentence of each is its short form, so it must stand alone.
import { amountOfType, queueKey } from './requests.ts';
import { type Catalog, counted, listed, partitionName, quoted } from './wording.ts';

export interface Holder {
  name: string;
  amount: number;
}

export interface Remedy {
  key: string;
  /** Undefined when no value of this key alone can be named. */
  value: string | undefined;
}

interface Limit extends Remedy {
  queue: string;
  label: string;
  type: string;
  used: number;
  limit: number;
  holders: Holder[];
}

export interface Crowding {
  label: string;
  type: string;
  asked: number;
  holders: Holder[];
}

const MASTER_LABEL_KEY = 'mapreduce.job.am.node-label-expression';
const MASTER_LABEL_KEYS = `${MASTER_LABEL_KEY} (for Spark, spark.yarn.am.nodeLabelExpression)`;
const CALCULATOR_KEY = 'yarn.scheduler.capacity.resource-calculator';
const PREEMPTION_KEY = 'yarn.resourcemanager.scheduler.monitor.enable';

const heldBy = (holders: Holder[], type: string) =>
  holders.length === 0
    ? ''
    : ` Held by ${holders.map(({ name, amount }) => `${name} (${amountOfType(amount, type)})`).join(', ')}.`;

const toAdmit = ({ key, value }: Remedy) =>
  value === undefined ? ` To admit it, raise ${key}.` : ` To admit it, set ${key} to ${value}.`;

const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

interface Fullness {
  queue: string;
  label: string;
  type: string;
  asked: number;
  free: number;
  total: number;
  holders: Holder[];
  reservedNode: string | undefined;
  /** How far the queue is below its guarantee, if this container would fit in that. */
  owed: number;
  preempts: boolean;
  /** Whether preemption may take anything on the nodes that suit it. */
  reclaims: boolean;
  /** Whether queues' shares count this type at all. */
  isShared: boolean;
  isGuaranteed: boolean;
}

function adviceWhenFull(f: Fullness): [advice: string, key: string] {
  const capacityKey = queueKey(f.queue, 'capacity', f.label);
  if (!f.isShared)
    return [` Queues' shares count ${f.type} only if ${CALCULATOR_KEY} is the dominant one.`, CALCULATOR_KEY];
  if (!f.isGuaranteed)
    return [` ${f.queue} has no guarantee there, so it gets only what others leave: see ${capacityKey}.`, capacityKey];
  if (f.owed === 0) return ['', capacityKey];
  const owed = ` ${f.queue} is ${amountOfType(f.owed, f.type)} short of its guarantee`;
  if (!f.reclaims) return [`${owed}, but nothing there may be preempted.`, PREEMPTION_KEY];
  if (f.preempts) return [`${owed}, which preemption takes back once that makes room for it.`, PREEMPTION_KEY];
  return [`${owed}: set ${PREEMPTION_KEY} to true to take it back at once.`, PREEMPTION_KEY];
}

export const waitReasons = {
  NO_NODES: (f: { address: string }) => ({
    message: `No NodeManager has registered at ${f.address}. Start one with \`heddle nodemanager\`, or on another machine with what \`heddle join --node NAME\` prints, and this will run.`,
    key: 'yarn.resourcemanager.address',
    retryable: true,
  }),
  RECOVERING: (f: { nodes: string[] }) => ({
    message: `The ResourceManager has restarted, and is waiting briefly for ${listed(f.nodes)} to report.`,
    key: 'yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms',
    retryable: true,
  }),
  AWAITING_HISTORY: (f: { nodes: string[] }) => ({
    message: `Its AppMaster and the ResourceManager have both restarted. Its tasks may still run on ${listed(f.nodes)}, so the next AppMaster starts once that is back or lost.`,
    key: 'yarn.nm.liveness-monitor.expiry-interval-ms',
    retryable: true,
  }),
  NODES_SILENT: (f: { nodes: string[]; nodeExpiryMs: number }) => ({
    message: `No connection to ${listed(f.nodes)}. After ${f.nodeExpiryMs / 1000} s of silence a node is lost, and its work runs elsewhere.`,
    key: 'yarn.nm.liveness-monitor.expiry-interval-ms',
    retryable: true,
  }),
  PARTITION_EMPTY: (f: { label: string; isMaster: boolean; lenders: string[] }) => {
    const lending = f.isMaster
      ? ` An AppMaster never borrows from ${listed(f.lenders)}: give it a label with ${MASTER_LABEL_KEYS}.`
      : ` It can only borrow what is idle in ${listed(f.lenders)}.`;
    const fix = `Start one, or relabel one with \`heddle rmadmin -replaceLabelsOnNode NODE=${f.label}\`.`;
    return {
      message: `No running node is in ${partitionName(f.label)}. ${fix}${f.lenders.length > 0 ? lending : ''}`,
      key: 'yarn.nodemanager.node-labels.provider.configured-node-partition',
      retryable: true,
    };
  },
  LARGER_THAN_PARTITION_NODES: (f: {
    label: string;
    type: string;
    asked: number;
    largest: number;
    elsewhere: string[];
  }) => {
    const but = f.elsewhere.length > 0 ? `, but there is one in ${listed(f.elsewhere.map(partitionName), 3)}` : '';
    const most = f.largest > 0 ? ` The most here is ${amountOfType(f.largest, f.type)}.` : '';
    const fix = but
      ? 'Ask for that label, as with -node_label_expression, or for less.'
      : 'Ask for less, or add such a node.';
    return {
      message: `No node in ${partitionName(f.label)} has ${amountOfType(f.asked, f.type)}${but}.${most} ${fix}`,
      retryable: true,
    };
  },
  NO_MATCHING_NODE: (f: { label: string; expression: string; nodes: number; ruledOut: Record<string, number> }) => {
    const why = Object.entries(f.ruledOut).map(([cause, count]) => `${count} ${cause}`);
    const asked = f.expression === f.label ? '' : ` The expression is ${quoted(f.expression)}.`;
    return {
      message: `No node in ${partitionName(f.label)} suits it; of ${counted(f.nodes, 'node')}: ${why.join(', ')}.${asked} It will run when one does.`,
      retryable: true,
    };
  },
  DIRECTORY_OUT_OF_SERVICE: (f: { node: string; path: string; type: string; detail: string; key: string }) => ({
    message: `${f.node} has ${f.type === 'SSD' ? 'an' : 'a'} ${f.type} directory out of service: ${f.detail}`,
    key: f.key,
    retryable: true,
  }),
  PARALLEL_LIMIT: (f: Remedy & { holder: string; limit: number; running: number }) => ({
    message: `${f.holder} may run ${counted(f.limit, 'application')} at once, and runs ${f.running}.${toAdmit(f)}`,
    key: f.key,
    retryable: true,
  }),
  AM_LIMIT: (f: Limit & { user: string | undefined; asked: number }) => ({
    message:
      `AppMasters of ${f.user ? `${f.user} in ` : ''}${f.queue} hold ${f.used} of the ${amountOfType(f.limit, f.type)} allowed ` +
      `in ${partitionName(f.label)}, and this one needs ${f.asked}.${heldBy(f.holders, f.type)}${toAdmit(f)}`,
    key: f.key,
    retryable: true,
  }),
  USER_LIMIT: (f: Limit & { user: string }) => ({
    message:
      `User ${f.user} holds ${f.used} of the ${amountOfType(f.limit, f.type)} that one user may have in ${f.queue} ` +
      `in ${partitionName(f.label)}.${heldBy(f.holders, f.type)}${toAdmit(f)}`,
    key: f.key,
    retryable: true,
  }),
  QUEUE_MAXIMUM: (f: Limit & { asked: number }) => ({
    message:
      `Queue ${f.queue} holds ${f.used} of its maximum of ${amountOfType(f.limit, f.type)} in ${partitionName(f.label)}, ` +
      `and this needs ${f.asked}.${heldBy(f.holders, f.type)}${toAdmit(f)}`,
    key: f.key,
    retryable: true,
  }),
  CROWDED_BY_MASTERS: (f: Crowding & { queue: string; isOwnFault: boolean }) => ({
    message:
      `${f.isOwnFault ? 'Its own AppMaster leaves' : 'AppMasters leave'} no room for ${amountOfType(f.asked, f.type)} in ${partitionName(f.label)}, ` +
      `even with no task running.${f.isOwnFault ? '' : heldBy(f.holders, f.type)} Ask for less, add a node, ${f.isOwnFault ? '' : 'kill one of them, '}` +
      `or put AppMasters elsewhere with ${MASTER_LABEL_KEYS}.`,
    key: f.isOwnFault ? MASTER_LABEL_KEY : queueKey(f.queue, 'maximum-am-resource-percent', f.label),
    retryable: true,
  }),
  NEVER_FIT_TOGETHER: (f: { queue: string; label: string; master: string; task: string }) => ({
    message:
      `Its AppMaster of ${f.master} and one task of ${f.task} can never run together in what ${f.queue} may use of ` +
      `${partitionName(f.label)}. Ask for less, add a node, or put AppMasters elsewhere with ${MASTER_LABEL_KEYS}.`,
    key: MASTER_LABEL_KEY,
    retryable: true,
  }),
  NO_ROOM_FOR_TASKS: (f: Crowding) => ({
    message:
      `AppMasters in ${partitionName(f.label)} would leave no room for its task of ${amountOfType(f.asked, f.type)}.${heldBy(f.holders, f.type)} ` +
      `It starts once enough of them have ended, and applications with smaller tasks may start before it. ${MASTER_LABEL_KEYS} can put them elsewhere.`,
    key: MASTER_LABEL_KEY,
    retryable: true,
  }),
  BEHIND_LARGER_ASK: (f: { label: string; application: string; size: string; node: string | undefined }) => ({
    message:
      `The free room ${f.node ? `on ${f.node}` : `in ${partitionName(f.label)}`} is being saved up for ${f.application}, which is ahead in line and needs ${f.size}. ` +
      'It will run as other containers end.',
    retryable: true,
  }),
  PARTITION_FULL: (f: Fullness) => {
    const reserved = f.reservedNode ? ` ${f.reservedNode} is reserved for it.` : '';
    const [advice, key] = adviceWhenFull(f);
    return {
      message:
        `${capitalised(partitionName(f.label))} is full: this needs ${amountOfType(f.asked, f.type)}, and the most free on a node that suits it ` +
        `is ${amountOfType(f.free, f.type)}.${heldBy(f.holders, f.type)}${reserved} It will run as containers end.${advice}`,
      key,
      retryable: true,
    };
  },
} satisfies Catalog;

/** The short form of a wait, for a list or a progress line. */
export const firstSentence = (message: string): string => /^.*?\.(?=\s|$)/.exec(message)?.[0] ?? message;
