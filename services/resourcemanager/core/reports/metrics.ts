// The ResourceManager's metrics. No label names an application, a user, a container or a node.
import {
  activeGauge,
  counter,
  directorySamples,
  gauge,
  histogram,
  resourceSamples,
  sample,
} from '../../../../lib/metrics/metric.ts';
import { type Metric, NodeState } from '../../../../lib/protocol/messages.ts';
import { ShareMeters } from '../meters.ts';
import { currentAttempt, isInService, type State } from '../state.ts';
import { queueReports } from './queues.ts';

const UNUSED = new ShareMeters();

export function metricsOf(state: State): Metric[] {
  return [activeGauge(true), ...queueMetrics(state), ...nodeMetrics(state), ...listingMetrics(state)];
}

function queueMetrics(state: State): Metric[] {
  const leaves = queueReports(state).queues.filter(({ leaf }) => leaf);
  const longestWaits = longestWaitsMs(state);
  // Leaves only, so that a sum over queues counts nothing twice.
  const rows = leaves.flatMap(({ path: queue, shares, accessibleLabels }) =>
    shares.flatMap((share) => {
      const { partition } = share;
      const meters = state.meters.shares.get(queue)?.get(partition);
      const isOpen = partition === '' || accessibleLabels.includes('*') || accessibleLabels.includes(partition);
      const isUsed = meters || share.used?.memoryMb || share.pending?.memoryMb;
      return isOpen || isUsed ? [{ labels: { queue, partition }, share, meters: meters ?? UNUSED }] : [];
    }),
  );
  const amounts = (field: 'guarantee' | 'ceiling' | 'used' | 'borrowed' | 'reserved' | 'pending') =>
    rows.flatMap(({ share, labels }) => resourceSamples(share[field], labels));
  const samples = (field: 'masterWait' | 'taskWait' | 'endings') =>
    rows.flatMap(({ meters, labels }) => meters[field].samples(labels));
  const counts = (field: 'allocated' | 'preempted') => rows.map(({ meters, labels }) => sample(meters[field], labels));
  return [
    gauge('queue_guaranteed', "The queue's guarantee.", amounts('guarantee')),
    gauge('queue_maximum', 'The most that the queue may hold.', amounts('ceiling')),
    gauge('queue_used', 'What the queue holds, with what is borrowed and reserved.', amounts('used')),
    gauge('queue_borrowed', 'What it has borrowed in a non-exclusive partition.', amounts('borrowed')),
    gauge('queue_reserved', 'What is being saved up for it.', amounts('reserved')),
    gauge('queue_pending', 'What it has asked for and not been granted.', amounts('pending')),
    gauge(
      'queue_applications',
      'Unfinished applications: admitted, or held back by a limit.',
      leaves.flatMap(({ path: queue, activeApplications, waitingApplications }) => [
        sample(activeApplications, { queue, state: 'active' }),
        sample(waitingApplications, { queue, state: 'waiting' }),
      ]),
    ),
    gauge(
      'queue_longest_wait_seconds',
      'The longest present wait for an AppMaster container.',
      rows.map(({ labels }) => sample((longestWaits.get(labels.queue)?.get(labels.partition) ?? 0) / 1000, labels)),
    ),
    histogram('queue_wait_seconds', "From an attempt's start to its AppMaster's grant.", samples('masterWait')),
    histogram('allocation_latency_seconds', "From an AppMaster's ask to each grant.", samples('taskWait')),
    counter('containers_allocated_total', 'Containers granted, AppMasters among them.', counts('allocated')),
    counter('containers_ended_total', 'Containers that have ended.', samples('endings')),
    counter('preemptions_total', 'Containers that the scheduler ordered killed.', counts('preempted')),
  ];
}

function longestWaitsMs({ unfinished, now }: State): Map<string, Map<string, number>> {
  const waits = new Map<string, Map<string, number>>();
  const nowMs = now();
  for (const application of unfinished) {
    const { state, startedMs } = currentAttempt(application);
    if (state !== 'SCHEDULED' || !application.tenant) continue;
    const { queue, master } = application.tenant;
    const partitions = waits.get(queue.config.path) ?? new Map<string, number>();
    partitions.set(master.label, Math.max(partitions.get(master.label) ?? 0, nowMs - startedMs));
    waits.set(queue.config.path, partitions);
  }
  return waits;
}

function nodeMetrics({ nodes, scheduler, labels, containers }: State): Metric[] {
  const partitions = ['', ...labels.keys()].map(scheduler.partition);
  const states = [...nodes.values()].map(({ state }) => state);
  const serving = [...nodes.values()].filter(isInService).map(({ description }) => description);
  return [
    gauge(
      'partition_capacity',
      "What the partition's nodes offer.",
      partitions.flatMap(({ label, total }) => resourceSamples(total, { partition: label })),
    ),
    gauge(
      'nodes',
      'Nodes by state.',
      Object.values(NodeState).map((state) => sample(states.filter((found) => found === state).length, { state })),
    ),
    gauge('containers', 'Containers that are granted or running.', [sample(containers.size)]),
    gauge('directories', 'The directories of the nodes in service.', directorySamples(serving)),
  ];
}

function listingMetrics({ meters, unfinished, suspects }: State): Metric[] {
  const listed = [...unfinished].reduce((count, { tenant }) => count + (tenant?.blacklist.size ?? 0), 0);
  const aside = [...suspects].filter((node) => node.aside).length;
  return [
    gauge('blacklist_listings', "Entries on running applications' blacklists.", [sample(listed)]),
    counter('blacklist_listings_total', 'Times that an application listed a node.', [sample(meters.listings)]),
    gauge('nodes_set_aside', 'Nodes that are set aside for every job.', [sample(aside)]),
    counter('nodes_set_aside_total', 'Times that a node was set aside.', [sample(meters.settingsAside)]),
  ];
}
