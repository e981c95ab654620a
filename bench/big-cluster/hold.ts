// Usage: npm run big-cluster -- [SECONDS [SCALE]]. Holds the benchmarks' big cluster up, to look at or to profile.
import { setTimeout } from 'node:timers/promises';
import { print, say } from '../../cli/output.ts';
import { exitOnSignals } from '../scratch.ts';
import { withBigCluster } from './big-cluster.ts';
import { SHAPE, shrunk } from './shape.ts';

const [seconds = 60, scale = 1] = process.argv.slice(2).map(Number);
if (!(seconds > 0 && seconds <= 600 && scale > 0)) {
  say('Give the seconds to hold it, at most 600, and then its scale, such as 0.1 for 500 nodes.');
  process.exit(2);
}

exitOnSignals();
await withBigCluster(shrunk(SHAPE, scale), async ({ address, web, token, node, application, scrape }) => {
  print(
    `${web}/cluster#token=${token}`,
    `HEDDLE_RM=${address} HEDDLE_TOKEN=${token}`,
    `A node: ${node}. A busy application: ${application}. It stays for ${seconds} s.`,
  );
  const before = await scrape();
  await setTimeout(seconds * 1000);
  const after = await scrape();
  const allocated = after.since(before, 'heddle_containers_allocated_total');
  const cpuSeconds = after.since(before, 'process_cpu_seconds_total');
  print(`${allocated} containers in ${cpuSeconds.toFixed(1)} s of the ResourceManager's CPU`);
});
