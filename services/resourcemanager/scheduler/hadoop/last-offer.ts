// Hadoop admits applications by figures that a queue noted when it was last offered a node, however long ago.
import { NOTHING, plus } from '../../../../lib/resources.ts';
import type { Cluster } from '../admission.ts';
import { isSpent, roomOf, roundDown, smaller } from '../limits.ts';
import type { Account, Partition, Queue, Want } from '../model.ts';
import { accountOf } from '../partitions.ts';
import { hasScrap } from '../placement.ts';

export const hasActive = ({ tenants }: Queue, user: string): boolean =>
  [...tenants].some((tenant) => tenant.user === user && tenant.state === 'active');

/** The node may be in any partition, though the limit is then applied to the default one. */
export function noteOffer(cluster: Cluster, partition: Partition, { queue, parent, used }: Account): void {
  const { rules } = cluster;
  if (!rules.policy.admitsByLastOffer) return;
  const { ceiling } = accountOf(cluster.partition(''), queue);
  const left = plus(parent ? roomOf(rules, parent) : NOTHING, used);
  const waiting = new Set(queue.inactive.items.map(({ user }) => user));
  queue.lastOffer = {
    limit: smaller(rules, partition, roundDown(rules, ceiling), roundDown(rules, left)),
    waitingUsers: [...waiting].filter((user) => !hasActive(queue, user)).length,
  };
}

/** Once nothing more can be placed, the nodes that have room go on being offered to each queue that could use them. */
export function noteIdleOffers(cluster: Cluster, partition: Partition): void {
  const { rules } = cluster;
  if (!hasScrap(rules, partition)) return;
  const isHere = ({ targets }: Want) =>
    targets.some(({ label }) => label === partition.label || (label === '' && partition.lends));
  for (const [queue, account] of partition.accounts) {
    if (queue.activeCount === 0 || isSpent(rules, partition, account, roomOf(rules, account))) continue;
    const asks = [...queue.tenants].some(({ requests }) => [...requests.values()].some(({ want }) => isHere(want)));
    if (asks) noteOffer(cluster, partition, account);
  }
}
