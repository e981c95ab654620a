// One look at the cluster, for `top`.
import type { HeddleClient } from '../../client/client.ts';
import type { ApplicationReport, ApplicationState, QueueReport, QueueShare } from '../../lib/protocol/messages.ts';
import { queueNamed } from '../../lib/queues/reported.ts';
import { NOTHING } from '../../lib/resources.ts';

export interface Filters {
  queues?: string[];
  users?: string[];
  types?: string[];
}

export type Snapshot = Awaited<ReturnType<typeof takeSnapshot>>;

const isWithin = (path: string, ancestor: string) => path === ancestor || path.startsWith(`${ancestor}.`);
const sum = <T>(items: readonly T[], amount: (item: T) => number) => items.reduce((all, one) => all + amount(one), 0);

export const reservedBy = ({ uses }: ApplicationReport) => ({
  containers: sum(uses, ({ reservedContainers }) => reservedContainers),
  memoryMb: sum(uses, ({ reserved = NOTHING }) => reserved.memoryMb),
  vcores: sum(uses, ({ reserved = NOTHING }) => reserved.vcores),
});

/** The totals are of the chosen queues, in all partitions. Users and types narrow only the rows. */
export async function takeSnapshot(client: HeddleClient, { queues: names = [], users = [], types = [] }: Filters) {
  const [summary, { queues: allQueues }, { applications: active }] = await Promise.all([
    client.overview.getSummary(),
    client.cluster.listQueues(),
    client.applications.listApplications({ states: ['SUBMITTED', 'ACCEPTED', 'RUNNING'] }),
  ]);
  const named = [...new Set((names.length > 0 ? names : ['root']).map((name) => queueNamed(allQueues, name)))];
  const queues = named.filter((queue) => !named.some((other) => other !== queue && isWithin(queue.path, other.path)));
  const inQueues = active.filter(({ queue }) => queues.some(({ path }) => isWithin(queue, path)));
  const count = async (state: ApplicationState) => {
    const search = ({ path }: QueueReport) =>
      client.overview.searchApplications({ queue: path, states: [state], limit: 1 });
    return sum(await Promise.all(queues.map(search)), ({ matches }) => matches);
  };
  const [completed, killed, failed] = await Promise.all([count('FINISHED'), count('KILLED'), count('FAILED')]);
  const running = inQueues.filter(({ state }) => state === 'RUNNING').length;
  const amounts = (kind: 'memoryMb' | 'vcores') => {
    const shares = queues.flatMap((queue) => queue.shares);
    const total = (field: 'used' | 'pending' | 'reserved') => sum(shares, (share) => (share[field] ?? NOTHING)[kind]);
    const roomOf = ({ ceiling = NOTHING, used = NOTHING }: QueueShare) => Math.max(0, ceiling[kind] - used[kind]);
    const available = sum(summary.partitions, ({ name, total = NOTHING, used = NOTHING }) => {
      const here = shares.filter(({ partition }) => partition === name);
      return Math.max(0, Math.min(total[kind] - used[kind], sum(here, roomOf)));
    });
    return { available, allocated: total('used'), pending: total('pending'), reserved: total('reserved') };
  };
  const nodesIn = (state: string) => summary.nodes[state] ?? 0;
  const wantedTypes = types.map((type) => type.toUpperCase());
  return {
    timeMs: Date.now(),
    startedMs: summary.cluster?.id ?? 0,
    queues: queues.map(({ path }) => path),
    activeUsers: new Set(inQueues.map(({ user }) => user)).size,
    nodes: {
      total: sum(Object.values(summary.nodes), Number),
      active: nodesIn('RUNNING') + nodesIn('DECOMMISSIONING'),
      unhealthy: nodesIn('UNHEALTHY'),
      decommissioned: nodesIn('DECOMMISSIONED'),
      lost: nodesIn('LOST'),
      rebooted: nodesIn('REBOOTED'),
    },
    applicationCounts: {
      running,
      submitted: inQueues.length + completed + killed + failed,
      pending: inQueues.length - running,
      completed,
      killed,
      failed,
    },
    memoryMb: amounts('memoryMb'),
    vcores: amounts('vcores'),
    containers: {
      allocated: sum(inQueues, ({ liveContainers }) => liveContainers),
      pending: sum(inQueues, ({ pendingContainers }) => pendingContainers),
      reserved: sum(inQueues, (one) => reservedBy(one).containers),
    },
    applications: inQueues.filter(
      ({ user, type }) =>
        (users.length === 0 || users.includes(user)) &&
        (types.length === 0 || wantedTypes.includes(type.toUpperCase())),
    ),
  };
}
