// Turns the configuration, and this machine, into what the node says of itself and how it behaves.
import { availableParallelism, hostname, totalmem } from 'node:os';
import { join, resolve } from 'node:path';
import type { Configuration } from '../../lib/config/configuration.ts';
import type { Key } from '../../lib/config/key.ts';
import { clusterKeys } from '../../lib/config/keys/cluster.ts';
import { isolationKeys } from '../../lib/config/keys/isolation.ts';
import {
  healthScriptKeys,
  nodeManagerKeys as keys,
  RESOURCE_TYPE_PREFIX,
  resourceTypeKey,
} from '../../lib/config/keys/nodemanager.ts';
import { isNodeName } from '../../lib/ids.ts';
import { NodeDescription, type NodeDirectory, type Resource, StorageType } from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { MEMORY, resource, VCORES } from '../../lib/resources.ts';
import type { Retention } from './core/applications.ts';
import { type DiskPolicy, NEVER_FULL } from './core/fullness.ts';
import { GPU } from './core/gpus.ts';
import type { HealthScript } from './health/script-checker.ts';
import type { AccountPolicy } from './isolation/accounts.ts';
import type { Limits } from './limits/monitor.ts';

// Hadoop's share, which leaves the rest to the system.
const SHARE_OF_DETECTED_MEMORY = 0.8;
const USUAL_MOST_USED_PERCENT = 90;
// A laptop that is 95% full may still have room for any job that it will run.
const AMPLE_FREE_MB = 1024;

export interface NodeSettings {
  /** Without its addresses, whose ports are known only once they are bound. */
  description: NodeDescription;
  stateDirectory: string;
  retention: Retention;
  diskPolicy: DiskPolicy;
  /** Unset if they are turned off. */
  diskChecks: { intervalMs: number; timeoutMs: number } | undefined;
  limits: Limits;
  killDelayMs: number;
  supervised: boolean;
  healthScripts: HealthScript[];
  checksHealthFirst: boolean;
  allowsFaults: boolean;
  /** Set if containers run as their submitters. */
  accountPolicy: AccountPolicy | undefined;
}

export function readSettings(configuration: Configuration): NodeSettings {
  const name = configuration.get(keys.name) ?? hostname();
  if (!isNodeName(name)) throw new HeddleError({ code: 'HOST_NAME_UNUSABLE', host: name });
  const inHome = (leaf: string) => join(configuration.get(clusterKeys.home) ?? '.', 'nodes', name, leaf);
  const directories = (key: Key<NodeDirectory[] | undefined>, leaf: string) => {
    const given = configuration.get(key) ?? [{ path: inHome(leaf), type: StorageType.DISK }];
    const byPath = new Map(given.map(({ path, type }) => [resolve(path), type]));
    return [...byPath].map(([path, type]) => ({ path, type }));
  };
  const stateDirectory = resolve(configuration.get(keys.stateDirectory) || inHome('state'));
  const deleteDelaySeconds = configuration.get(keys.deleteDelaySeconds);
  return {
    description: NodeDescription.create({
      name,
      rack: configuration.get(keys.rack),
      label: configuration.get(keys.label),
      attributes: configuration.get(keys.attributes),
      resource: resourceOf(configuration),
      localDirectories: directories(keys.localDirectories, 'local'),
      logDirectories: directories(keys.logDirectories, 'logs'),
      drains: configuration.get(keys.drains),
    }),
    stateDirectory,
    retention: {
      localMs: deleteDelaySeconds < 0 ? Number.POSITIVE_INFINITY : deleteDelaySeconds * 1000,
      logsMs: configuration.get(keys.logRetentionSeconds) * 1000,
    },
    diskPolicy: { ...diskPolicyOf(configuration), stateDirectory },
    diskChecks: configuration.get(keys.checksDisks)
      ? { intervalMs: configuration.get(keys.diskIntervalMs), timeoutMs: configuration.get(keys.diskTimeoutMs) }
      : undefined,
    limits: limitsOf(configuration),
    killDelayMs: configuration.get(keys.killDelayMs),
    supervised: configuration.get(keys.supervised),
    healthScripts: healthScriptsOf(configuration),
    checksHealthFirst: configuration.get(keys.checksHealthFirst),
    allowsFaults: configuration.get(keys.allowsFaults),
    accountPolicy: configuration.get(isolationKeys.runsAsSubmitter)
      ? { leastUid: configuration.get(isolationKeys.leastUserId), banned: configuration.get(isolationKeys.bannedUsers) }
      : undefined,
  };
}

