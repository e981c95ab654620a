// Hadoop's answers to the generated scenarios, one to a line, so that the tests need no Java.
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { scenarioOf } from './generate/scenarios.ts';
import type { Answer, Standing } from './scenario.ts';

const FILE = new URL('../test/parity/hadoop-answers.jsonl', import.meta.url);
const DISAGREEMENTS = new URL('../test/parity/disagreements.txt', import.meta.url);

const STATES = ['refused', 'waiting', 'active'] as const;

interface Line extends Omit<Answer, 'outcomes'> {
  seed: number;
  digest: string;
  outcomes: string[];
}

const digestOf = (seed: number) =>
  createHash('sha256')
    .update(JSON.stringify(scenarioOf(seed)))
    .digest('hex')
    .slice(0, 8);

/** `a3,0!1` is active, has 3 and 0 containers, and was refused ask 1. */
const formatStanding = ({ state, containers, refusedAsks }: Standing) =>
  [`${state[0]}${containers}`, ...refusedAsks].join('!');

function parseStanding(text: string): Standing {
  const [containers = '', ...refusedAsks] = text.slice(1).split('!');
  const state = STATES.find((name) => name[0] === text[0]) as Standing['state'];
  return { state, refusedAsks: refusedAsks.map(Number), containers: containers.split(',').map(Number) };
}

/** Of each line, unchecked: a seed stays on record even if the generator has changed. */
const readLines = (): Line[] =>
  readFileSync(FILE, 'utf8')
    .trim()
    .split('\n')
    .map((text) => JSON.parse(text));

export const recordedSeeds = (): number[] => readLines().map(({ seed }) => seed);

/** The recorded seeds on which the tests require agreement. */
export function pinnedSeeds(): Set<number> {
  const known = [...readFileSync(DISAGREEMENTS, 'utf8').matchAll(/^seed (\d+),/gm)].map(([, seed]) => Number(seed));
  return new Set(recordedSeeds().filter((seed) => !known.includes(seed)));
}

/** Replaces the answers to these seeds, and keeps the others. */
export function writeRecording(answers: ReadonlyMap<number, Answer>): void {
  const lines = [...answers].map(([seed, { refusal, shares, outcomes, interleaved }]): Line => {
    const short = outcomes.map((outcome) => outcome.map(formatStanding).join(' '));
    return { seed, digest: digestOf(seed), refusal: refusal?.split('\n')[0], shares, outcomes: short, interleaved };
  });
  const all = [...readLines().filter(({ seed }) => !answers.has(seed)), ...lines].sort((a, b) => a.seed - b.seed);
  writeFileSync(FILE, all.map((line) => `${JSON.stringify(line)}\n`).join(''));
}

export function readRecording(): Map<number, Answer> {
  return new Map(
    readLines().map(({ seed, digest, outcomes, ...answer }) => {
      if (digest !== digestOf(seed))
        throw new Error(`Seed ${seed} now gives another scenario. Run: npm run parity -- --record`);
      return [seed, { ...answer, outcomes: outcomes.map((outcome) => outcome.split(' ').map(parseStanding)) }];
    }),
  );
}
