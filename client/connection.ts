// Finds the cluster that a command is meant for, and the token that opens it.

import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { Configuration } from '../lib/config/configuration.ts';
import { clusterKeys } from '../lib/config/keys/cluster.ts';
import { resourceManagerKeys } from '../lib/config/keys/resourcemanager.ts';
import { namesResourceManagers, resourceManagerAddresses } from '../lib/config/managers.ts';
import { decodeText, secretIn } from '../lib/config/text-file.ts';
import { HeddleError, messageOf } from '../lib/reasons/reasons.ts';
import { adminTokenFile } from '../lib/system/credentials.ts';
import { leadsTo, type Published, publishedFile } from '../lib/tls/published.ts';
import { parseTargets, splitTarget, withoutPins, withPin } from '../lib/tls/target.ts';

export interface Connection {
  /** The ResourceManager's, as host:port, or under TLS host:port#PIN. With high availability, all of them, with commas between. */
  address: string;
  token: string | undefined;
}

/** `$HEDDLE_HOME/cluster.json`, which `heddle up` writes. */
export interface ClusterFile {
  rpc: string;
  web: string;
  token: string;
  /** Where Hadoop's RPC is served, under `up --hadoop`. */
  hadoop?: string | undefined;
  /** By `resourcemanager` or a node's name. */
  pids: Record<string, number>;
}

export const heddleHome = (environment: NodeJS.ProcessEnv): string =>
  resolve(environment.HEDDLE_HOME || join(homedir(), '.heddle'));

export const clusterFilePath = (home: string): string => join(home, 'cluster.json');

/** Where `up --hadoop` writes the configuration for Hadoop's clients. */
export const hadoopFolderIn = (home: string): string => join(home, 'hadoop-conf');

/**
 * What Spark needs to reach the cluster.
 * Its driver would otherwise listen on the network, where its UI turns away even this machine's browser.
 */
export const sparkVariables = (home: string, environment: NodeJS.ProcessEnv) => ({
  HADOOP_CONF_DIR: hadoopFolderIn(home),
  SPARK_LOCAL_IP: environment.SPARK_LOCAL_IP || '127.0.0.1',
});

/** $HADOOP_CONF_DIR, unless `heddle env` set it: the addresses in that folder serve Hadoop's clients only. */
export function configurationFolder(environment: NodeJS.ProcessEnv): string | undefined {
  const folder = environment.HADOOP_CONF_DIR;
  return folder && resolve(folder) !== hadoopFolderIn(heddleHome(environment)) ? folder : undefined;
}

/** Undefined if there is none. Fields beyond those of ClusterFile are passed on unchecked. */
export function readClusterFile<File extends ClusterFile = ClusterFile>(home: string): File | undefined {
  const path = clusterFilePath(home);
  const text = readIfPresent(path);
  if (text === undefined) return undefined;
  try {
    const file: File = JSON.parse(text);
    if (parseTargets(file.rpc) && typeof file.token === 'string') return file;
  } catch {
    // Whatever is wrong with it, the fix is the same.
  }
  throw new HeddleError({ code: 'BAD_CLUSTER_FILE', path });
}

/** HEDDLE_RM and HEDDLE_TOKEN, else the cluster that `heddle up` started, else a ResourceManager started by hand. */
export function findConnection(environment: NodeJS.ProcessEnv, configuration = new Configuration()): Connection {
  const home = heddleHome(environment);
  const token = environment.HEDDLE_TOKEN?.trim() || undefined;
  const named = environment.HEDDLE_RM?.trim();
  if (named) {
    const address = parseTargets(named);
    if (!address) throw new HeddleError({ code: 'BAD_RM_ADDRESS', text: named });
    if (token) return { address, token };
    // A token found on this machine goes only to the cluster that it belongs to, and only under that one's pin.
    const isNamed = (own?: Connection) => own && [own.address, withoutPins(own.address)].includes(address);
    return [startedByUp(home), startedByHand(home, configuration)].find(isNamed) ?? { address, token: undefined };
  }
  const local = startedByUp(home) ?? startedByHand(home, configuration);
  if (!local) throw new HeddleError({ code: 'NO_CLUSTER_FOUND', home });
  return { address: local.address, token: token ?? local.token };
}

function startedByUp(home: string): Connection | undefined {
  const file = readClusterFile(home);
  return file && { address: file.rpc, token: file.token };
}

function startedByHand(home: string, given: Configuration): Connection | undefined {
  const configuration = given.withDefaults({ [clusterKeys.home.name]: home });
  const directory = configuration.get(resourceManagerKeys.stateDirectory);
  const published = readPublished(directory);
  const address = namesResourceManagers(given) ? pinnedManagers({ HEDDLE_HOME: home }, configuration) : published?.rpc;
  if (address === undefined) return undefined;
  // The configuration may be another cluster's, as when HADOOP_CONF_DIR is production's.
  return { address, token: leadsTo(published, address) ? adminTokenIn(directory) : undefined };
}

function adminTokenIn(stateDirectory: string): string | undefined {
  const path = adminTokenFile(stateDirectory);
  return secretIn(readIfPresent(path) ?? '', path) || undefined;
}

/** Those that the configuration names. If it has no pin, that of HEDDLE_RM or of this home's ResourceManager serves. */
export function pinnedManagers(environment: NodeJS.ProcessEnv, given: Configuration): string {
  const configuration = given.withDefaults({ [clusterKeys.home.name]: heddleHome(environment) });
  const known = environment.HEDDLE_RM || readPublished(configuration.get(resourceManagerKeys.stateDirectory))?.rpc;
  const { pin } = splitTarget(known?.split(',')[0]?.trim() ?? '');
  const pinned = (target: string) => (target.includes('#') ? target : withPin(target, pin));
  return resourceManagerAddresses(configuration).split(',').map(pinned).join();
}

/** Undefined unless a ResourceManager has started with this state directory. */
export function readPublished(stateDirectory: string): Published | undefined {
  const path = publishedFile(stateDirectory);
  const text = readIfPresent(path);
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch (error) {
    throw new HeddleError({ code: 'CREDENTIALS_UNREADABLE', path, detail: messageOf(error) });
  }
}

function readIfPresent(path: string): string | undefined {
  try {
    return decodeText(readFileSync(path));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw new HeddleError({ code: 'CREDENTIALS_UNREADABLE', path, detail: messageOf(error) });
  }
}