function diskPolicyOf(configuration: Configuration): DiskPolicy {
  const givenPercent = configuration.get(keys.mostUsedPercent);
  const mostUsedPercent = givenPercent ?? USUAL_MOST_USED_PERCENT;
  const leastFreeMb = configuration.get(keys.leastFreeMb);
  return {
    ...NEVER_FULL,
    ...(configuration.get(keys.checksUsedPercent) && {
      mostUsedPercent,
      returnUsedPercent: Math.min(configuration.get(keys.returnUsedPercent) ?? 100, mostUsedPercent),
      ampleFreeMb: givenPercent === undefined ? AMPLE_FREE_MB : Number.POSITIVE_INFINITY,
    }),
    ...(configuration.get(keys.checksFreeSpace) && {
      leastFreeMb,
      returnFreeMb: Math.max(configuration.get(keys.returnFreeMb) ?? 0, leastFreeMb),
    }),
    leastHealthyShare: configuration.get(keys.leastHealthyShare),
  };
}

function limitsOf(configuration: Configuration): Limits {
  const intervalMs = configuration.get(keys.memoryIntervalMs) ?? configuration.get(keys.monitorIntervalMs);
  const checksMemory =
    configuration.get(keys.monitorsContainers) && configuration.get(keys.checksMemory) && intervalMs > 0;
  const logs = {
    intervalMs: configuration.get(keys.logIntervalMs),
    directoryBytes: configuration.get(keys.mostLogDirectoryBytes),
    totalBytes: configuration.get(keys.mostLogBytes),
  };
  return {
    memory: checksMemory ? { intervalMs } : undefined,
    logs: configuration.get(keys.checksLogs) ? logs : undefined,
  };
}

function healthScriptsOf(configuration: Configuration): HealthScript[] {
  return configuration.get(keys.healthScripts).flatMap((name) => {
    const own = healthScriptKeys(name);
    const path = configuration.get(own.path);
    if (!path) return [];
    return {
      name,
      path: resolve(path),
      arguments: configuration.get(own.arguments),
      intervalMs: configuration.get(own.intervalMs) ?? configuration.get(keys.healthIntervalMs),
      timeoutMs: configuration.get(own.timeoutMs) ?? configuration.get(keys.healthTimeoutMs),
    };
  });
}

function resourceOf(configuration: Configuration): Resource {
  const named = new Map<string, number>();
  for (const key of configuration.names().filter((each) => each.startsWith(RESOURCE_TYPE_PREFIX))) {
    const name = key.slice(RESOURCE_TYPE_PREFIX.length);
    const isCountable = /^[A-Za-z][\w./-]*$/.test(name) && ![MEMORY, VCORES, 'memory'].includes(name);
    if (!isCountable) throw new HeddleError({ code: 'BAD_NODE_RESOURCE', key });
    const amount = configuration.get(resourceTypeKey(name));
    if (amount > 0) named.set(name === 'yarn.io/gpu' ? GPU : name, amount);
  }
  const [memoryMb, vcores] = [configuration.get(keys.memoryMb), configuration.get(keys.vcores)];
  const memoryBytes = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return resource(
    memoryMb > 0 ? memoryMb : Math.floor((memoryBytes / 2 ** 20) * SHARE_OF_DETECTED_MEMORY),
    vcores > 0 ? vcores : availableParallelism(),
    Object.fromEntries(named),
  );
}
