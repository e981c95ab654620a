// One real ResourceManager, with tokens and its store, under a crowd of simulated nodes and AppMasters.

import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EXECUTABLE } from '../../client/start-cluster.ts';
import { adminTokenFile, nodeTokenFile } from '../../lib/system/credentials.ts';
import { freePorts } from '../../parity/free-ports.ts';
import { Daemon, until } from '../daemon.ts';
import { Scrape } from '../scrape.ts';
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
export async function withBigCluster<Result>(
  shape: Shape,
  use: (cluster: BigCluster) => Promise<Result>,
  atStage?: (stage: Stage, scrape: BigCluster['scrape']) => Promise<void>,
) {
  const home = mkdtempSync(join(tmpdir(), 'heddle-big-'));
  const [address = '', webAddress = ''] = (await freePorts(2)).map((port) => `127.0.0.1:${port}`);
  const web = `http://${webAddress}`;
  const settings = {
    ...settingsFor(shape),
    'yarn.resourcemanager.address': address,
    'yarn.resourcemanager.webapp.address': webAddress,
  };
  const flags = Object.entries(settings).flatMap(([key, value]) => ['-D', `${key}=${value}`]);
  const env = { PATH: process.env.PATH, HEDDLE_HOME: home, NODE_OPTIONS: process.env.NODE_OPTIONS };
  const manager = new Daemon(process.execPath, [EXECUTABLE, 'resourcemanager', ...flags], { cwd: home, env });
  let crowd: ChildProcess | undefined;
  const remove = () => {
    crowd?.kill('SIGKILL');
    manager.signal('SIGKILL');
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  };
  const abandon = () => process.exit(1);
  const limit = setTimeout(abandon, LONGEST_LIFE_MS);
  process.once('exit', remove).once('SIGINT', abandon).once('SIGTERM', abandon);
  try {
    manager.start();
    await until('the ResourceManager', async () => !manager.isRunning || (await fetch(`${web}/health`)).ok);
    if (!manager.isRunning) throw new Error(`The ResourceManager did not start:\n${manager.output}`);
    const tokenIn = (file: typeof adminTokenFile) => readFileSync(file(join(home, 'resourcemanager')), 'utf8').trim();
    const token = tokenIn(adminTokenFile);
    const plan: Plan = { address, adminToken: token, nodeToken: tokenIn(nodeTokenFile), shape };
    crowd = fork(new URL('crowd.ts', import.meta.url), [JSON.stringify(plan)]);
    const died = once(crowd, 'exit').then(() => Promise.reject(new Error('The simulated nodes have gone.')));
    const scrape = () => Scrape.of(web, token);
    const rejoinings = async (): Promise<number> => {
      crowd?.send('count');
      return (await once(crowd as ChildProcess, 'message'))[0];
    };
    for (;;) {
      const [news] = (await Promise.race([once(crowd, 'message'), died])) as [Stage | Samples];
      if (typeof news !== 'string')
        return await Promise.race([use({ ...news, address, web, token, scrape, rejoinings }), died]);
      await atStage?.(news, scrape);
      crowd.send('go on');
    }
  } finally {
    clearTimeout(limit);
    process.off('exit', remove).off('SIGINT', abandon).off('SIGTERM', abandon);
    remove();
  }
}
