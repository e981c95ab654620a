import type { Want } from '../../scheduler/model.ts';
import { fitsBesideMasters } from '../../scheduler/placement.ts';
import { sitesOf } from '../../scheduler/requests.ts';
import type { State } from '../state.ts';

/**
 * The nodes on which waiting would get the ask a container, whatever it avoids. One that is only out of
 * touch counts, so that a NodeManager's restart does not send work to a node that is known to be bad.
 */
export function usableNodes({ scheduler, nodes }: State, want: Want): string[] {
  const names = sitesOf(scheduler, want).flatMap(({ partition, suits }) =>
    [...partition.nodes.values()]
      .filter((node) => suits?.(node) !== false && fitsBesideMasters(scheduler.rules, want.size, node))
      .map(({ name }) => name),
  );
  return [...new Set(names)].sort().filter((name) => {
    const node = nodes.get(name);
    return node?.state === 'RUNNING' && !node.aside;
  });
}
