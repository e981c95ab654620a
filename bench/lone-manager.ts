// A real ResourceManager, with tokens and its store, whose nodes a benchmark plays itself.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { EXECUTABLE } from '../client/start-cluster.ts';
import { adminTokenFile, nodeTokenFile } from '../lib/system/credentials.ts';
import { freePorts } from '../parity/free-ports.ts';
import { Daemon, until } from './daemon.ts';
import type { Scratch } from './scratch.ts';

export interface LoneManager {
  address: string;
  web: string;
  adminToken: string;
  nodeToken: string;
}

export async function startLoneManager(
  scratch: Scratch,
  settings: Record<string, string | number> = {},
): Promise<LoneManager> {
  const home = scratch.folder('home');
  const [address = '', webAddress = ''] = (await freePorts(2)).map((port) => `127.0.0.1:${port}`);
  const web = `http://${webAddress}`;
  const addresses = { 'yarn.resourcemanager.address': address, 'yarn.resourcemanager.webapp.address': webAddress };
  const flags = Object.entries({ ...settings, ...addresses }).flatMap(([key, value]) => ['-D', `${key}=${value}`]);
  const env = { PATH: process.env.PATH, HEDDLE_HOME: home, NODE_OPTIONS: process.env.NODE_OPTIONS };
  const manager = new Daemon(process.execPath, [EXECUTABLE, 'resourcemanager', ...flags], { cwd: home, env });
  scratch.atEnd(() => manager.stop('SIGKILL'));
  manager.start();
  await until('the ResourceManager', async () => !manager.isRunning || (await fetch(`${web}/health`)).ok);
  if (!manager.isRunning) throw new Error(`The ResourceManager did not start:\n${manager.output}`);
  const tokenIn = (file: typeof adminTokenFile) => readFileSync(file(join(home, 'resourcemanager')), 'utf8').trim();
  return { address, web, adminToken: tokenIn(adminTokenFile), nodeToken: tokenIn(nodeTokenFile) };
}
