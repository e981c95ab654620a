// Hadoop's planner. It balances totals, a damped step at a time, and never asks whether the room it frees will fit anything.
import { minus, type Resource } from '../../../../lib/resources.ts';
import { usedBy, userLimits } from '../limits.ts';
import type { Account, Allocation, Partition, Rules } from '../model.ts';
import { accountOf } from '../partitions.ts';
import { compareVictims, countsIn, stayingIn } from './victims.ts';

/** One queue in one partition, in megabytes; under the dominant calculator, those that its dominant share comes to. */
interface Standing {
  account: Account;
  children: Standing[];
  guarantee: number;
  ceiling: number;
  used: number;
  pending: number;
  /** What it holds above its guarantee and cannot be made to give up. */
  protectedExcess: number;
  ideal: number;
  excess: number;
  /** Leaves only. */
  allocations: Allocation[];
}

const total = (amounts: number[]) => amounts.reduce((sum, amount) => sum + amount, 0);

export function planProportional(rules: Rules, partitions: readonly Partition[]): Allocation[] {
  const { roundBudget, deadZone, damping } = rules.config.preemption;
  const wholeBudget = Math.floor(total(partitions.map((partition) => partition.total.memoryMb)) * roundBudget);
  const [defaultPartition] = partitions;
  const victims: Allocation[] = [];
  let budget = wholeBudget;
  for (const partition of partitions) {
    const sizeOf = (amount: Resource) =>
      Math.round(rules.calculator.share(amount, partition.total) * partition.total.memoryMb);
    const root = standingOf(rules, partition, partition.root, stayingIn(partition), sizeOf);
    root.ideal = root.guarantee;
    for (const leaf of balance(root, wholeBudget)) {
      if (leaf.account.queue.config.preemptionDisabled || leaf.used <= leaf.guarantee * (1 + deadZone)) continue;
      let target = Math.ceil(leaf.excess * damping);
      // Hadoop measures the AppMasters that it spares against the default partition, whichever one it is working on.
      const home = accountOf(defaultPartition ?? partition, leaf.account.queue);
      let mastersOver =
        total(leaf.allocations.filter(({ isMaster }) => isMaster).map(({ size }) => sizeOf(size))) -
        home.guarantee.memoryMb * home.masterFraction;
      for (const victim of leaf.allocations.sort(compareVictims)) {
        const size = sizeOf(victim.size);
        if (target <= 0 || (victim.isMaster && mastersOver <= 0)) break;
        if (size > budget) continue;
        victims.push(victim);
        target -= size;
        budget -= size;
        if (victim.isMaster) mastersOver -= size;
      }
    }
  }
  return victims;
}

function standingOf(
  rules: Rules,
  partition: Partition,
  account: Account,
  staying: readonly Allocation[],
  sizeOf: (amount: Resource) => number,
): Standing {
  const children = account.children.map((child) => standingOf(rules, partition, child, staying, sizeOf));
  const allocations = children.length > 0 ? [] : staying.filter(({ tenant }) => tenant.queue === account.queue);
  const sumOf = (field: 'used' | 'pending' | 'protectedExcess') => total(children.map((child) => child[field]));
  const guarantee = sizeOf(account.guarantee);
  const used = sumOf('used') + total(allocations.map(({ size }) => sizeOf(size)));
  const over = Math.max(used - guarantee, 0);
  const mayLose = total(children.map((child) => Math.max(child.used - child.guarantee, 0) - child.protectedExcess));
  return {
    account,
    children,
    guarantee,
    ceiling: sizeOf(account.ceiling),
    used,
    pending: children.length > 0 ? sumOf('pending') : pendingOf(rules, partition, account, sizeOf),
    protectedExcess:
      children.length > 0 ? Math.max(over - mayLose, 0) : account.queue.config.preemptionDisabled ? over : 0,
    ideal: 0,
    excess: 0,
    allocations,
  };
}

/** What its users wait for, each only as far as the user limit allows. */
function pendingOf(rules: Rules, partition: Partition, account: Account, sizeOf: (amount: Resource) => number): number {
  const byUser = new Map<string, number>();
  for (const { user, requests } of account.queue.tenants) {
    for (const request of requests.values()) {
      if (countsIn(rules, request, partition))
        byUser.set(user, (byUser.get(user) ?? 0) + sizeOf(request.want.size) * request.count);
    }
  }
  const limitOf = userLimits(rules, partition, account);
  return total(
    Array.from(byUser, ([user, asked]) =>
      Math.min(asked, Math.max(sizeOf(minus(limitOf(user), usedBy(account, user))), 0)),
    ),
  );
}

/** Divides the parent's ideal amount among its children, all the way down, and returns the leaves. */
function balance(parent: Standing, budget: number): Standing[] {
  const { children } = parent;
  if (children.length === 0) return [parent];
  for (const child of children) child.ideal = Math.min(child.used, child.guarantee) + child.protectedExcess;
  const spare = parent.ideal - total(children.map(({ ideal }) => ideal));
  const leftOver = handOut(
    children.filter(({ guarantee }) => guarantee > 0),
    spare,
  );
  handOut(
    children.filter(({ guarantee }) => guarantee === 0),
    leftOver,
  );

  const excessOf = ({ used, ideal, pending, guarantee }: Standing) =>
    Math.max(used - Math.max(ideal, Math.min(used + pending, guarantee)), 0);
  const scale = Math.min(budget / total(children.map(excessOf)), 1);
  for (const child of children) child.excess = Math.floor(excessOf(child) * scale) || 0;
  return children.flatMap((child) => balance(child, budget));
}

/** Offers slices, in proportion to the guarantees, to whichever queues are furthest behind. Returns what nobody took. */
function handOut(queues: readonly Standing[], given: number): number {
  const weightOf = ({ guarantee }: Standing) => guarantee || 1;
  const appetiteOf = ({ ceiling, used, pending, guarantee, children, ideal }: Standing) =>
    Math.min(ceiling || used, used + pending, children.length > 0 ? ceiling || used : Math.max(guarantee, used)) -
    ideal;
  let spare = given;
  for (let needy = queues.filter((queue) => appetiteOf(queue) > 0); needy.length > 0 && spare > 0; ) {
    const levelOf = (queue: Standing) => queue.ideal / weightOf(queue);
    const lowest = Math.min(...needy.map(levelOf));
    const slice = spare / total(needy.map(weightOf));
    for (const queue of needy.filter((each) => levelOf(each) === lowest)) {
      const taken = Math.min(Math.ceil(slice * weightOf(queue)), appetiteOf(queue), spare);
      queue.ideal += taken;
      spare -= taken;
    }
    needy = needy.filter((queue) => appetiteOf(queue) > 0);
  }
  return spare;
}
