// Whether an application may start its AppMaster. The limits keep AppMasters from crowding out their own tasks.
import { queueKey } from '../../../lib/reasons/requests.ts';
import { copyOf, mapResource, minus, NOTHING, plus, type Resource } from '../../../lib/resources.ts';
import { queueMasterLimit, userMasterLimit } from './limits.ts';
import type { Node, NodeTest, Partition, Queue, Request, Rules, Tenant, Want } from './model.ts';
import { accountOf, chainOf } from './partitions.ts';

/** A task may run in another partition than its AppMaster, so admission looks at them all. */
export interface Cluster {
  rules: Rules;
  nodes: ReadonlyMap<string, Node>;
  partition(label: string): Partition;
}

export type Bar =
  | { kind: 'parallel'; holder: string; key: string; limit: number; running: number }
  | { kind: 'queue-masters' | 'user-masters'; used: Resource; limit: Resource }
  | { kind: 'crowding'; task: Resource; label: string };

export function parallelBar({ config }: Rules, tenant: Tenant, activeOfUser: number): Bar | undefined {
  for (let queue: Queue | undefined = tenant.queue; queue; queue = queue.parent) {
    const [running, { path, maxParallelApplications: limit }] = [queue.activeCount, queue.config];
    if (running >= limit)
      return { kind: 'parallel', holder: path, key: queueKey(path, 'max-parallel-apps'), limit, running };
  }
  const limit = config.maxParallelApplications.byUser.get(tenant.user) ?? config.maxParallelApplications.usual;
  if (activeOfUser < limit) return undefined;
  const key = `yarn.scheduler.capacity.user.${tenant.user}.max-parallel-apps`;
  return { kind: 'parallel', holder: tenant.user, key, limit, running: activeOfUser };
}

/** Users with open asks, and those whose applications all wait for admission. */
export function competingUsers({ askingUsers, inactive, config, lastOffer }: Queue): number {
  if (config.minimumUserLimitPercent >= 100) return 1;
  if (lastOffer) return askingUsers.size + lastOffer.waitingUsers;
  return new Set([...askingUsers.keys(), ...inactive.items.map(({ user }) => user)]).size;
}

/** Hadoop works out one user limit for each partition in a sweep, with the weight of the first user to need it. */
export type SweepLimits = Map<Partition, Resource>;

export function masterBar(
  cluster: Cluster,
  partition: Partition,
  tenant: Tenant,
  users: number,
  sweep?: SweepLimits,
): Bar | undefined {
  const { rules } = cluster;
  const account = accountOf(partition, tenant.queue);
  const used = account.admittedMasters;
  // However low the limits are, each queue runs one application in each partition.
  const isFirst = used.memoryMb === 0;
  const fits = (held: Resource, limit: Resource) =>
    isFirst || rules.calculator.fitsLimit(plus(held, tenant.master.size), limit);

  const limit = queueMasterLimit(rules, partition, account);
  if (!fits(used, limit)) return { kind: 'queue-masters', used: copyOf(used), limit };
  const ofUser = account.users.get(tenant.user)?.admittedMasters ?? NOTHING;
  const userLimit = sweep?.get(partition) ?? userMasterLimit(rules, account, tenant.user, users);
  sweep?.set(partition, userLimit);
  if (!fits(ofUser, userLimit)) return { kind: 'user-masters', used: copyOf(ofUser), limit: userLimit };
  return crowdingBar(cluster, partition, tenant);
}

/** An AppMaster whose expression spans partitions was admitted in one. Any other judges it afresh. */
export function visitingBar(cluster: Cluster, partition: Partition, { tenant, want }: Request): Bar | undefined {
  if (!want.isMaster || tenant.master.label === partition.label) return undefined;
  return masterBar(cluster, partition, tenant, competingUsers(tenant.queue));
}

type Task = Pick<Want, 'size' | 'targets'>;

/** The built-in queue has no limit to keep room for tasks that were not announced, so one is assumed. */
function tasksOf({ config, policy }: Rules, { label }: Partition, { plannedTasks, queue }: Tenant): readonly Task[] {
  if (!queue.config.hasEveryPartition) return policy.admitsBlindly ? [] : plannedTasks;
  return plannedTasks.length > 0
    ? plannedTasks
    : [{ size: config.minimumAllocation, targets: [{ label, accepts: undefined }] }];
}

/**
 * An application is admitted only if its task fits somewhere beside every AppMaster admitted so far.
 * The newest can then always finish, and after it the one before, so AppMasters do not deadlock each other.
 */
function crowdingBar(cluster: Cluster, home: Partition, tenant: Tenant): Bar | undefined {
  const fittingTarget = ({ size, targets }: Task, isAlone: boolean) =>
    targets.find(({ label, accepts }) => {
      const own = label === home.label ? tenant.master.size : NOTHING;
      return fitsAmongMasters(cluster.rules, cluster.partition(label), tenant.queue, { size, accepts, own, isAlone });
    });
  for (const task of tasksOf(cluster.rules, home, tenant)) {
    // A task that would not fit even alone has another problem, which waiting here would hide.
    const crowded = fittingTarget(task, false) ? undefined : fittingTarget(task, true);
    if (crowded) return { kind: 'crowding', task: task.size, label: crowded.label };
  }
  return undefined;
}

interface Fitting {
  size: Resource;
  accepts: NodeTest | undefined;
  /** The application's own AppMaster, if it would be in this partition. */
  own: Resource;
  /** Leave the other applications' AppMasters out. */
  isAlone: boolean;
}

function fitsAmongMasters(
  { calculator, config }: Rules,
  partition: Partition,
  queue: Queue,
  { size, accepts, own, isAlone }: Fitting,
): boolean {
  const isUnderCeilings = chainOf(accountOf(partition, queue)).every((account) =>
    calculator.fitsLimit(plus(plus(size, own), isAlone ? NOTHING : account.admittedMasters), account.ceiling),
  );
  if (!isUnderCeilings) return false;
  const { admittedMasters, runningMasters } = partition.root;
  const unplaced = isAlone ? NOTHING : mapResource(minus(admittedMasters, runningMasters), (n) => Math.max(n, 0));
  // Wherever the unplaced AppMasters land, a node is left if one holds them all too, or if there are more nodes than they.
  let nodesNeeded = (own === NOTHING ? 1 : 2) + unplaced.memoryMb / config.minimumAllocation.memoryMb;
  const withThem = plus(plus(size, own), unplaced);
  for (const node of partition.nodes.values()) {
    const room = isAlone ? node.total : minus(node.total, node.masters);
    if (accepts?.(node) === false || !calculator.fitsNode(size, room)) continue;
    if (calculator.fitsNode(withThem, room) || --nodesNeeded <= 0) return true;
  }
  return false;
}
