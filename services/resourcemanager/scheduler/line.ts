// A demand is either in line, where a pass will find it, or parked until an event that could cure it.
import { kindOf } from './kinds.ts';
import type { Account, Demand, Lane, Line, Partition, Tenant } from './model.ts';
import { compareAccounts, compareBorrowers, compareDemands, fairWeightOf } from './ordering.ts';
import { removeFrom, SortedList } from './sorted-list.ts';

export function newLine(borrowing: boolean): Line {
  return { children: new SortedList(borrowing ? compareBorrowers : compareAccounts), lanes: [] };
}

export const lineOf = (account: Account, borrowing: boolean): Line => (borrowing ? account.borrowing : account.own);

export const isEmpty = (line: Line): boolean => line.lanes.length === 0 && line.children.items.length === 0;

export function laneOf({ account, borrowing, request }: Demand): Lane | undefined {
  return lineOf(account, borrowing).lanes.find(({ user }) => user === request.tenant.user);
}

export function enqueue(demand: Demand): void {
  const { borrowing } = demand;
  demand.parkedIn?.delete(demand);
  demand.parkedIn = undefined;
  demand.partition.dirty = true;
  const line = lineOf(demand.account, borrowing);
  demand.account.stall = undefined;
  let wasEmpty = isEmpty(line);
  const lane = laneOf(demand);
  if (lane) lane.demands.add(demand);
  else line.lanes.push({ user: demand.request.tenant.user, demands: new SortedList(compareDemands, [demand]) });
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
  demand.account.stall = undefined;
  const lane = laneOf(demand);
  if (lane?.demands.delete(demand) && lane.demands.items.length === 0)
    removeFrom(lineOf(demand.account, borrowing).lanes, lane);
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
  const { name } = kindOf(demand);
  const group = lackingSpace.get(name) ?? new Set();
  lackingSpace.set(name, group);
  park(demand, group);
}

export function wakeAll({ lackingSpace, unmatched }: Partition): void {
  for (const place of [unmatched, ...lackingSpace.values()]) for (const demand of place) enqueue(demand);
  lackingSpace.clear();
}

/** Gives an account its new loads, and its new place among its siblings. */
export function reload(account: Account, load: number, borrowingLoad: number): void {
  account.load = load;
  account.borrowingLoad = borrowingLoad;
  account.stall = undefined;
  account.parent?.own.children.move(account);
  account.parent?.borrowing.children.move(account);
}

/** Under fair ordering, an application's place follows what it holds. */
export function reweigh(tenant: Tenant): void {
  if (tenant.queue.config.ordering !== 'fair') return;
  const inLine = [...tenant.requests.values()].flatMap(({ demands }) => demands.filter((demand) => !demand.parkedIn));
  for (const demand of inLine) laneOf(demand)?.demands.delete(demand);
  tenant.fairWeight = fairWeightOf(tenant);
  for (const demand of inLine) {
    laneOf(demand)?.demands.add(demand);
    demand.account.stall = undefined;
  }
}
