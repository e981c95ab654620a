// What clients are told.

import {
  type ApplicationReport,
  Ask,
  type ClusterReport,
  JobProgress,
  type LabelChoice,
  type ListApplicationsRequest,
  type NodeReport,
  type PartitionUse,
  type Reason,
} from '../../../../lib/protocol/messages.ts';
import { type Cause, explain, type ReasonCode } from '../../../../lib/reasons/reasons.ts';
import { addTo, copyOf, NOTHING, type Resource, resource } from '../../../../lib/resources.ts';
import { diagnose } from '../../scheduler/diagnosis/diagnose.ts';
import { Scans } from '../../scheduler/diagnosis/scans.ts';
import type { Tenant } from '../../scheduler/model.ts';
import { labelOf } from '../applications/label-choice.ts';
import { addUsage } from '../containers/containers.ts';
import { pollingSilence } from '../masters/hadoop.ts';
import { attributesOf, nodeWarnings, partitionOf, usedOn } from '../nodes/offer.ts';
import {
  type Application,
  awaitsHistory,
  type ClusterNode,
  currentAttempt,
  isFinished,
  isInService,
  isRecovering,
  recoveryWait,
  type State,
} from '../state.ts';
import { isPendingIn } from './queues.ts';

const MOST_REASONS = 10;
const MOST_TROUBLES = 4;
const LACKS_NODES: readonly ReasonCode[] = ['NO_MATCHING_NODE', 'LARGER_THAN_PARTITION_NODES', 'PARTITION_FULL'];
const SHOWN_ATTEMPTS = 100;

export function applicationReport(
  state: State,
  application: Application,
  reasons = reasonsOf(state, application),
): ApplicationReport {
  const { record, submission, tenant, live } = application;
  const { memoryMbSeconds, vcoreSeconds, preemptedContainers } = record;
  const usage = { memoryMbSeconds, vcoreSeconds, preemptedContainers };
  for (const { report } of live) addUsage(usage, report, state.now());
  const progress = record.progress ?? JobProgress.create();
  return {
    id: record.id,
    name: submission.name,
    type: submission.type,
    tags: submission.tags,
    user: record.user,
    queue: record.queue,
    priority: record.priority,
    state: record.state,
    finalStatus: record.outcome?.status ?? 'UNDEFINED',
    diagnostics: record.outcome?.diagnostics ?? reasons.map(({ message }) => message).join('\n'),
    reasons,
    blacklistedNodes: record.blacklistedNodes,
    progress: isFinished(application) ? { ...progress, fraction: 1, running: 0 } : progress,
    unfinishedIndices: record.outcome?.unfinishedIndices,
    startedMs: record.startedMs,
    finishedMs: record.finishedMs,
    expiresMs: record.expiresMs,
    labelExpression: submission.labelExpression,
    masterLabelExpression: record.masterLabelExpression,
    labels: labelChoices(state, application),
    attempts: record.attempts.slice(-SHOWN_ATTEMPTS).map((attempt) => ({ ...attempt })),
    endpoint: currentAttempt(application).endpoint,
    liveContainers: live.size,
    pendingContainers: tenant?.outstanding ?? 0,
    used: copyOf(tenant?.used ?? NOTHING),
    memoryMbSeconds: Math.round(usage.memoryMbSeconds),
    vcoreSeconds: Math.round(usage.vcoreSeconds),
    preemptedContainers: usage.preemptedContainers,
    openAsks: tenant ? openAsksOf(tenant) : [],
    uses: tenant ? usesOf(state, tenant) : [],
  };
}

function openAsksOf({ requests }: Tenant): Ask[] {
  return [...requests.values()]
    .filter(({ count }) => count > 0)
    .map(({ count, want: { askId: id, priority, size, expression } }) =>
      Ask.create({ id, count, priority, resource: size, labelExpression: expression }),
    );
}

