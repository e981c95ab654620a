// What every benchmark shares: rounds taken in turn, medians, spread, and ratios against a target.

const ROUNDS = 9;

export interface Options {
  /** 1 for the real thing. A trial run multiplies its sizes by less. */
  scale: number;
  /** False leaves out Hadoop and HyperQueue. */
  peers: boolean;
}

/** Each file in benchmarks/ exports one of these as `benchmark`. */
export interface Benchmark {
  /** What is measured, in a few words. */
  about: string;
  /** Returns the lines of its report. */
  run(options: Options): Promise<string[]> | string[];
}

export interface Contender {
  name: string;
  /** Does the work once and returns its figure. It may throw `Missing` or `Outrun`, and then takes no more turns. */
  round(): Promise<number> | number;
  /** For one that is too slow to take part in every round. */
  rounds?: number;
}

export interface Result {
  name: string;
  figures: number[];
  /** Why it has no figure. */
  absence?: Missing | Outrun;
}

/** A peer that will not run here. The message gives the cause. */
export class Missing extends Error {}

/** A set-up that was stopped because another of the same peer had already done better. */
export class Outrun extends Error {}

export type Target = { atLeast: number } | { atMost: number };

/** Taking turns gives all the same load from the rest of the machine. Warm-up rounds are not counted. */
export async function takeTurns<const All extends readonly Contender[]>(
  contenders: All,
  { rounds = ROUNDS, warmUps = 0 } = {},
): Promise<{ -readonly [Place in keyof All]: Result }> {
  const entries = contenders.map((contender) => ({ contender, result: resultOf(contender.name, []) }));
  for (let round = -warmUps; round < rounds; round++) {
    for (const { contender, result } of entries) {
      if (result.absence || round >= (contender.rounds ?? rounds)) continue;
      try {
        const figure = await contender.round();
        if (round >= 0) result.figures.push(figure);
      } catch (error) {
        if (!(error instanceof Missing || error instanceof Outrun)) throw error;
        result.absence = error;
      }
    }
  }
  return entries.map(({ result }) => result) as { -readonly [Place in keyof All]: Result };
}

export const resultOf = (name: string, figures: number[]): Result => ({ name, figures });

/** Its median, or NaN if it has none. */
export const typical = ({ figures, absence }: Result): number => (absence ? Number.NaN : median(figures));

/** The best median among a peer's set-ups. NaN if one is missing, because that one might have been the best. */
export function bestOf(results: readonly Result[], best: 'lowest' | 'highest'): number {
  const medians = results.filter(({ absence }) => !(absence instanceof Outrun)).map(typical);
  if (medians.length === 0) return Number.NaN;
  return best === 'lowest' ? Math.min(...medians) : Math.max(...medians);
}

/** A line for each: its median, its least and most, and how many rounds it ran. */
export function describe(results: readonly Result[], unit: string): string[] {
  const width = Math.max(...results.map(({ name }) => name.length));
  return results.map((result) => `${result.name.padEnd(width)}  ${summary(result, unit)}`);
}

function summary({ figures, absence }: Result, unit: string): string {
  if (absence) return `${absence instanceof Missing ? 'missing' : 'stopped'}: ${absence.message}`;
  const spread = `${rounded(Math.min(...figures))} to ${rounded(Math.max(...figures))}, ${figures.length} rounds`;
  return `${rounded(median(figures))} ${unit} (${figures.length === 1 ? '1 round' : spread})`;
}

/** Such as "12.3× as fast as Hadoop; the target of at least 10× is met". A ratio of NaN gets no verdict. */
export function judge(ratio: number, words: string, target?: Target): string {
  if (Number.isNaN(ratio)) return `not measured: how many times ${words}`;
  const finding = `${rounded(ratio)}× ${words}`;
  if (!target) return finding;
  return 'atLeast' in target
    ? `${finding}; the target of at least ${rounded(target.atLeast)}× is ${verdict(ratio >= target.atLeast)}`
    : `${finding}; the target of at most ${rounded(target.atMost)}× is ${verdict(ratio <= target.atMost)}`;
}

export const verdict = (isMet: boolean): string => (isMet ? 'met' : 'MISSED');

/** Three significant digits, or all of a larger whole number. */
export const rounded = (figure: number): string =>
  figure.toLocaleString(
    'en-US',
    Math.abs(figure) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  );

/** A size for this run, of at least 1. */
export const scaled = (size: number, { scale }: Options): number => Math.max(1, Math.round(size * scale));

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
