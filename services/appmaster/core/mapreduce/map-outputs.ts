// Which finished maps have lost their output, and must run again.
import type { Inheritance } from '../../../../client/master/master-client.ts';
import { parseTaskAttemptId } from '../../../../lib/ids.ts';
import { ExitStatus } from '../../../../lib/protocol/exit-status.ts';
import type { NodeState } from '../../../../lib/protocol/messages.ts';
import { type Cause, explain } from '../../../../lib/reasons/reasons.ts';
import type { Fate, Stage } from '../stage.ts';
import type { Attempt } from '../task.ts';
import type { Ledger } from './ledger.ts';

const UNUSABLE: readonly NodeState[] = ['UNHEALTHY', 'LOST', 'DECOMMISSIONED', 'SHUTDOWN'];

export class MapOutputs {
  /** They wait here while no reducer needs them. */
  private readonly gone = new Map<Attempt, Cause>();

  constructor(
    private readonly maps: Stage,
    private readonly ledger: Ledger,
  ) {}

  onNode(node: string, state: NodeState): void {
    if (state === 'RUNNING')
      for (const [attempt, { code }] of this.gone)
        if (attempt.node === node && code === 'MAP_NODE_UNUSABLE') this.gone.delete(attempt);
    if (!UNUSABLE.includes(state)) return;
    for (const { attempt } of this.ledger.results.values())
      if (attempt.node === node && attempt.task.state === 'succeeded')
        this.gone.set(attempt, { code: 'MAP_NODE_UNUSABLE', node, state });
  }

  /** A reducer lists an output only after it has tried for a while, so one report is enough. */
  onUnfetchable(attemptIds: readonly string[], reducer: Attempt): void {
    for (const id of attemptIds) {
      const task = this.maps.tasks[parseTaskAttemptId(id)?.task ?? -1];
      const attempt = task?.state === 'succeeded' ? this.ledger.results.get(task)?.attempt : undefined;
      if (attempt?.id === id && !this.gone.has(attempt))
        this.gone.set(attempt, { code: 'TOO_MANY_FETCH_FAILURES', reducer: reducer.id, node: reducer.node });
    }
  }

  rerun(): void {
    for (const [attempt, cause] of this.gone)
      this.maps.undo(attempt, cause.code === 'MAP_NODE_UNUSABLE' ? 'killed' : 'failed', explain(cause).message);
    this.gone.clear();
  }
}

/** The maps' successes that earlier AppMasters took back. Old events are dropped, but a later attempt shows it too. */
export function undoneMaps({ containers, events }: Inheritance): Map<string, Fate> {
  const attempts = containers.flatMap(({ tag, exitStatus }) => {
    const parts = parseTaskAttemptId(tag);
    return parts?.type === 'm' ? [{ tag, exitStatus, task: parts.task, number: parts.attempt }] : [];
  });
  const latest = new Map<number, number>();
  for (const { task, number } of attempts) latest.set(task, Math.max(latest.get(task) ?? 0, number));
  const undone = new Map<string, Fate>();
  for (const { tag, task, number } of attempts) if (number !== latest.get(task)) undone.set(tag, 'killed');
  for (const { kind, taskAttemptId, exitStatus } of events) {
    if (exitStatus !== ExitStatus.SUCCESS) continue;
    if (kind === 'ATTEMPT_KILLED') undone.set(taskAttemptId, 'killed');
    if (kind === 'ATTEMPT_FAILED') undone.set(taskAttemptId, 'failed');
  }
  return undone;
}
