import { loadavg } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import { API_PREFIX } from '../../lib/dashboard/api.ts';
import { ITEMS_PER_UPDATE } from '../../services/resourcemanager/operations/watches.ts';
import { type BigCluster, withBigCluster } from '../big-cluster/big-cluster.ts';
import { SHAPE, shrunk } from '../big-cluster/shape.ts';
import {
  type Benchmark,
  describe,
  median,
  millisecondsOf,
  resultOf,
  rounded,
  takeTurns,
  typical,
  verdict,
} from '../measure.ts';

// Rarer than the default, so that the time measured is the scheduler's and not that of idle nodes' beats.
const HEARTBEAT_MS = 5000;
const PAIRS = 5;
// One beat of every node, so that each round has as many.
const ROUND_MS = HEARTBEAT_MS;
const DRAWINGS = 3;
const MOST_LOST_PERCENT = 10;
const MOST_DRAWING_MS = 2000;

/** Each view's page, and what that page watches. */
const viewsOf = ({ node, application }: BigCluster) => [
  { name: 'cluster', path: '/cluster', watch: 'summary,layout,apps&waiting=true&limit=3' },
  { name: 'node', path: `/cluster/node/${node}`, watch: `summary,node&node=${node}` },
  { name: 'queues', path: '/cluster/scheduler', watch: 'summary,queues,history' },
  { name: 'applications', path: '/cluster/apps', watch: 'summary,apps' },
  { name: 'one application', path: `/cluster/app/${application}`, watch: `summary,app&app=${application}` },
];

export const benchmark: Benchmark = {
  about: 'five open dashboards, and the time to draw each view, with 5,000 nodes and 10,000 applications',
  run: ({ scale }) =>
    withBigCluster({ ...shrunk(SHAPE, scale), heartbeatMs: HEARTBEAT_MS }, async (cluster) => {
      const lines = [...(await costToScheduler(cluster)), ...(await drawingTimes(cluster))];
      const end = await cluster.scrape();
      const running = end.sum('heddle_nodes', { state: 'RUNNING' });
      const megabytes = Math.round((end.sum('process_resident_memory_bytes') ?? 0) / 2 ** 20);
      return [
        ...lines,
        `at the end: ${running} nodes running, ${end.sum('heddle_containers')} containers, ${megabytes} MB, load average ${loadavg()[0]}`,
      ];
    }),
};

async function costToScheduler(cluster: BigCluster): Promise<string[]> {
  const [alone, watched]: [Round[], Round[]] = [[], []];
  // Not counted. Code that is still being compiled would slow the first rounds, and flatter the rest.
  await round(cluster, true);
  for (let pair = 0; pair < PAIRS; pair++) {
    // Which goes first alternates, so that a drift falls on both alike.
    if (pair % 2 === 0) alone.push(await round(cluster, false));
    watched.push(await round(cluster, true));
    if (pair % 2 === 1) alone.push(await round(cluster, false));
  }
  const [without, withFive] = [alone.map(rateOf), watched.map(rateOf)];
  // The median of pairs is not moved by the round in which a large heap is collected.
  const losses = withFive.map((rate, pair) => 100 * (1 - rate / (without[pair] ?? Number.NaN)));
  const lost = median(losses);
  const busy = median(watched.map(({ cpuSeconds, wallMs }) => (1000 * cpuSeconds) / wallMs));
  const kilobytesPerSecond = median(watched.map(({ bytes, wallMs }) => bytes / wallMs));
  // The feed saves time by sending less often, so the cost means little without this.
  const counts = [['layout', 'tiles'], ['queues'], ['apps'], ['app']].map((names) => {
    const heard = watched.map(({ events }) => events.filter((name) => names.includes(name)).length);
    return `${names[0]} ${median(heard)}`;
  });
  return [
    ...describe(
      [resultOf('no dashboard', without), resultOf('five dashboards', withFive)],
      'containers per CPU second',
    ),
    ...describe([resultOf('lost in a pair', losses)], '%'),
    `the ResourceManager used ${rounded(100 * busy)}% of a core, and sent the dashboards ${rounded(kilobytesPerSecond)} kB/s`,
    `events in a round of ${ROUND_MS / 1000} s: ${counts.join(', ')}`,
    `${lost.toFixed(1)}% lost; the target of under ${MOST_LOST_PERCENT}% is ${verdict(lost < MOST_LOST_PERCENT)}`,
  ];
}

