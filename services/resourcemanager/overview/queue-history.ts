// The queues' shares over the last day, in bounded memory.
import type { QueueHistory, QueueList, QueueShare, ShareSeries } from '../../../lib/protocol/messages.ts';

const MINUTE_MS = 60_000;
/** Up to each age, one sample is kept for each step of time. */
const TIERS = [
  { ageMs: 5 * MINUTE_MS, stepMs: 1 },
  { ageMs: 60 * MINUTE_MS, stepMs: MINUTE_MS },
  { ageMs: 24 * 60 * MINUTE_MS, stepMs: 20 * MINUTE_MS },
];
/** Of one queue in one partition at one time. With very many queues, the history is shorter. */
const MOST_READINGS = 50_000;
const MEASURES = ['guarantee', 'ceiling', 'used', 'borrowed', 'pending'] as const;

interface Sample {
  timeMs: number;
  /** By `keyOf`: the measures of memory, then those of vcores. */
  readings: Map<string, number[]>;
}

const keyOf = (queue: string, partition: string) => `${partition} ${queue}`;

const readingOf = (share: QueueShare): number[] =>
  (['memoryMb', 'vcores'] as const).flatMap((type) => MEASURES.map((measure) => share[measure]?.[type] ?? 0));

export class QueueRecorder {
  private samples: Sample[] = [];
  /** Those of the last sample. A queue that was removed is not shown. */
  private subjects: { queue: string; partition: string }[] = [];

  record({ queues }: QueueList, nowMs: number): void {
    const readings = new Map<string, number[]>();
    this.subjects = [];
    for (const { path, shares } of queues) {
      for (const share of shares) {
        const [key, reading] = [keyOf(path, share.partition), readingOf(share)];
        if (reading.some((amount) => amount > 0)) readings.set(key, reading);
        else if (!this.samples.some((sample) => sample.readings.has(key))) continue;
        this.subjects.push({ queue: path, partition: share.partition });
      }
    }
    // The clock may have been set back.
    const earlier = thinned(this.samples, nowMs).filter(({ timeMs }) => timeMs < nowMs);
    const room = Math.max(2, Math.floor(MOST_READINGS / this.subjects.length));
    this.samples = [...earlier, { timeMs: nowMs, readings }].slice(-room);
  }

  history(): QueueHistory {
    const series = this.subjects.map(({ queue, partition }) => {
      const key = keyOf(queue, partition);
      const readings = this.samples.map((sample) => sample.readings.get(key));
      const seriesFrom = (first: number) =>
        Object.fromEntries(
          MEASURES.map((measure, place) => [measure, readings.map((reading) => reading?.[first + place] ?? 0)]),
        ) as Record<keyof ShareSeries, number[]>;
      return { queue, partition, memoryMb: seriesFrom(0), vcores: seriesFrom(MEASURES.length) };
    });
    return { timesMs: this.samples.map(({ timeMs }) => timeMs), series };
  }
}

function thinned(samples: readonly Sample[], nowMs: number): Sample[] {
  return samples.filter(({ timeMs }, place) => {
    const stepMs = TIERS.find(({ ageMs }) => nowMs - timeMs <= ageMs)?.stepMs;
    if (stepMs === undefined) return false;
    const before = samples[place - 1];
    return !before || Math.floor(before.timeMs / stepMs) !== Math.floor(timeMs / stepMs);
  });
}
