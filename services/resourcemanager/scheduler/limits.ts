// The arithmetic of user limits, AppMaster limits and headroom, for one leaf in one partition.
import {
  addTo,
  combine,
  mapResource,
  minus,
  NOTHING,
  plus,
  type Resource,
  resource,
  sameResource,
} from '../../../lib/resources.ts';
import type { Account, Partition, Rules, UserAccount } from './model.ts';

// Absorbs the error of binary fractions, so that a tenth of 20480 is 2048 and not a hair more or less.
const EPSILON = 1e-6;
const floor = (amount: number) => Math.floor(amount + EPSILON);
const ceil = (amount: number) => Math.ceil(amount - EPSILON);

export function roundUp({ config }: Rules, amount: Resource): Resource {
  return combine(amount, config.minimumAllocation, (value, step) => ceil(value / (step || 1)) * (step || 1));
}

export function roundDown({ config }: Rules, amount: Resource): Resource {
  return combine(amount, config.minimumAllocation, (value, step) => floor(value / (step || 1)) * (step || 1));
}

function times({ policy }: Rules, amount: Resource, factor: number): Resource {
  const exact = policy.floatShares ? Math.fround(factor) : factor;
  return mapResource(amount, (value) => floor(value * exact));
}

/** A fraction of a core counts as a core. A fraction of a megabyte counts only under the dominant calculator. */
function timesRoundedUp(rules: Rules, amount: Resource, factor: number): Resource {
  const round = rules.policy.floatShares ? Math.fround : (value: number) => value;
  const whole = rules.config.calculator === 'memory' ? Math.round : round;
  return roundUp(
    rules,
    mapResource(amount, (value) => whole(value * round(factor))),
  );
}

const larger = (rules: Rules, partition: Partition, a: Resource, b: Resource) =>
  rules.calculator.compare(a, b, partition.total) >= 0 ? a : b;

export const smaller = (rules: Rules, partition: Partition, a: Resource, b: Resource) =>
  rules.calculator.compare(a, b, partition.total) <= 0 ? a : b;

export const usedBy = (account: Account, user: string): Resource => account.users.get(user)?.used ?? NOTHING;

const weightOf = (account: Account, user: string) => account.queue.config.userWeights.get(user) ?? 1;

/** A guarantee too small for one container still counts as one. */
export const userBasis = (rules: Rules, partition: Partition, account: Account): Resource =>
  larger(rules, partition, account.guarantee, rules.config.minimumAllocation);

export function userCapOf(rules: Rules, account: Account): Resource {
  const factor = account.queue.config.userLimitFactor;
  if (factor === -1 || sameResource(account.guarantee, NOTHING)) return roundDown(rules, account.ceiling);
  return roundUp(rules, times(rules, account.basis, factor));
}

/** One user's part of what the queue holds now, when users compete. It grows with the queue. */
function contendedShare(rules: Rules, partition: Partition, account: Account): Resource {
  const step = rules.config.minimumAllocation;
  const { askingUsers, config } = account.queue;
  let consumedShare = 0;
  for (const { used } of account.users.values()) consumedShare += rules.calculator.share(used, partition.total);
  const consumed = roundUp(
    rules,
    mapResource(partition.total, (amount) => amount * consumedShare),
  );
  const { basis } = account;
  const current = rules.calculator.compare(consumed, basis, partition.total) < 0 ? basis : plus(consumed, step);

  const asked = resource(step.memoryMb, step.vcores);
  let weights = 0;
  for (const user of askingUsers.keys()) {
    addTo(asked, usedBy(account, user));
    weights += weightOf(account, user);
  }
  const equalShare = mapResource(asked, (amount) => ceil(amount / (weights || 1)));
  const leastShare = mapResource(times(rules, current, config.minimumUserLimitPercent), (amount) => ceil(amount / 100));
  return roundUp(rules, larger(rules, partition, equalShare, leastShare));
}

/** The limit of each user, as things stand. */
export function userLimits(rules: Rules, partition: Partition, account: Account, borrowing = false) {
  const cap = borrowing ? partition.total : account.userCap;
  const base = smaller(rules, partition, contendedShare(rules, partition, account), cap);
  return (user: string): Resource => roundDown(rules, times(rules, roundUp(rules, base), weightOf(account, user)));
}

/** A limit as large as the partition is none: the nodes say what fits, and a reservation may charge more than is there. */
export function binds({ calculator, policy }: Rules, { total }: Partition, limit: Resource): boolean {
  return policy.savesRoomAnywhere || !calculator.fitsLimit(total, limit);
}

