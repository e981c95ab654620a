import { dirname, join } from 'node:path';
import { HeddleClient } from '../../client/client.ts';
import { EXECUTABLE, startCluster } from '../../client/start-cluster.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { command, parse } from '../arguments.ts';
import type { Demo } from '../demo/demo.ts';
import { labelsDemo } from '../demo/labels.ts';
import { INTERRUPTED_STATUS, interruption } from '../interruption.ts';
import { say } from '../output.ts';

const DEMOS = new Map<string, Demo>([['labels', labelsDemo]]);

export async function run(args: string[]): Promise<number> {
  const known = [...DEMOS.keys()];
  const definition = command('demo', 'Show a feature on a throw-away cluster.', 'heddle demo labels');
  const [name = 'labels'] = parse(definition.argument('[name]', `one of: ${known.join(', ')}`), args).operands;
  const demo = DEMOS.get(name.toLowerCase());
  if (!demo) throw new HeddleError({ code: 'UNKNOWN_DEMO', name, known });

  const signal = interruption();
  say(`Starting the cluster of examples/${demo.example} in a temporary home.`);
  const cluster = await startCluster({ folder: join(dirname(EXECUTABLE), '..', 'examples', demo.example) });
  const client = new HeddleClient(cluster.connection);
  try {
    await demo.show(client, signal);
  } catch (error) {
    if (signal.aborted) return INTERRUPTED_STATUS;
    throw error;
  } finally {
    client.close();
    await cluster.stop();
    say('The cluster is stopped, and its files are deleted.');
  }
  return 0;
}
