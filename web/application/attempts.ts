// A job's containers as the attempts that people think of.
import type { ContainerBrief } from '../../lib/dashboard/api.ts';
import { parseTaskAttemptId } from '../../lib/ids.ts';
import { ExitStatus, hasFailed } from '../../lib/protocol/exit-status.ts';
import type { Tone } from '../parts/marks.tsx';

export const OUTCOME_TONES = {
  Running: 'busy',
  Succeeded: 'good',
  Failed: 'bad',
  Stopped: 'quiet',
} as const satisfies Record<string, Tone>;

export type Outcome = keyof typeof OUTCOME_TONES;

export function outcomeOf(container: ContainerBrief): Outcome {
  if (container.state !== 'COMPLETE') return 'Running';
  if (container.exitStatus === ExitStatus.SUCCESS) return 'Succeeded';
  return hasFailed(container) ? 'Failed' : 'Stopped';
}

export function attemptName({ id, tag, isAppMaster }: ContainerBrief, applicationType: string): string {
  if (isAppMaster) return 'AppMaster';
  const parts = parseTaskAttemptId(tag);
  if (!parts) return tag || `Container ${Number(id.slice(id.lastIndexOf('_') + 1))}`;
  const kind = parts.type === 'r' ? 'Reduce' : applicationType === 'MAPREDUCE' ? 'Map' : 'Task';
  return `${kind} ${parts.task}${parts.attempt > 0 ? `, attempt ${parts.attempt + 1}` : ''}`;
}

export const startOf = ({ startedMs, grantedMs, finishedMs }: ContainerBrief): number =>
  startedMs || grantedMs || finishedMs;

/** Spreads one node's attempts over as few lanes as keep them apart. Past `mostLanes`, they overlap. */
export function inLanes(attempts: readonly ContainerBrief[], mostLanes: number): ContainerBrief[][] {
  const lanes: { attempts: ContainerBrief[]; freeMs: number }[] = [];
  for (const [index, attempt] of attempts.toSorted((a, b) => startOf(a) - startOf(b)).entries()) {
    const startMs = startOf(attempt);
    let lane = lanes.find(({ freeMs }) => freeMs <= startMs);
    if (!lane && lanes.length === mostLanes) lane = lanes[index % mostLanes];
    if (!lane) {
      lane = { attempts: [], freeMs: 0 };
      lanes.push(lane);
    }
    lane.attempts.push(attempt);
    lane.freeMs = Math.max(lane.freeMs, attempt.finishedMs || Number.POSITIVE_INFINITY);
  }
  return lanes.map((lane) => lane.attempts);
}