/** Hadoop grants at the limit too. Otherwise the dominant share must be below it, however small the lesser ones are. */
export function isUnderLimit(rules: Rules, partition: Partition, used: Resource, limit: Resource): boolean {
  const { calculator, policy } = rules;
  const { total } = partition;
  if (policy.grantsAtUserLimit) return calculator.compare(used, limit, partition.yardstick) <= 0;
  return (
    used.memoryMb === 0 ||
    !binds(rules, partition, limit) ||
    calculator.share(used, total) < calculator.share(limit, total)
  );
}

export type UserVerdict = 'under' | 'one-task' | 'at-limit';

/** Judges users of one account. The size of their next container plays no part, as in Hadoop. */
export function userJudge(rules: Rules, partition: Partition, account: Account, borrowing = false) {
  const { minimumUserLimitPercent, userWeights } = account.queue.config;
  // When users do not share, the contended share is always ahead of what any one holds, so only the cap binds.
  const isShared = minimumUserLimitPercent < 100 || userWeights.size > 0;
  const limitOf = isShared ? userLimits(rules, partition, account, borrowing) : undefined;
  return (
    user: string,
    entry: Pick<UserAccount, 'used' | 'tasks'> | undefined = account.users.get(user),
  ): UserVerdict => {
    const limit = limitOf?.(user) ?? (borrowing ? partition.total : account.userCap);
    if (!entry || isUnderLimit(rules, partition, entry.used, limit)) return 'under';
    if (rules.policy.grantsAtUserLimit) return 'at-limit';
    return entry.tasks === 0 ? 'one-task' : 'at-limit';
  };
}

/** What the ceilings of the queue and all its ancestors leave. */
export function roomOf(rules: Rules, account: Account): Resource {
  return rules.calculator.room(
    account.parent ? roomOf(rules, account.parent) : account.ceiling,
    account.ceiling,
    account.used,
  );
}

/** Hadoop goes on while any room is left, even if it is too little for a container. */
export function isSpent(
  { calculator, config, policy }: Rules,
  { yardstick }: Partition,
  { used }: Account,
  room: Resource,
): boolean {
  if (policy.savesRoomAnywhere) return calculator.compare(used, plus(used, room), yardstick) >= 0;
  return !calculator.fitsLimit(config.minimumAllocation, room);
}

/** What they would leave if every task ended. */
export function roomBesideMasters(rules: Rules, account: Account): Resource {
  const outer = account.parent ? roomBesideMasters(rules, account.parent) : account.ceiling;
  return rules.calculator.room(outer, account.ceiling, account.runningMasters);
}

export function headroomOf(rules: Rules, partition: Partition, account: Account, user: string): Resource {
  const ofUser = minus(userLimits(rules, partition, account)(user), usedBy(account, user));
  const room = rules.calculator.room(roomOf(rules, account), ofUser, NOTHING);
  return mapResource(roundDown(rules, room), (amount) => Math.max(amount, 0));
}

/** What the AppMaster fraction is a fraction of. In the default partition, idle capacity counts too. */
export function masterBasis(rules: Rules, partition: Partition, account: Account): Resource {
  if (partition.label !== '') return account.guarantee;
  const { guarantee, queue, used } = account;
  const limit = queue.lastOffer?.limit ?? plus(roomOf(rules, account), used);
  return rules.calculator.fitsLimit(guarantee, limit) ? limit : guarantee;
}

export function queueMasterLimit(rules: Rules, partition: Partition, account: Account): Resource {
  return timesRoundedUp(rules, masterBasis(rules, partition, account), account.masterFraction);
}

/** How much of `guarantee × fraction` one user's AppMasters may hold. */
export function userMasterFactor(account: Account, user: string, competingUsers: number): number {
  const { minimumUserLimitPercent, userLimitFactor } = account.queue.config;
  if (userLimitFactor === -1) return 1;
  const share = Math.max(minimumUserLimitPercent / 100, 1 / Math.max(1, competingUsers));
  return Math.min(1, share * weightOf(account, user)) * userLimitFactor;
}

export function userMasterLimit(rules: Rules, account: Account, user: string, competingUsers: number): Resource {
  const factor = account.masterFraction * userMasterFactor(account, user, competingUsers);
  return timesRoundedUp(rules, account.guarantee, factor);
}
