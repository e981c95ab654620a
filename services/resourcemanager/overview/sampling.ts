import type { Cancel } from '../../../lib/clock.ts';
import { systemClock } from '../../../lib/system/clock.ts';
import { queueReports } from '../core/reports/queues.ts';
import type { Runtime } from '../runtime.ts';
import type { QueueRecorder } from './queue-history.ts';

const SAMPLE_MS = 2000;
/** Of the ResourceManager's time. Sampling goes on with nobody watching, so on a large cluster it slows down. */
const SAMPLING_SHARE = 0.005;

/** Samples the queues until the function returned is called. */
export function keepSampling(runtime: Runtime, recorder: QueueRecorder): Cancel {
  const sample = () => {
    const startMs = performance.now();
    if (!runtime.stall) recorder.record(runtime.run(queueReports), systemClock.now());
    cancel = systemClock.after(Math.max(SAMPLE_MS, (performance.now() - startMs) / SAMPLING_SHARE), sample);
  };
  let cancel = systemClock.after(SAMPLE_MS, sample);
  return () => cancel();
}