function usesOf({ scheduler }: State, { allocations, requests, master }: Tenant): PartitionUse[] {
  const uses = new Map<string, PartitionUse & Record<'used' | 'reserved' | 'pending' | 'master', Resource>>();
  const useIn = (partition: string) => {
    let use = uses.get(partition);
    if (use) return use;
    use = {
      partition,
      used: resource(),
      reserved: resource(),
      pending: resource(),
      master: resource(),
      reservedContainers: 0,
    };
    uses.set(partition, use);
    return use;
  };
  for (const { node, size, isMaster } of allocations) {
    const use = useIn(node.partition.label);
    addTo(use.used, size);
    if (isMaster) addTo(use.master, size);
  }
  for (const request of requests.values()) {
    const { demands, want, count } = request;
    for (const { reservedNode, partition } of demands) {
      if (!reservedNode) continue;
      const use = useIn(partition.label);
      addTo(use.reserved, want.size);
      use.reservedContainers++;
    }
    const home = demands.find(({ partition }) => isPendingIn(scheduler.rules, request, partition))?.partition.label;
    if (count > 0) addTo(useIn(home ?? master.label).pending, want.size, count);
  }
  return [...uses.values()];
}

function labelChoices(state: State, { record, submission }: Application): LabelChoice[] {
  const queue = state.scheduler.queues.get(record.queue)?.config;
  const ofTasks = queue
    ? submission.plannedAsks.map((ask) => ({
        ...labelOf(ask, submission, queue),
        isAppMaster: false,
        priority: ask.priority,
      }))
    : [];
  return [
    { isAppMaster: true, expression: record.masterLabelExpression, source: record.masterLabelSource },
    ...ofTasks,
  ];
}

export function reasonsOf(state: State, application: Application, scans = new Scans()): Reason[] {
  const reasons = new Map(
    causesOf(state, application, scans)
      .map(explain)
      .map((reason) => [
        `${reason.code} ${reason.facts.label} ${reason.facts.node} ${reason.facts.path ?? reason.facts.type}`,
        reason,
      ]),
  );
  return [...reasons.values()].slice(0, MOST_REASONS);
}

function causesOf(state: State, application: Application, scans: Scans): Cause[] {
  const { tenant, live } = application;
  if (!tenant || isFinished(application)) return [];
  const silent = new Set([...live].filter(({ node }) => !node.connected).map(({ report }) => report.node));
  const { nodeExpiryMs } = state.settings;
  const silences: Cause[] = silent.size > 0 ? [{ code: 'NODES_SILENT', nodes: [...silent], nodeExpiryMs }] : [];
  const { state: progress, node } = currentAttempt(application);
  if (progress === 'RUNNING' && !application.isMasterConnected && !silent.has(node)) {
    silences.push({
      code: 'MASTER_SILENT',
      node,
      address: state.address,
      masterExpiryMs: state.settings.masterExpiryMs,
    });
  }
  if (!silent.has(node)) silences.push(...pollingSilence(state, application));
  // Heddle's own AppMaster registers within moments.
  if (progress === 'LAUNCHED' && !application.submission.job)
    silences.push({ code: 'MASTER_UNREGISTERED', node, masterExpiryMs: state.settings.masterExpiryMs });
  if (progress === 'SCHEDULED' && application.submission.keepContainers && awaitsHistory(state, application))
    return [{ code: 'AWAITING_HISTORY', nodes: [...state.awaited].map(({ description }) => description.name) }];
  if (tenant.outstanding === 0) return silences;
  if (isRecovering(state)) return [recoveryWait(state)];
  if (state.scheduler.nodes.size === 0) return [{ code: 'NO_NODES', address: state.address }];
  const waits = diagnose(state.scheduler, tenant, scans);
  return [...waits, ...nodeTroubles(state, tenant, waits, scans), ...silences];
}

