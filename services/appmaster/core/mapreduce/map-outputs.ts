// Which finished maps have lost their output, and must run again.
import type { Inheritance } from '../../../../client/master/master-client.ts';
import { parseTaskAttemptId } from '../../../../lib/ids.ts';
import { ExitStatus } from '../../../../lib/protocol/exit-status.ts';
import type { NodeState } from '../../../../lib/protocol/messages.ts';
import { type Cause, explain } from '../../../../lib/reasons/reasons.ts';
import type { Fate, Stage } from '../stage.ts';
import type { Attempt, Task } from '../task.ts';
import type { Ledger } from './ledger.ts';

const UNUSABLE: readonly NodeState[] = ['UNHEALTHY', 'LOST', 'DECOMMISSIONED', 'SHUTDOWN'];
// For one reducer. Of a map's usual four attempts, this leaves it one more once the reducer has moved.
const MOST_RERUNS_ON_ONE_NODE = 2;

export class MapOutputs {
  /** They wait here while no reducer needs them. */
  private readonly gone = new Map<Attempt, Cause>();
  /** The reducer that last had each map run again, and where the outputs were that it reported. */
  private readonly complaints = new Map<Task, { reducer: Attempt; nodes: string[] }>();
  /** Their outputs are gone and cannot be made again, which matters only once a reducer reports one. */
  private readonly pardoned = new Set<Task>();

  constructor(
    private readonly maps: Stage,
    private readonly ledger: Ledger,
  ) {}

  onNode(node: string, state: NodeState): void {
    if (state === 'RUNNING')
      for (const [attempt, { code }] of this.gone)
        if (attempt.node === node && code === 'MAP_NODE_UNUSABLE') this.gone.delete(attempt);
    if (!UNUSABLE.includes(state)) return;
    for (const attempt of this.ledger.results.values())
      if (attempt.node === node && attempt.task.state === 'succeeded' && !this.pardoned.has(attempt.task))
        this.gone.set(attempt, { code: 'MAP_NODE_UNUSABLE', node, state });
  }

  /**
   * A reducer lists an output only after it has tried for a while, so one report is enough. But if running the map
   * again does not help it, the reducer is the likelier fault. Returns why it must fail, if so.
   */
  onUnfetchable(attemptIds: readonly string[], reducer: Attempt): Cause | undefined {
    const reports = attemptIds.flatMap((id) => {
      const attempt = this.standing(id);
      if (!attempt) return [];
      const earlier = this.complaints.get(attempt.task);
      return { attempt, nodes: [...(earlier?.reducer === reducer ? earlier.nodes : []), attempt.node] };
    });
    for (const { attempt, nodes } of reports) {
      const sources = [...new Set(nodes)];
      if (sources.length > 1 || nodes.length > MOST_RERUNS_ON_ONE_NODE)
        return { code: 'REDUCER_CANNOT_FETCH', map: attempt.task.index, node: reducer.node, sources };
    }
    for (const { attempt, nodes } of reports) {
      this.complaints.set(attempt.task, { reducer, nodes });
      this.gone.set(attempt, { code: 'TOO_MANY_FETCH_FAILURES', reducer: reducer.id, node: reducer.node });
    }
    return undefined;
  }

  /** For a map that failed for good on running again. Unless a reducer has missed its output, all may have fetched it. */
  pardon(map: Task): boolean {
    if (this.complaints.has(map)) return false;
    this.pardoned.add(map);
    return true;
  }

  rerun(): void {
    for (const [attempt, cause] of this.gone)
      this.maps.undo(attempt, cause.code === 'MAP_NODE_UNUSABLE' ? 'killed' : 'failed', explain(cause).message);
    this.gone.clear();
  }

  /** The attempt, if its output is the one that stands for its map. */
  private standing(attemptId: string): Attempt | undefined {
    const task = this.maps.tasks[parseTaskAttemptId(attemptId)?.task ?? -1];
    const attempt = task?.state === 'succeeded' ? this.ledger.results.get(task) : undefined;
    return attempt?.id === attemptId && !this.gone.has(attempt) ? attempt : undefined;
  }
}

/** The maps' successes that earlier AppMasters took back. Old events are dropped, but a later attempt shows it too. */
export function undoneMaps({ containers, events }: Inheritance): Map<string, Fate> {
  const undone = new Map<string, Fate>();
  const latest = new Map<number, string>();
  const numberOf = (tag: string) => parseTaskAttemptId(tag)?.attempt ?? 0;
  for (const { tag } of containers) {
    const parts = parseTaskAttemptId(tag);
    if (parts?.type !== 'm') continue;
    const rival = latest.get(parts.task);
    const isLatest = rival === undefined || numberOf(rival) <= parts.attempt;
    if (isLatest) latest.set(parts.task, tag);
    if (rival !== undefined && rival !== tag) undone.set(isLatest ? rival : tag, 'killed');
  }
  for (const { kind, taskAttemptId, exitStatus } of events) {
    if (exitStatus !== ExitStatus.SUCCESS) continue;
    if (kind === 'ATTEMPT_KILLED') undone.set(taskAttemptId, 'killed');
    if (kind === 'ATTEMPT_FAILED') undone.set(taskAttemptId, 'failed');
  }
  return undone;
}
