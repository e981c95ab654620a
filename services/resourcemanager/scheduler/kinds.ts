// Asks that wait are mostly alike, so what is found for one stands for the rest of its kind.
import { formatResource } from '../../../lib/resources.ts';
import type { Demand, Kind, Node } from './model.ts';

export function kindOf(demand: Demand): Kind {
  if (demand.kind) return demand.kind;
  const { tenant, want } = demand.request;
  const alike = tenant.blacklist.size === 0 && want.avoided.size === 0 && !want.needs.some(({ isOwn }) => isOwn);
  const traits = alike ? [demand.borrowing, want.expression, want.needs.map(({ name }) => name)] : [];
  demand.kind = { name: JSON.stringify([formatResource(want.size), ...traits]), alike };
  return demand.kind;
}

/** Whether a demand accepts the node. Demands that are alike mostly come in runs, and a run is judged once. */
export function testOf(node: Node): (demand: Demand) => boolean {
  let lastKind: string | undefined;
  let answer = false;
  return (demand) => {
    const { name, alike } = kindOf(demand);
    if (!alike || name !== lastKind) answer = demand.accepts(node);
    lastKind = name;
    return answer;
  };
}
