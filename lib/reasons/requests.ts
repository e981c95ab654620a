// What the ResourceManager refuses.
import { type Catalog, listed, partitionName, printable, quoted, suggestion } from './wording.ts';

export const queueKey = (queue: string, name: string, label = ''): string =>
  `yarn.scheduler.capacity.${queue}.${label === '' ? '' : `accessible-node-labels.${label}.`}${name}`;

export const amountOfType = (amount: number, type: string): string => `${amount} ${type === 'memory-mb' ? 'MB' : type}`;

export const requestReasons = {
  BAD_REQUEST: (f: { detail: string }) => ({
    message: `The request is not valid: ${f.detail}.`,
  }),
  BAD_USER_NAME: (f: { user: string }) => ({
    message: `${quoted(f.user)} cannot be a user's name. Use up to 64 letters, digits and _ . @ $ + -, starting with a letter, digit or _.`,
  }),
  UNKNOWN_APPLICATION: (f: { applicationId: string }) => ({
    message: `Application with id '${f.applicationId}' doesn't exist in RM. \`heddle application -list -appStates ALL\` shows those that do.`,
  }),
  UNKNOWN_CONTAINER: (f: { containerId: string }) => ({
    message: `Container with id '${f.containerId}' doesn't exist in RM. \`heddle container -list APP\` shows those that do.`,
  }),
  UNKNOWN_NODE_NAME: (f: { node: string; known: string[] }) => ({
    message: `There is no node ${quoted(f.node)}.${suggestion(f.node, f.known)} The nodes are: ${listed(f.known)}.`,
  }),
  NOT_STARTED: (f: { containerId: string; mayStart: boolean }) => ({
    message: `${f.containerId} has no logs: it ${f.mayStart ? 'has not started yet' : 'never started'}.`,
    retryable: f.mayStart,
  }),
  LOGS_OUT_OF_REACH: (f: { containerId: string; node: string; mayReturn: boolean }) => ({
    message: `The logs of ${f.containerId} are on ${f.node}, which is ${f.mayReturn ? 'not connected' : 'down'}. Start that node to read them.`,
    retryable: f.mayReturn,
  }),
  /** `isLast` if the application ends with it. */
  ATTEMPT_OVER: (f: { attemptId: string; isLast?: boolean; hasFinished?: boolean }) => ({
    message: `The attempt ${f.attemptId} is over, so its AppMaster must stop.`,
  }),
  NODE_EXCLUDED: (f: { node: string }) => ({
    message: `${f.node} is in the cluster's exclude file. To bring it back, take it out, run \`heddle rmadmin -refreshNodes\` and start it again.`,
    key: 'yarn.resourcemanager.nodes.exclude-path',
  }),
  NODE_NOT_INCLUDED: (f: { node: string }) => ({
    message: `${f.node} is not in the cluster's include file. Add it, run \`heddle rmadmin -refreshNodes\` and start it again.`,
    key: 'yarn.resourcemanager.nodes.include-path',
  }),
  NODE_DECOMMISSIONING: (f: { node: string }) => ({
    message: `${f.node} is being decommissioned and gets no containers. It leaves when the applications that ran on it have ended, or at its timeout.`,
    key: 'yarn.resourcemanager.nodes.exclude-path',
    retryable: true,
  }),
  LISTS_UNKNOWN_NODES: (f: { list: string; names: string[] }) => ({
    message: `The ${f.list} file lists ${listed(f.names)}, but no node has had such a name or host. \`heddle node -list -all\` shows them.`,
  }),
  INCLUDES_NO_NODE: (f: { names: string[] }) => ({
    message: `The include file lists ${listed(f.names)}, and none of the cluster's nodes, so it would put them all out. Nothing was changed. Correct the names, or use the exclude file.`,
    key: 'yarn.resourcemanager.nodes.include-path',
  }),
  NO_HOST_LISTS: () => ({
    message:
      'The ResourceManager has no include or exclude file. Set yarn.resourcemanager.nodes.exclude-path; `heddle up` takes it only from -D.',
    key: 'yarn.resourcemanager.nodes.exclude-path',
  }),
  BAD_HOST_LIST: (f: { key: string; path: string; detail: string }) => ({
    message: `Cannot use ${printable(f.path)}, which ${f.key} names. ${printable(f.detail)}`,
    key: f.key,
  }),
  NODE_EXPIRED: (f: { node: string; nodeExpiryMs: number }) => ({
    message: `Expired:${f.node} Timed out after ${f.nodeExpiryMs / 1000} secs. It must register again.`,
    key: 'yarn.nm.liveness-monitor.expiry-interval-ms',
    retryable: true,
  }),
  NODE_LABEL_UNKNOWN: (f: { node: string; label: string }) => ({
    message:
      `${f.node} asks for the label ${quoted(f.label)}, which the cluster lacks, so it is in the default partition. ` +
      'Add the label to heddle.node-labels, or with `heddle rmadmin -addToClusterNodeLabels`.',
    key: 'heddle.node-labels',
  }),
  UNKNOWN_LABEL: (f: { label: string; known: string[] }) => ({
    message:
      `The cluster has no label ${quoted(f.label)}.${suggestion(f.label, f.known)} Its labels are: ${listed(f.known)}. ` +
      'Add one with `heddle rmadmin -addToClusterNodeLabels`.',
    key: 'heddle.node-labels',
  }),
  LABEL_EXCLUSIVITY_FIXED: (f: { label: string; exclusive: boolean }) => ({
    message: `The label ${f.label} already exists with exclusive=${f.exclusive}. To change that, remove it first or, if the configuration declares it, edit cluster.yaml or heddle.node-labels.`,
  }),
  LABEL_IN_USE: (f: { label: string; queue: string }) => ({
    message: `${f.queue} lists the label ${f.label}. Take it out of ${queueKey(f.queue, 'accessible-node-labels')} and refresh the queues first.`,
    key: queueKey(f.queue, 'accessible-node-labels'),
  }),
  LABEL_CONFIGURED: (f: { label: string }) => ({
    message: `The label ${f.label} comes from the configuration, so it would return at the next start. Take it out of cluster.yaml or heddle.node-labels.`,
    key: 'heddle.node-labels',
  }),
  NO_LABEL_ACCESS: (f: { queue: string; label: string; accessible: string[] }) => ({
    message:
      `The queue ${f.queue} may not use the label ${f.label}; its labels are: ${listed(f.accessible)}. ` +
      `Choose another queue, or add it to ${queueKey(f.queue, 'accessible-node-labels')}.`,
    key: queueKey(f.queue, 'accessible-node-labels'),
  }),
  ZERO_CEILING: (f: { queue: string; label: string }) => ({
    message:
      `The queue ${f.queue} can hold nothing in ${partitionName(f.label)}. Choose another queue, or give it and its ` +
      `parents a ${queueKey(f.queue, 'capacity', f.label)} and a maximum-capacity above 0.`,
    key: queueKey(f.queue, 'capacity', f.label),
  }),
  OVER_MAXIMUM_ALLOCATION: (f: { type: string; asked: number; amount: number; queue: string; key: string }) => ({
    message: `A container of ${amountOfType(f.asked, f.type)} is over the maximum of ${amountOfType(f.amount, f.type)} in ${f.queue}. Ask for less, or raise ${f.key}.`,
    key: f.key,
  }),
  LARGER_THAN_ANY_NODE: (f: { type: string; asked: number; largest: number }) => ({
    message: `A container of ${amountOfType(f.asked, f.type)} fits on no node: the largest has ${amountOfType(f.largest, f.type)}. Ask for less, or add a larger node.`,
    key: `yarn.nodemanager.${{ 'memory-mb': 'resource.memory-mb', vcores: 'resource.cpu-vcores' }[f.type] ?? `resource-type.${f.type}`}`,
  }),
  UNKNOWN_RESOURCE_TYPE: (f: { type: string; known: string[] }) => ({
    message: `No node has ever offered ${quoted(f.type)}.${suggestion(f.type, f.known)} The types are: ${listed(f.known)}. To wait for a new one, add it to yarn.resource-types.`,
    key: 'yarn.resource-types',
  }),
  ALREADY_FINISHED: (f: { applicationId: string }) => ({
    message: `Application ${f.applicationId} has already finished, so it cannot be changed.`,
  }),
  CORES_OVERSUBSCRIBED: (f: { node: string; used: number; total: number }) => ({
    message: `Containers on ${f.node} have ${f.used} vcores, and it has ${f.total}: only memory limits placement. The DominantResourceCalculator counts cores too.`,
    key: 'yarn.scheduler.capacity.resource-calculator',
  }),
  QUEUE_STOPPED: (f: { queue: string }) => ({
    message: `The queue ${f.queue}, or one above it, is STOPPED and takes no new applications. Choose another, or set its state to RUNNING.`,
    key: queueKey(f.queue, 'state'),
  }),
  TOO_MANY_APPLICATIONS: (f: { limit: number; queue?: string; user?: string }) => {
    const key = f.queue ? queueKey(f.queue, 'maximum-applications') : 'yarn.scheduler.capacity.maximum-applications';
    const holder = f.queue ? `${f.user ? `${f.user} in the` : 'The'} queue ${f.queue}` : 'The cluster';
    if (f.limit === 0)
      return { message: `${holder} may have no applications. Give the queue some capacity, or set ${key}.`, key };
    return {
      message: `${holder} may have ${f.limit} applications at once, and has them. Wait for one to end, or raise ${key}.`,
      key,
    };
  },
} satisfies Catalog;
