import { cpSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { HeddleClient } from '../../client/client.ts';
import { EXECUTABLE, startCluster } from '../../client/start-cluster.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { makeTemporaryDirectory } from '../../lib/system/temporary.ts';
import { command, parse } from '../arguments.ts';
import { blacklistDemo } from '../demo/blacklist.ts';
import type { Demo } from '../demo/demo.ts';
import { firstJobDemo } from '../demo/first-job.ts';
import { labelsDemo } from '../demo/labels.ts';
import { storageDemo } from '../demo/storage.ts';
import { INTERRUPTED_STATUS, interruption } from '../interruption.ts';
import { say } from '../output.ts';

const DEMOS = new Map<string, Demo>([
  ['labels', labelsDemo],
  ['blacklist', blacklistDemo],
  ['storage', storageDemo],
]);

export async function run(args: string[]): Promise<number> {
  const known = [...DEMOS.keys()];
  const definition = command('demo', 'Show a feature on a throw-away cluster.', 'heddle demo labels');
  definition.argument('[name]', `one of: ${known.join(', ')}; without one, a short job on a label`);
  const [name] = parse(definition, args).operands;
  const demo = name === undefined ? firstJobDemo : DEMOS.get(name.toLowerCase());
  if (!demo) throw new HeddleError({ code: 'UNKNOWN_DEMO', name: name ?? '', known });

  const signal = interruption();
  say(`Starting the cluster of examples/${demo.example} in a temporary home.`);
  const folder = makeTemporaryDirectory('heddle-demo-');
  try {
    cpSync(join(dirname(EXECUTABLE), '..', 'examples', demo.example), folder, { recursive: true });
    await showOnCluster(demo, folder, signal);
    return 0;
  } catch (error) {
    if (signal.aborted) return INTERRUPTED_STATUS;
    throw error;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function showOnCluster(demo: Demo, folder: string, signal: AbortSignal): Promise<void> {
  const cluster = await startCluster({ folder });
  const client = new HeddleClient(cluster.connection);
  try {
    await demo.show({ client, folder, signal });
  } finally {
    client.close();
    await cluster.stop();
    say('The cluster is stopped, and its files are deleted.');
  }
}
