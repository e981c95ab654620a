// How many nodes an ask could use, however full they are. An AppMaster needs this to keep a usable node unlisted.
import type { AskReach } from '../../../lib/protocol/messages.ts';
import type { Tenant, Want } from './model.ts';
import { notShunned, sitesOf } from './requests.ts';
import type { Scheduler } from './scheduler.ts';

// Counting visits every node, so a count stands until the nodes or the blacklist change.
const counts = new WeakMap<Want, { version: number; blacklist: unknown; reach: AskReach }>();

export function reachOf(scheduler: Scheduler, tenant: Tenant, want: Want): AskReach {
  const known = counts.get(want);
  if (known?.version === scheduler.version && known.blacklist === tenant.blacklist) return known.reach;
  const reach = { matchingNodes: 0, usableNodes: 0 };
  const isWelcome = notShunned(tenant, want);
  for (const { partition, suits } of sitesOf(scheduler, want)) {
    for (const node of partition.nodes.values()) {
      if (!node.open || !scheduler.rules.calculator.fitsNode(want.size, node.total) || suits?.(node) === false)
        continue;
      reach.matchingNodes++;
      if (isWelcome?.(node) !== false) reach.usableNodes++;
    }
  }
  counts.set(want, { version: scheduler.version, blacklist: tenant.blacklist, reach });
  return reach;
}
