// A demand is either in line, where a pass will find it, or parked until an event that could cure it.
import { formatResource } from '../../../lib/resources.ts';
import type { Account, Demand, Line, Partition, Tenant } from './model.ts';
import { compareAccounts, compareBorrowers, compareDemands, fairWeightOf } from './ordering.ts';
import { SortedList } from './sorted-list.ts';

export function newLine(borrowing: boolean): Line {
  return { children: new SortedList(borrowing ? compareBorrowers : compareAccounts), lanes: new Map() };
}

export const lineOf = (account: Account, borrowing: boolean): Line => (borrowing ? account.borrowing : account.own);

export const isEmpty = (line: Line): boolean => line.lanes.size === 0 && line.children.items.length === 0;

export function enqueue(demand: Demand): void {
  const { borrowing } = demand;
  demand.parkedIn?.delete(demand);
  demand.parkedIn = undefined;
  demand.partition.dirty = true;
  const line = lineOf(demand.account, borrowing);
  let wasEmpty = isEmpty(line);
  const { user } = demand.request.tenant;
  const lane = line.lanes.get(user) ?? new SortedList(compareDemands);
  line.lanes.set(user, lane);
  lane.add(demand);
  for (let account = demand.account; wasEmpty && account.parent; account = account.parent) {
    const above = lineOf(account.parent, borrowing);
    wasEmpty = isEmpty(above);
    above.children.add(account);
  }
}

/** Takes it out of its line, or out of wherever it is parked. */
export function dequeue(demand: Demand): void {
  if (demand.parkedIn) {
    demand.parkedIn.delete(demand);
    demand.parkedIn = undefined;
    return;
  }
  const { borrowing } = demand;
  const { lanes } = lineOf(demand.account, borrowing);
  const { user } = demand.request.tenant;
  const lane = lanes.get(user);
  if (lane?.delete(demand) && lane.items.length === 0) lanes.delete(user);
  for (let account = demand.account; account.parent && isEmpty(lineOf(account, borrowing)); account = account.parent) {
    lineOf(account.parent, borrowing).children.delete(account);
  }
}

export function park(demand: Demand, place: Set<Demand>): void {
  dequeue(demand);
  demand.parkedIn = place;
  place.add(demand);
}

export function parkForSpace(demand: Demand): void {
  const { lackingSpace } = demand.partition;
  const size = formatResource(demand.request.want.size);
  const group = lackingSpace.get(size) ?? new Set();
  lackingSpace.set(size, group);
  park(demand, group);
}

export function wakeAll({ lackingSpace, unmatched }: Partition): void {
  for (const place of [unmatched, ...lackingSpace.values()]) for (const demand of place) enqueue(demand);
  lackingSpace.clear();
}

/** Gives an account its new loads, and its new place among its siblings. */
export function reload(account: Account, load: number, borrowingLoad: number): void {
  const { parent } = account;
  const owns = parent && !isEmpty(account.own) && parent.own.children.delete(account);
  const borrows = parent && !isEmpty(account.borrowing) && parent.borrowing.children.delete(account);
  account.load = load;
  account.borrowingLoad = borrowingLoad;
  if (owns) parent.own.children.add(account);
  if (borrows) parent.borrowing.children.add(account);
}

/** Under fair ordering, an application's place follows what it holds. */
export function reweigh(tenant: Tenant): void {
  if (tenant.queue.config.ordering !== 'fair') return;
  const inLine = [...tenant.requests.values()].flatMap(({ demands }) => demands.filter((demand) => !demand.parkedIn));
  const laneOf = (demand: Demand) => lineOf(demand.account, demand.borrowing).lanes.get(tenant.user);
  for (const demand of inLine) laneOf(demand)?.delete(demand);
  tenant.fairWeight = fairWeightOf(tenant);
  for (const demand of inLine) laneOf(demand)?.add(demand);
}
