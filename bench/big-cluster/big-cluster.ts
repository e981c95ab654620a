// One real ResourceManager, with tokens and its store, under a crowd of simulated nodes and AppMasters.

import { fork } from 'node:child_process';
import { once } from 'node:events';
import { startLoneManager } from '../lone-manager.ts';
import { Scrape } from '../scrape.ts';
import { withScratch } from '../scratch.ts';
import { type Plan, type Samples, type Shape, type Stage, settingsFor } from './shape.ts';

const LONGEST_LIFE_MS = 15 * 60_000;

export interface BigCluster extends Samples {
  address: string;
  web: string;
  /** An admin's. */
  token: string;
  scrape(): Promise<Scrape>;
  /** How often a node has had to register again. One that expires is back at once, so no gauge would show it. */
  rejoinings(): Promise<number>;
}

/** Builds the cluster, lends it to `use`, and removes it. It ends by itself within a quarter of an hour. */
export function withBigCluster<Result>(
  shape: Shape,
  use: (cluster: BigCluster) => Promise<Result>,
  atStage?: (stage: Stage, scrape: BigCluster['scrape']) => Promise<void>,
) {
  return withScratch(async (scratch) => {
    const limit = setTimeout(() => process.exit(1), LONGEST_LIFE_MS);
    scratch.atEnd(() => clearTimeout(limit));
    const { address, web, adminToken: token, nodeToken } = await startLoneManager(scratch, settingsFor(shape));
    const plan: Plan = { address, adminToken: token, nodeToken, shape };
    const crowd = fork(new URL('crowd.ts', import.meta.url), [JSON.stringify(plan)]);
    scratch.atEnd(() => crowd.kill('SIGKILL'));
    const died = once(crowd, 'exit').then(() => Promise.reject(new Error('The simulated nodes have gone.')));
    const scrape = () => Scrape.of(web, token);
    const rejoinings = async (): Promise<number> => {
      crowd.send('count');
      return (await once(crowd, 'message'))[0];
    };
    for (;;) {
      const [news] = (await Promise.race([once(crowd, 'message'), died])) as [Stage | Samples];
      if (typeof news !== 'string')
        return Promise.race([use({ ...news, address, web, token, scrape, rejoinings }), died]);
      await atStage?.(news, scrape);
      crowd.send('go on');
    }
  });
}
