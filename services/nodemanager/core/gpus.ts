import type { Grant, NodeDescription } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { NOTHING, namedAmount } from '../../../lib/resources.ts';
import type { ContainerRecord } from './records.ts';

export const GPU = 'gpu';

/** The lowest indices that no running container has. Undefined on a node without GPUs. */
export function gpusFor(grant: Grant, node: NodeDescription, running: Iterable<ContainerRecord>): number[] | undefined {
  const wanted = namedAmount(grant.resource ?? NOTHING, GPU);
  const total = namedAmount(node.resource ?? NOTHING, GPU);
  if (wanted === 0) return total > 0 ? [] : undefined;
  const taken = new Set([...running].flatMap(({ gpus }) => gpus));
  const free: number[] = [];
  for (let index = 0; index < total && free.length < wanted; index++) if (!taken.has(index)) free.push(index);
  if (free.length === wanted) return free;
  throw new HeddleError({ code: 'GPUS_BUSY', node: node.name, wanted, free: free.length });
}
