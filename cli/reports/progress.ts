import type { JobProgress } from '../../lib/protocol/messages.ts';
import { counted } from '../../lib/reasons/wording.ts';

/** Empty until the AppMaster has counted its tasks. */
export function describeProgress(progress: JobProgress | undefined): string {
  if (!progress?.total) return '';
  const { succeeded, total, running, failed } = progress;
  const others = [running > 0 ? `, ${running} running` : '', failed > 0 ? `, ${failed} failed` : ''];
  return `${succeeded} of ${counted(total, 'task')} succeeded${others.join('')}`;
}

/** Of a MapReduce job. Only a phase that is over reads 100%. */
export function describePhases(progress: JobProgress | undefined): string {
  const percent = (fraction = 0) => (fraction < 1 ? Math.min(99, Math.round(fraction * 100)) : 100);
  return `map ${percent(progress?.mapFraction)}% reduce ${percent(progress?.reduceFraction)}%`;
}
