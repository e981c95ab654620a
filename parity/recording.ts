// Hadoop's answers to the generated scenarios, one to a line, so that the tests need no Java.
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { scenarioOf } from './generate/scenarios.ts';
import type { Answer, Standing } from './scenario.ts';

const FILE = new URL('../test/parity/hadoop-answers.jsonl', import.meta.url);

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

export function writeRecording(answers: ReadonlyMap<number, Answer>): void {
  const lines = [...answers].map(([seed, { refusal, shares, outcomes, interleaved }]): Line => {
    const short = outcomes.map((outcome) => outcome.map(formatStanding).join(' '));
    return { seed, digest: digestOf(seed), refusal: refusal?.split('\n')[0], shares, outcomes: short, interleaved };
  });
  writeFileSync(FILE, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
}

export function readRecording(): Map<number, Answer> {
  const lines = readFileSync(FILE, 'utf8').trim().split('\n');
  return new Map(
    lines.map((text) => {
      const { seed, digest, outcomes, ...answer }: Line = JSON.parse(text);
      if (digest !== digestOf(seed))
        throw new Error(`Seed ${seed} now gives another scenario. Run: npm run parity -- --record`);
      return [seed, { ...answer, outcomes: outcomes.map((outcome) => outcome.split(' ').map(parseStanding)) }];
    }),
  );
}
