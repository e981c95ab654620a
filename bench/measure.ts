/** Each file in benchmarks/ exports one of these as `benchmark`. */
export interface Benchmark {
  /** What is timed, in a few words. */
  about: string;
  /** The aim, as a multiple of a bare `node -e 0`. */
  aim: number;
  /** Sets up, hands `sample` a function that returns one time in ms, and cleans up. */
  run(sample: (round: () => Promise<number>) => Promise<void>): Promise<void>;
}

export async function millisecondsOf(work: () => Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  await work();
  return performance.now() - startMs;
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}
