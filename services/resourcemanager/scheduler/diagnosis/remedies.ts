// The key that binds, and the value that would admit what waits.
import { queueKey } from '../../../../lib/reasons/requests.ts';
import type { Remedy } from '../../../../lib/reasons/waits.ts';
import { addTo, amountOf, amountsOf, copyOf, MEMORY, NOTHING, plus, type Resource } from '../../../../lib/resources.ts';
import { isUnderLimit, masterBasis, usedBy, userBasis, userLimits, userMasterFactor } from '../limits.ts';
import type { Account, Partition, Request, Rules, Tenant } from '../model.ts';

const upToHundredths = (value: number) => Math.ceil(value * 100 - 1e-9) / 100;

function withWholeRequest(used: Resource, { want, count }: Request): Resource {
  const total = copyOf(used);
  addTo(total, want.size, count);
  return total;
}

/** One fraction sets both the queue's limit and each user's, so the value must satisfy both. */
export function masterRemedy(
  rules: Rules,
  partition: Partition,
  account: Account,
  tenant: Tenant,
  users: number,
): Remedy {
  const { share } = rules.calculator;
  const { path } = account.queue.config;
  if (account.guarantee.memoryMb === 0) return { key: queueKey(path, 'capacity', partition.label), value: undefined };
  const { size } = tenant.master;
  const ofUser = account.users.get(tenant.user)?.admittedMasters ?? NOTHING;
  const forQueue = share(plus(account.admittedMasters, size), masterBasis(rules, partition, account));
  const forUser = share(plus(ofUser, size), account.guarantee) / userMasterFactor(account, tenant.user, users);
  const fraction = upToHundredths(Math.max(forQueue, forUser));
  if (fraction > 1) return { key: queueKey(path, 'capacity', partition.label), value: undefined };
  return { key: queueKey(path, 'maximum-am-resource-percent', partition.label), value: String(fraction) };
}

export function userLimitFacts(
  rules: Rules,
  partition: Partition,
  account: Account,
  request: Request,
): Remedy & { limit: Resource } {
  const { calculator } = rules;
  const { path } = account.queue.config;
  const { user } = request.tenant;
  const used = usedBy(account, user);
  const limit = userLimits(rules, partition, account)(user);
  if (isUnderLimit(rules, partition, used, account.userCap)) {
    const isLight = (account.queue.config.userWeights.get(user) ?? 1) < 1;
    return isLight
      ? { limit, key: queueKey(path, `user-settings.${user}.weight`), value: '1' }
      : { limit, key: queueKey(path, 'minimum-user-limit-percent'), value: '100' };
  }
  const basis = userBasis(rules, partition, account);
  const wanted = Math.min(calculator.share(withWholeRequest(used, request), partition.total), 1);
  const factor = wanted / calculator.share(basis, partition.total);
  return { limit, key: queueKey(path, 'user-limit-factor'), value: String(upToHundredths(factor)) };
}

/** A maximum is a percentage of the parent's, so the one to raise is the nearest that is below 100. */
export function ceilingRemedy(partition: Partition, account: Account, request: Request, type: string): Remedy {
  const ofParent = amountOf(account.parent?.ceiling ?? partition.total, type);
  if (account.parent && amountOf(account.ceiling, type) >= ofParent)
    return ceilingRemedy(partition, account.parent, request, type);
  const key = queueKey(account.queue.config.path, 'maximum-capacity', partition.label);
  const needed = withWholeRequest(account.used, request);
  const written = account.queue.config.partitions.get(partition.label)?.maximumResource;
  if (written) {
    const amounts = amountsOf(written).map(
      ([name, amount]) => `${name === MEMORY ? 'memory' : name}=${Math.max(amount, amountOf(needed, name))}`,
    );
    return { key, value: `[${amounts}]` };
  }
  return { key, value: String(Math.min(Math.ceil((100 * amountOf(needed, type)) / ofParent), 100)) };
}
