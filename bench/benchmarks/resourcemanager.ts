import { setTimeout } from 'node:timers/promises';
import { type BigCluster, withBigCluster } from '../big-cluster/big-cluster.ts';
import { SHAPE, type Shape, type Stage, shrunk } from '../big-cluster/shape.ts';
import { type Benchmark, describe, median, resultOf, rounded, verdict } from '../measure.ts';
import type { Scrape } from '../scrape.ts';

/** 20,000 containers that stay, and 10,000 that last 2 s each, which offers 5,000 a second. */
const LOAD: Shape = { ...SHAPE, killed: 0, waiting: 0, holding: 100, churning: 50, tasksEach: 200, taskMs: 2000 };
const TARGET = { perCpuSecond: 10_000, residentMb: 1000, delayMs: 50 };
const ROUNDS = 5;
const ROUND_MS = 5000;
/** Long enough for every node to have begun its reports and its pings, and for V8 to have compiled what runs. */
const SETTLE_MS = 10_000;

type Read = () => Promise<Scrape>;
type Span = readonly [before: Scrape, after: Scrape];

const grown = ([before, after]: Span, name: string) => after.since(before, name);
const cpuSeconds = (span: Span) => grown(span, 'process_cpu_seconds_total');
const residentKb = (span: Span) => grown(span, 'process_resident_memory_bytes') / 1000;
const ended = (span: Span) => grown(span, 'heddle_containers_ended_total');
const seconds = ([before, after]: Span) => (after.takenMs - before.takenMs) / 1000;
/** At a small scale, there may have been none. */
const each = (total: number, count: number) => (count > 0 ? rounded(total / count) : 'unmeasured');

export const benchmark: Benchmark = {
  about: 'one ResourceManager, with tokens and its store, under 5,000 simulated nodes that each have a connection',
  run({ scale }) {
    const shape = shrunk(LOAD, scale);
    const at = {} as Record<Stage | 'settled' | 'idled', Scrape>;
    const atStage = async (stage: Stage, read: Read) => {
      at[stage] = await read();
      if (stage !== 'all nodes') return;
      [at.settled, at.idled] = (await roundsOf(1, read))[0] as Span;
    };
    const measure = async ({ scrape, rejoinings }: BigCluster) => {
      const rounds = await roundsOf(ROUNDS, scrape);
      const whole: Span = [rounds[0]?.[0] as Scrape, rounds.at(-1)?.[1] as Scrape];
      const idle: Span = [at.settled, at.idled];
      const joining: Span = [at.history, at['all nodes']];
      const history: Span = [at['first nodes'], at.history];
      const joined = grown(joining, 'heddle_nodes');
      const idleShare = cpuSeconds(idle) / seconds(idle);
      const busySeconds = cpuSeconds(whole) - idleShare * seconds(whole);
      const perJoined = (total: number) => each(total, joined);
      return [
        ...againstTargets(shape, rounds, whole, await rejoinings()),
        'Unit costs, in CPU and in growth of resident memory:',
        `  an idle node: ${rounded((1e6 * idleShare) / shape.nodes)} µs a second, ${perJoined(residentKb([at.history, at.idled]))} KB`,
        `  a node's registration: ${perJoined(1000 * cpuSeconds(joining))} ms`,
        `  a container, beyond the idle nodes: ${each(1e6 * busySeconds, ended(whole))} µs`,
        `  a container's record, while its application runs: ${each(residentKb(whole), ended(whole))} KB`,
        `  an application that starts and ends: ${rounded((1000 * cpuSeconds(history)) / shape.finished)} ms, ${rounded(residentKb(history) / shape.finished)} KB`,
      ];
    };
    return withBigCluster(shape, measure, atStage);
  },
};

async function roundsOf(count: number, read: Read): Promise<Span[]> {
  await setTimeout(SETTLE_MS);
  const rounds: Span[] = [];
  for (let before = await read(); rounds.length < count; ) {
    await setTimeout(ROUND_MS);
    const after = await read();
    rounds.push([before, after]);
    before = after;
  }
  return rounds;
}

function againstTargets(shape: Shape, rounds: readonly Span[], whole: Span, rejoinings: number): string[] {
  const offered = (1000 * shape.churning * shape.tasksEach) / shape.taskMs;
  const served = rounds.map((round) => ended(round) / seconds(round));
  const perCpuSecond = rounds.map((round) => ended(round) / cpuSeconds(round));
  const residentMb = Math.max(...rounds.map(([, after]) => after.sum('process_resident_memory_bytes') ?? 0)) / 1e6;
  const delayMs = delayAtP99(whole);
  const lost = rejoinings + shape.nodes - (whole[1].sum('heddle_nodes', { state: 'RUNNING' }) ?? 0);
  return [
    `${rounded(shape.nodes)} nodes, offered up to ${rounded(offered)} containers a second`,
    ...describe([resultOf('served a second', served), resultOf('per second of CPU', perCpuSecond)], 'containers'),
    `the target of ${rounded(TARGET.perCpuSecond)} per second of CPU is ${verdict(median(perCpuSecond) >= TARGET.perCpuSecond)}`,
    `${rounded(residentMb)} MB resident at most; the target of under 1 GB is ${verdict(residentMb < TARGET.residentMb)}`,
    `event-loop delay within ${delayMs} ms at p99, of ${grown(whole, 'heddle_event_loop_delay_seconds_count')} timers; the target of ${TARGET.delayMs} ms is ${verdict(delayMs <= TARGET.delayMs)}`,
    `${lost} nodes lost; the target of none is ${verdict(lost === 0)}`,
  ];
}

/** The bound of the histogram's bucket. */
function delayAtP99([before, after]: Span): number {
  const name = 'heddle_event_loop_delay_seconds_bucket';
  const all = after.since(before, name, { le: '+Inf' });
  const bucket = after.series.find(
    (series) => series.name === name && after.since(before, name, series.labels) >= 0.99 * all,
  );
  return 1000 * Number(bucket?.labels.le?.replace('+Inf', 'Infinity'));
}
