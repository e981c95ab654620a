import { node } from './programs.ts';

export const ROUNDS = 9;

/** Each file in benchmarks/ exports one of these as `benchmark`. */
export interface Benchmark {
  /** What is measured, in a few words. */
  about: string;
  /** Returns the lines of its report. */
  run(): Promise<string[]> | string[];
}

export const verdict = (isMet: boolean): string => (isMet ? 'met' : 'MISSED');

/** Times `round`, which returns milliseconds, against a bare `node -e 0`. The aim is a multiple of that. */
export async function besideBareNode(aim: number, round: () => Promise<number>): Promise<string[]> {
  const [timesMs, baselinesMs]: [number[], number[]] = [[], []];
  // The first round fills the file cache and is not counted.
  await round();
  // Taking turns gives both the same load from the rest of the machine.
  while (timesMs.length < ROUNDS) {
    baselinesMs.push(await millisecondsOf(() => node(['-e', '0'])));
    timesMs.push(await round());
  }
  const ratio = median(timesMs) / median(baselinesMs);
  const [typical, least, most] = [median(timesMs), Math.min(...timesMs), Math.max(...timesMs)].map(Math.round);
  return [
    `${typical} ms (${least} to ${most}), beside ${Math.round(median(baselinesMs))} ms for node -e 0`,
    `${ratio.toFixed(1)}×; the aim of under ${aim}× is ${verdict(ratio < aim)}`,
  ];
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
