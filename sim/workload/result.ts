// What a run found. `heddle simulate --json` prints this as it is.

/** In place of a time, for a wait that still went on when the run ended. */
export const FOR_EVER = 'for ever';
export type Span = number | typeof FOR_EVER;

/** Percentiles are by nearest rank. The times are null if nothing waited. */
export interface Waits {
  count: number;
  medianMs: number | null;
  p95Ms: number | null;
  worstMs: Span | null;
}

export interface Why {
  code: string;
  message: string;
}

/** One leaf queue in one partition. */
export interface QueueResult {
  queue: string;
  partition: string;
  applicationWaits: Waits;
  containerWaits: Waits;
  /** Applications that were accepted, but never got an AppMaster. */
  neverStarted: number;
  meanGuaranteeMb: number;
  meanUsedMb: number;
  peakUsedMb: number;
  /** For how long a container waited that would have fitted within the guarantee. */
  starvedMs: Span;
  preemptions: number;
  /** What most often held back its oldest waiting application. */
  usualReason: Why | null;
  /** Means over each `stepMs` of the run. */
  timeline: { usedMb: number[]; guaranteeMb: number[]; waiting: number[] };
}

export const FATES = ['succeeded', 'refused', 'never ran', 'never finished', 'failed', 'killed'] as const;
export type Fate = (typeof FATES)[number];

export interface Trouble {
  job: string;
  atMs: number;
  user: string;
  queue: string;
  fate: Fate;
  reasons: Why[];
}

export interface RunResult {
  mode: 'heddle' | 'hadoop';
  /** When the last thing happened. */
  endMs: number;
  stepMs: number;
  /** Why it was stopped while things still happened. */
  cutShort: Why | null;
  jobs: Record<Fate, number>;
  /** Started for tasks, repeats included. */
  containers: number;
  preemptions: number;
  queues: QueueResult[];
  /** Every job that did not succeed, in order of arrival. */
  troubles: Trouble[];
  events: { atMs: number; title: string; refusal: Why | null }[];
}

export const whyOf = ({ code, message }: Why): Why => ({ code, message });

export function waitsOf(timesMs: readonly number[], stillWaits = false): Waits {
  const sorted = Float64Array.from(timesMs).sort();
  const percentile = (percent: number) => sorted[Math.ceil((sorted.length * percent) / 100) - 1] ?? null;
  return {
    count: sorted.length,
    medianMs: percentile(50),
    p95Ms: percentile(95),
    worstMs: stillWaits ? FOR_EVER : percentile(100),
  };
}
