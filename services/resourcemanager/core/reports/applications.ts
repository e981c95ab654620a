// What clients are told of applications.
import {
  type ApplicationReport,
  Ask,
  JobProgress,
  type LabelChoice,
  type ListApplicationsRequest,
  type PartitionUse,
} from '../../../../lib/protocol/messages.ts';
import { addTo, copyOf, NOTHING, type Resource, resource } from '../../../../lib/resources.ts';
import type { Tenant } from '../../scheduler/model.ts';
import { labelOf } from '../applications/label-choice.ts';
import { addUsage } from '../containers/containers.ts';
import { type Application, currentAttempt, isFinished, type State } from '../state.ts';
import { isPendingIn } from './queues.ts';
import { reasonsOf } from './waits.ts';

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
