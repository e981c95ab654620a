// Finds the cluster that a command is meant for, and the token that opens it.
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { formatAddress, parseAddress } from '../lib/address.ts';
import { Configuration } from '../lib/config/configuration.ts';
import { clusterKeys } from '../lib/config/keys/cluster.ts';
import { resourceManagerKeys } from '../lib/config/keys/resourcemanager.ts';
import { namesResourceManagers, resourceManagerAddresses } from '../lib/config/managers.ts';
import { HeddleError, messageOf } from '../lib/reasons/reasons.ts';
import { adminTokenFile } from '../lib/system/credentials.ts';

export interface Connection {
  /** The ResourceManager's, as host:port. With high availability, all of them, with commas between. */
  address: string;
  token: string | undefined;
}

/** `$HEDDLE_HOME/cluster.json`, which `heddle up` writes. */
export interface ClusterFile {
  rpc: string;
  web: string;
  token: string;
  /** By `resourcemanager` or a node's name. */
  pids: Record<string, number>;
}

export const heddleHome = (environment: NodeJS.ProcessEnv): string =>
  resolve(environment.HEDDLE_HOME || join(homedir(), '.heddle'));

export const clusterFilePath = (home: string): string => join(home, 'cluster.json');

/** Undefined if there is none. Fields beyond those of ClusterFile are passed on unchecked. */
export function readClusterFile<File extends ClusterFile = ClusterFile>(home: string): File | undefined {
  const path = clusterFilePath(home);
  const text = readIfPresent(path);
  if (text === undefined) return undefined;
  try {
    const file: File = JSON.parse(text);
    if (parseAddress(file.rpc) && typeof file.token === 'string') return file;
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
    const address = tidyAddresses(named);
    if (token) return { address, token };
    // A token found on this machine goes only to the cluster that it belongs to.
    const local = [startedByUp(home), startedByHand(home, configuration)];
    return { address, token: local.find((connection) => connection?.address === address)?.token };
  }
  const local = startedByUp(home) ?? startedByHand(home, configuration);
  if (!local) throw new HeddleError({ code: 'NO_CLUSTER_FOUND', home });
  return { address: local.address, token: token ?? local.token };
}

function tidyAddresses(text: string): string {
  const addresses = text.split(',').map((entry) => {
    const parsed = parseAddress(entry);
    if (!parsed) throw new HeddleError({ code: 'BAD_RM_ADDRESS', text });
    return formatAddress(parsed);
  });
  return addresses.join();
}

function startedByUp(home: string): Connection | undefined {
  const file = readClusterFile(home);
  return file && { address: file.rpc, token: file.token };
}

function startedByHand(home: string, given: Configuration): Connection | undefined {
  const configuration = given.withDefaults({ [clusterKeys.home.name]: home });
  const token = readIfPresent(adminTokenFile(configuration.get(resourceManagerKeys.stateDirectory)))?.trim();
  if (!token && !namesResourceManagers(given)) return undefined;
  return { address: resourceManagerAddresses(configuration), token };
}

function readIfPresent(path: string): string | undefined {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw new HeddleError({ code: 'CREDENTIALS_UNREADABLE', path, detail: messageOf(error) });
  }
}