interface Meter {
  bytes: number;
  /** The name of each that came. */
  events: string[];
}

type Round = Meter & Record<'containers' | 'cpuSeconds' | 'wallMs', number>;

const rateOf = ({ containers, cpuSeconds }: Round) => containers / cpuSeconds;

/**
 * The application's past is read before counting starts, since an open dashboard never reads it again. The other
 * views open after that: a round may be shorter than their period, and would otherwise hold none of their work.
 */
async function round(cluster: BigCluster, isWatched: boolean): Promise<Round> {
  const closing = new AbortController();
  const meter: Meter = { bytes: 0, events: [] };
  const watches = isWatched ? viewsOf(cluster).map(({ watch }) => watch) : [];
  const open = (watch: string) => subscribe(cluster, watch, meter, closing.signal);
  try {
    await Promise.all(watches.slice(-1).map(open));
    const before = await cluster.scrape();
    const startMs = performance.now();
    Object.assign(meter, { bytes: 0, events: [] });
    await Promise.all([setTimeout(ROUND_MS), ...watches.slice(0, -1).map(open)]);
    const after = await cluster.scrape();
    return {
      containers: after.since(before, 'heddle_containers_allocated_total'),
      cpuSeconds: after.since(before, 'process_cpu_seconds_total'),
      wallMs: performance.now() - startMs,
      ...meter,
    };
  } finally {
    closing.abort();
  }
}

/** Resolves once each topic is up to date, and reads on. A feed that ends early stops the benchmark. */
async function subscribe({ web, token }: BigCluster, watch: string, meter: Meter, signal: AbortSignal) {
  const headers = { authorization: `Bearer ${token}` };
  const response = await fetch(`${web}${API_PREFIX}/live?watch=${watch}`, { headers, signal });
  if (!response.ok || !response.body) throw new Error(`The feed of ${watch} was refused: ${await response.text()}`);
  const behind = new Set(watch.replace(/&.*/, '').split(','));
  const { body } = response;
  let unfinished = '';
  await new Promise<void>((caughtUp) => {
    const write = (chunk: Uint8Array) => {
      meter.bytes += chunk.length;
      const events = (unfinished + Buffer.from(chunk).toString('latin1')).split('\n\n');
      unfinished = events.pop() ?? '';
      for (const event of events) {
        const name = event.slice('event: '.length, event.indexOf('\n'));
        meter.events.push(name);
        if (behind.has(name) && !(name === 'app' && isBacklog(event))) behind.delete(name);
      }
      if (behind.size === 0) caughtUp();
    };
    void body
      .pipeTo(new WritableStream({ write }))
      .catch(() => {})
      .then(() => {
        if (!signal.aborted) throw new Error(`The feed of ${watch} ended.`);
      });
  });
}

const isBacklog = (event: string) => JSON.parse(event.slice(event.indexOf('{'))).containers.length === ITEMS_PER_UPDATE;

/** From asking for the page, with nothing cached, until it says that it has drawn its data. */
async function drawingTimes(cluster: BigCluster): Promise<string[]> {
  const { launchChromium } = await import('../../test/web/browser.ts');
  const browser = await launchChromium();
  try {
    const draw = async (path: string) => {
      const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
      const tookMs = await millisecondsOf(async () => {
        await page.goto(`${cluster.web}${path}#token=${cluster.token}`, { waitUntil: 'commit' });
        await page.waitForSelector('main [data-drawn]', { state: 'attached', timeout: 60_000 });
      });
      await page.close();
      return tookMs;
    };
    const views = viewsOf(cluster).map(({ name, path }) => ({ name, round: () => draw(path) }));
    const results = await takeTurns(views, { rounds: DRAWINGS });
    const slowestMs = Math.max(...results.map(typical));
    return [
      ...describe(results, 'ms'),
      `the slowest view draws in ${rounded(slowestMs)} ms; the target of under 2 s is ${verdict(slowestMs < MOST_DRAWING_MS)}`,
    ];
  } finally {
    await browser.close();
  }
}
