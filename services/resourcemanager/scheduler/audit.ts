// Works every figure out again from the containers and asks, and names what disagrees.
import {
  addTo,
  formatResource,
  minus,
  NOTHING,
  type Resource,
  resource,
  sameResource,
} from '../../../lib/resources.ts';
import { type Holding, isCounted, reservationOf } from './books.ts';
import { isEmpty, laneOf, lineOf } from './line.ts';
import type { Account, Node, Partition, Rules, Tenant } from './model.ts';
import type { Scheduler } from './scheduler.ts';
import type { SortedList } from './sorted-list.ts';

function sum(sizes: Iterable<Resource>): Resource {
  const total = resource();
  for (const size of sizes) addTo(total, size);
  return total;
}

function claimsOn(node: Node): Holding[] {
  return [...node.allocations, ...(node.reservation ? [reservationOf(node.reservation, node)] : [])];
}

function* differs(subject: string, booked: Resource, actual: Resource): Iterable<string> {
  const isPlain = booked.memoryMb === actual.memoryMb && booked.vcores === actual.vcores;
  if (isPlain && (Object.keys({ ...booked.named, ...actual.named }).length === 0 || sameResource(booked, actual)))
    return;
  yield `${subject} is booked as ${formatResource(booked)}, but is ${formatResource(actual)}`;
}

const isSorted = <T>({ items, compare }: SortedList<T>) =>
  items.every((item, place) => place === 0 || compare(items[place - 1] as T, item) <= 0);

export function* auditScheduler(scheduler: Scheduler): Iterable<string> {
  for (const partition of scheduler.partitions.values()) yield* auditPartition(scheduler.rules, partition);
  for (const tenant of scheduler.tenants) yield* auditTenant(tenant);
  for (const { config, tenants, askingUsers } of scheduler.queues.values()) {
    const asking = new Set([...tenants].filter(({ isAsking }) => isAsking).map(({ user }) => user));
    if (asking.size !== askingUsers.size)
      yield `${config.path} counts ${askingUsers.size} asking users, but has ${asking.size}`;
  }
}

function* auditPartition(rules: Rules, partition: Partition): Iterable<string> {
  const nodes = [...partition.nodes.values()];
  yield* differs(`the total of partition "${partition.label}"`, partition.total, sum(nodes.map(({ total }) => total)));
  for (const node of nodes) {
    yield* differs(
      `what is free on ${node.name}`,
      node.free,
      minus(node.total, sum(claimsOn(node).map(({ size }) => size))),
    );
    const masters = [...node.allocations].filter(({ isMaster }) => isMaster);
    yield* differs(`the AppMasters on ${node.name}`, node.masters, sum(masters.map(({ size }) => size)));
    if (node.reservation && (node.reservation.reservedNode !== node || !partition.reserving.has(node.reservation)))
      yield `${node.name} is reserved for an ask that does not know it`;
    if (!partition.lends && [...node.allocations].some(({ borrowed }) => borrowed))
      yield `${node.name} is lent, but its partition does not lend`;
    if (node.open !== node.indexSlot >= 0)
      yield `${node.name} is ${node.open ? 'missing from' : 'closed but in'} the index`;
  }
  const allocations = nodes.flatMap((node) => [...node.allocations]);
  for (const [name, flag] of [
    ['leaving', 'isLeaving'],
    ['borrowed', 'borrowed'],
  ] as const) {
    const flagged = allocations.filter((allocation) => allocation[flag]);
    if (flagged.length !== partition[name].size || !flagged.every((allocation) => partition[name].has(allocation)))
      yield `partition "${partition.label}" is wrong about which containers are ${name}`;
  }
  const claims = nodes.flatMap(claimsOn);
  yield* differs(`the use of partition "${partition.label}"`, partition.root.used, sum(claims.map(({ size }) => size)));
  const counted = claims.filter(({ borrowed }) => isCounted(rules, borrowed));
  for (const account of partition.accounts.values()) yield* auditAccount(partition, account, counted);
}

function* auditAccount({ label }: Partition, account: Account, claims: readonly Holding[]): Iterable<string> {
  const { queue, children, users } = account;
  const subject = `${queue.config.path} in partition "${label}"`;
  const own = claims.filter(({ tenant }) => tenant.queue === queue);
  const below = sum([...own.map(({ size }) => size), ...children.map(({ used }) => used)]);
  if (account.parent) yield* differs(`the use of ${subject}`, account.used, below);
  for (const user of new Set([...users.keys(), ...own.map(({ tenant }) => tenant.user)])) {
    const held = sum(own.filter(({ tenant }) => tenant.user === user).map(({ size }) => size));
    yield* differs(`the use by ${user} of ${subject}`, users.get(user)?.used ?? NOTHING, held);
  }
  const admitted = [...queue.tenants].filter(({ state, master }) => state === 'active' && master.label === label);
  yield* differs(
    `the AppMasters of ${subject}`,
    account.admittedMasters,
    sum([...admitted.map(({ master }) => master.size), ...children.map((child) => child.admittedMasters)]),
  );
  const masters = own.filter((claim) => claim.isMaster && 'containerId' in claim).map(({ size }) => size);
  yield* differs(
    `the running AppMasters of ${subject}`,
    account.runningMasters,
    sum([...masters, ...children.map((child) => child.runningMasters)]),
  );
  for (const borrowing of [false, true]) {
    const line = lineOf(account, borrowing);
    const waiting = children.filter((child) => !isEmpty(lineOf(child, borrowing)));
    if (waiting.length !== line.children.items.length) yield `the line of ${subject} lists the wrong children`;
    const inOrder = isSorted(line.children) && line.lanes.every(({ demands }) => isSorted(demands));
    if (!inOrder) yield `the line of ${subject} is out of order`;
  }
}

function* auditTenant(tenant: Tenant): Iterable<string> {
  yield* differs(`the use by ${tenant.id}`, tenant.used, sum([...tenant.allocations].map(({ size }) => size)));
  const requests = [...tenant.requests.values()];
  if (tenant.outstanding !== requests.reduce((count, request) => count + request.count, 0))
    yield `${tenant.id} miscounts its asks`;
  if (tenant.state !== 'inactive' && tenant.isAsking !== tenant.outstanding > 0)
    yield `${tenant.id} is wrongly counted among those that ask`;
  for (const { demands, want } of requests) {
    if (demands.length > 0 !== (tenant.state === 'active'))
      yield `ask ${want.askId} of ${tenant.id} is ${tenant.state} with ${demands.length} demands`;
    for (const demand of demands) {
      const isInLine = laneOf(demand)?.demands.items.includes(demand) ?? false;
      if (isInLine === (demand.parkedIn?.has(demand) ?? false))
        yield `ask ${want.askId} of ${tenant.id} must be either in line or parked`;
    }
  }
}
