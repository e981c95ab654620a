import { startCluster as start } from '../start-cluster.ts';
import type { ClusterOptions, LocalCluster } from './api.ts';
import { demand, only, texts } from './given.ts';

export async function startCluster(options: ClusterOptions = {}): Promise<LocalCluster> {
  only('options', options, ['folder', 'home', 'settings', 'hadoop']);
  for (const name of ['folder', 'home'] as const)
    demand(['string', 'undefined'].includes(typeof options[name]), name, options[name], 'a path, as a string');
  const { home, connection, web, environment, stop } = await start({
    ...options,
    settings: texts('settings', options.settings),
  });
  return { home, connection, web, environment, stop };
}
