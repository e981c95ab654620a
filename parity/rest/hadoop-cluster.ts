// A real Hadoop ResourceManager and NodeManagers, on loopback.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { propertiesXml } from '../../lib/config/properties-xml.ts';
import { shellWord } from '../../lib/text/shell-word.ts';
import { freePorts } from '../free-ports.ts';
import { buildDriver, javaArguments } from '../hadoop.ts';
import { HELD_CONTAINERS, LABEL, NODES, QUEUES, type RunningCluster, SITE } from './layout.ts';

const LOOPBACK = '127.0.0.1';
const MANAGER_ADDRESSES = ['', 'scheduler.', 'resource-tracker.', 'admin.', 'webapp.'];

async function freeAddresses(keys: readonly string[]): Promise<Record<string, string>> {
  const ports = await freePorts(keys.length);
  return Object.fromEntries(keys.map((key, place) => [key, `localhost:${ports[place]}`]));
}

const nodeKeys = (folder: string) =>
  NODES.map(({ memoryMb, vcores }, place) => ({
    'yarn.nodemanager.resource.memory-mb': memoryMb,
    'yarn.nodemanager.resource.cpu-vcores': vcores,
    'yarn.nodemanager.local-dirs': join(folder, `local${place}`),
    'yarn.nodemanager.log-dirs': join(folder, `logs${place}`),
  }));

function startDaemon(folder: string, name: string, keys: Record<string, string | number>) {
  const definitions = Object.entries(keys).map(([key, value]) => `-D${key}=${value}`);
  const java = spawn('java', [...javaArguments('Daemon', folder), ...definitions, name], { cwd: folder });
  const closed = once(java, 'close');
  let complaints = '';
  java.stderr.setEncoding('utf8').on('data', (text) => {
    complaints = (complaints + text).slice(-8000);
  });
  java.stdin.on('error', () => {});
  const started = new Promise<void>((resolve, reject) => {
    createInterface(java.stdout).on('line', (line) => line === 'started' && resolve());
    closed.then(() => reject(new Error(`Hadoop's ${name} did not start.\n${complaints}`)), reject);
  });
  const stop = () => {
    java.stdin.end();
    return closed;
  };
  return { started, stop };
}

export async function startHadoop(folder: string): Promise<RunningCluster> {
  buildDriver();
  const addresses = await freeAddresses(MANAGER_ADDRESSES.map((name) => `yarn.resourcemanager.${name}address`));
  const site = {
    ...SITE,
    ...addresses,
    'hadoop.tmp.dir': folder,
    'yarn.node-labels.fs-store.root-dir': `file://${folder}/labels`,
    'yarn.resourcemanager.hostname': 'localhost',
    'yarn.resourcemanager.bind-host': LOOPBACK,
    'yarn.nodemanager.hostname': 'localhost',
    'yarn.nodemanager.bind-host': LOOPBACK,
    'yarn.nodemanager.localizer.address': 'localhost:0',
    'yarn.nodemanager.webapp.address': 'localhost:0',
    'yarn.nodemanager.vmem-check-enabled': 'false',
    'yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage': '100',
  };
  writeFileSync(join(folder, 'yarn-site.xml'), propertiesXml(site));
  writeFileSync(join(folder, 'capacity-scheduler.xml'), propertiesXml(QUEUES));
  writeFileSync(join(folder, 'core-site.xml'), propertiesXml({}));

  const daemons: ReturnType<typeof startDaemon>[] = [];
  const stop = async () => void (await Promise.all(daemons.map((daemon) => daemon.stop())));
  try {
    daemons.push(startDaemon(folder, 'resourcemanager', {}));
    await daemons[0]?.started;
    daemons.push(...nodeKeys(folder).map((keys) => startDaemon(folder, 'nodemanager', keys)));
    await Promise.all(daemons.map(({ started }) => started));
  } catch (error) {
    await stop();
    throw error;
  }

  const master = ['java', ...javaArguments('Master', folder)].map(shellWord).join(' ');
  return {
    web: `http://${addresses['yarn.resourcemanager.webapp.address']?.replace('localhost', LOOPBACK)}`,
    sign: (url) => url.searchParams.set('user.name', userInfo().username),
    submit: (kind, bySubmitRoute) =>
      bySubmitRoute(
        `${master} ${kind === 'holding' ? `${LABEL} ${HELD_CONTAINERS}` : ''} 1><LOG_DIR>/stdout 2><LOG_DIR>/stderr`,
      ),
    stop,
  };
}