/** What is wrong with the nodes that it would otherwise have had. */
function nodeTroubles(state: State, tenant: Tenant, waits: readonly Cause[], scans: Scans): Cause[] {
  const labels = new Set(
    waits.flatMap((wait) => (LACKS_NODES.includes(wait.code) && 'label' in wait ? [wait.label] : [])),
  );
  const needsDisks = [...tenant.requests.values()].some(({ want }) => want.mindsDisks);
  const names = scans.once(['names', ...labels], () =>
    [...labels].flatMap((label) => [...state.scheduler.partition(label ?? '').nodes.keys()]),
  );
  const troublesAt = (name: string) => {
    const node = state.nodes.get(name) as ClusterNode;
    return [...troublesOf(node), ...(needsDisks || node.state === 'UNHEALTHY' ? diskTroublesOf(node) : [])];
  };
  const troubles = scans.once(['troubles', needsDisks, ...labels], () => names.flatMap(troublesAt));
  const nodes = tenant.blacklist.size > 0 ? names.filter((name) => tenant.blacklist.has(name)) : [];
  return [
    ...troubles.slice(0, MOST_TROUBLES),
    ...(nodes.length > 0 ? [{ code: 'KEEPS_OFF_NODES', nodes } as const] : []),
  ];
}

function diskTroublesOf({ description: { name: node, localDirectories, logDirectories } }: ClusterNode): Cause[] {
  return [...localDirectories, ...logDirectories].flatMap(({ path, type, problem }): Cause[] =>
    problem ? [{ code: 'DIRECTORY_OUT_OF_SERVICE', node, path, type, detail: problem.message, key: problem.key }] : [],
  );
}

/** What keeps containers off a node that is there. */
function troublesOf({ description, state, aside, blames }: ClusterNode): Cause[] {
  const { name: node, healthReport: report, drains } = description;
  const isUnhealthy = state === 'UNHEALTHY' || (state === 'DECOMMISSIONING' && report !== '');
  const causes: Cause[] = isUnhealthy ? [{ code: 'NODE_UNHEALTHY', node, report, drains }] : [];
  if (state === 'DECOMMISSIONING') causes.push({ code: 'NODE_DECOMMISSIONING', node });
  if (aside)
    causes.push({ code: 'NODE_SET_ASIDE', node, applications: [...blames.keys()], isProbing: aside.isProbing });
  return causes;
}

export function listedApplications(state: State, { states, types, tags, ids }: ListApplicationsRequest): Application[] {
  const lower = (words: string[]) => new Set(words.map((word) => word.toLowerCase()));
  const overlap = (wanted: Set<string>, given: string[]) =>
    wanted.size === 0 || given.some((word) => wanted.has(word.toLowerCase()));
  const wanted = { states: lower(states), types: lower(types), tags: lower(tags), ids: lower(ids) };
  return [...state.applications.values()].filter(
    ({ record, submission }) =>
      overlap(wanted.states, [record.state]) &&
      overlap(wanted.types, [submission.type]) &&
      overlap(wanted.tags, submission.tags) &&
      overlap(wanted.ids, [record.id]),
  );
}

export function nodeReport(state: State, node: ClusterNode): NodeReport {
  const { description } = node;
  const used = usedOn(node);
  const { name, resource: total = NOTHING } = description;
  const causes = [...troublesOf(node), ...diskTroublesOf(node)];
  if (isInService(node) && !node.connected)
    causes.push({ code: 'NODES_SILENT', nodes: [name], nodeExpiryMs: state.settings.nodeExpiryMs });
  if (used.vcores > total.vcores)
    causes.push({ code: 'CORES_OVERSUBSCRIBED', node: name, used: used.vcores, total: total.vcores });
  return {
    description: { ...description, attributes: attributesOf(description) },
    state: node.state,
    partition: partitionOf(state, description),
    used,
    containers: node.containers.size,
    utilization: node.utilization,
    lastHeardMs: node.heardMs,
    blamedBy: [...node.blames.keys()],
    setAside: node.aside !== undefined,
    reasons: [...nodeWarnings(state, node), ...causes.map(explain)],
  };
}

export function clusterReport(state: State): ClusterReport {
  const labels = [...state.labels].map(([name, exclusive]) => ({ name, exclusive }));
  const { clusterId: id, epoch, hadoopAddress } = state;
  return { id, epoch, recovering: isRecovering(state), labels, hadoopAddress };
}
