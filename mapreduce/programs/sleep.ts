import { setTimeout as delay } from 'node:timers/promises';
import type { SleepProgram } from '../../lib/protocol/messages.ts';
import { MapOutput } from '../sort/map-output.ts';
import type { Task } from '../task.ts';
import type { Program } from './program.ts';

/** The longest that one timer can wait. */
const MOST_DELAY_MS = 2 ** 31 - 1;

/** Tasks that only take time. Their map outputs are empty, but are really fetched. */
export function sleep(task: Task, { mapMs, reduceMs, recordMs }: SleepProgram): Program {
  const { reporter } = task;
  const stepMs = Math.min(Math.max(recordMs, 1), MOST_DELAY_MS);

  /** As in Hadoop, only the end of a record is a sign of life. */
  async function sleepFor(totalMs: number, counter: 'mapInputRecords' | 'reduceInputRecords'): Promise<void> {
    const startMs = performance.now();
    for (let sleptMs = 0; sleptMs < totalMs; sleptMs += stepMs) {
      reporter.setStatus(`Sleeping... (${totalMs - sleptMs}) ms left`);
      reporter.advance(sleptMs / totalMs);
      await delay(Math.max(startMs + Math.min(sleptMs + stepMs, totalMs) - performance.now(), 0));
      reporter.counts[counter]++;
    }
    reporter.setStatus('');
  }

  return {
    async map() {
      await sleepFor(mapMs, 'mapInputRecords');
      if (task.job.reduceCount > 0) new MapOutput(task, 0).close();
    },
    async reduce(shuffle) {
      await shuffle();
      await sleepFor(reduceMs, 'reduceInputRecords');
    },
  };
}
