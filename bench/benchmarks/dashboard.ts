import { loadavg } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import { API_PREFIX } from '../../lib/dashboard/api.ts';
import { type BigCluster, withBigCluster } from '../big-cluster/big-cluster.ts';
import { SHAPE } from '../big-cluster/shape.ts';
import { type Benchmark, median, millisecondsOf, verdict } from '../measure.ts';

// Rarer than the default, so that the time measured is the scheduler's and not that of idle nodes' beats.
const HEARTBEAT_MS = 5000;
const PAIRS = 4;
const ROUND_MS = 12_000;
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
  run: () =>
    withBigCluster({ ...SHAPE, heartbeatMs: HEARTBEAT_MS }, async (cluster) => {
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
  const five = viewsOf(cluster).map(({ watch }) => watch);
  // These are not counted. Code that is still being compiled would slow the first rounds, and flatter the rest.
  for (const watches of [five, []]) await round(cluster, watches);
  for (let pair = 0; pair < PAIRS; pair++) {
    // Which goes first alternates, so that a drift falls on both alike.
    if (pair % 2 === 0) alone.push(await round(cluster, []));
    watched.push(await round(cluster, five));
    if (pair % 2 === 1) alone.push(await round(cluster, []));
  }
  const lost = 100 * (1 - rateOf(watched) / rateOf(alone));
  const describe = (rounds: Round[]) => {
    const rates = rounds.map((each) => Math.round(rateOf([each])));
    const busy = (100_000 * total(rounds, 'cpuSeconds')) / total(rounds, 'wallMs');
    return `${Math.round(rateOf(rounds))} containers per CPU second (${Math.min(...rates)} to ${Math.max(...rates)}), using ${Math.round(busy)}% of a core`;
  };
  // The feed saves time by sending less often, so the cost means little without this.
  const periods = ['layout', 'queues', 'apps', 'app'].map((topic) => {
    const count = watched.flatMap(({ topics }) => topics).filter((heard) => heard === topic).length;
    return `${topic} ${count > 0 ? `${(total(watched, 'wallMs') / 1000 / count).toFixed(1)} s` : 'never'}`;
  });
  return [
    `no dashboard: ${describe(alone)}`,
    `five dashboards: ${describe(watched)}, and sent ${Math.round(total(watched, 'bytes') / total(watched, 'wallMs'))} kB/s`,
    `news came every: ${periods.join(', ')}`,
    `${lost.toFixed(1)}% lost; the aim of under ${MOST_LOST_PERCENT}% is ${verdict(lost < MOST_LOST_PERCENT)}`,
  ];
}

type Round = Record<'containers' | 'cpuSeconds' | 'wallMs' | 'bytes', number> & Pick<Meter, 'topics'>;

interface Meter {
  bytes: number;
  /** Of each event that came. */
  topics: string[];
}

const total = (rounds: Round[], field: Exclude<keyof Round, 'topics'>) =>
  rounds.reduce((sum, each) => sum + each[field], 0);
const rateOf = (rounds: Round[]) => total(rounds, 'containers') / total(rounds, 'cpuSeconds');

/** Counting starts once every dashboard has its first picture: they are open, not opening. */
async function round(cluster: BigCluster, watches: string[]): Promise<Round> {
  const closing = new AbortController();
  const meter: Meter = { bytes: 0, topics: [] };
  try {
    await Promise.all(watches.map((watch) => subscribe(cluster, watch, meter, closing.signal)));
    const before = await cluster.scrape();
    const startMs = performance.now();
    Object.assign(meter, { bytes: 0, topics: [] });
    await setTimeout(ROUND_MS);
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

/** Resolves once each topic has been heard, and reads on. A feed that ends early stops the benchmark. */
async function subscribe({ web, token }: BigCluster, watch: string, meter: Meter, signal: AbortSignal) {
  const headers = { authorization: `Bearer ${token}` };
  const response = await fetch(`${web}${API_PREFIX}/live?watch=${watch}`, { headers, signal });
  if (!response.ok || !response.body) throw new Error(`The feed of ${watch} was refused: ${await response.text()}`);
  const unheard = new Set(watch.replace(/&.*/, '').split(','));
  const { body } = response;
  await new Promise<void>((heard) => {
    const write = (chunk: Uint8Array) => {
      meter.bytes += chunk.length;
      for (const [, topic = ''] of Buffer.from(chunk)
        .toString()
        .matchAll(/^event: (\w+)$/gm)) {
        meter.topics.push(topic);
        unheard.delete(topic);
      }
      if (unheard.size === 0) heard();
    };
    void body
      .pipeTo(new WritableStream({ write }))
      .catch(() => {})
      .then(() => {
        if (!signal.aborted) throw new Error(`The feed of ${watch} ended.`);
      });
  });
}

/** From asking for the page, with nothing cached, until it says that it has drawn its data. */
async function drawingTimes(cluster: BigCluster): Promise<string[]> {
  const { launchChromium } = await import('../../test/web/browser.ts');
  const browser = await launchChromium();
  try {
    const lines = [];
    for (const { name, path } of viewsOf(cluster)) {
      const timesMs = [];
      while (timesMs.length < DRAWINGS) {
        const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
        timesMs.push(
          await millisecondsOf(async () => {
            await page.goto(`${cluster.web}${path}#token=${cluster.token}`, { waitUntil: 'commit' });
            await page.waitForSelector('main [data-drawn]', { state: 'attached', timeout: 60_000 });
          }),
        );
        await page.close();
      }
      const [typical, least, most] = [median(timesMs), Math.min(...timesMs), Math.max(...timesMs)].map(Math.round);
      const isMet = median(timesMs) < MOST_DRAWING_MS;
      lines.push(`${name}: drawn in ${typical} ms (${least} to ${most}); the aim of 2 s is ${verdict(isMet)}`);
    }
    return lines;
  } finally {
    await browser.close();
  }
}
