// The variables that a node gives all its containers.
import { accessSync, constants } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isLoopback, parseAddress } from '../../../lib/address.ts';
import type { Configuration } from '../../../lib/config/configuration.ts';
import { nodeManagerKeys as keys } from '../../../lib/config/keys/nodemanager.ts';
import { resourceManagerAddresses } from '../../../lib/config/managers.ts';
import type { NodeDescription } from '../../../lib/protocol/messages.ts';
import { ANY_SIGNED } from '../../../lib/tls/target.ts';
import { isVariableName, type NodeEnvironment } from './launch-script.ts';

const program = (name: string) => fileURLToPath(new URL(name, import.meta.url));
/** What Heddle's own containers run. */
export const PROGRAMS = { appMaster: program('appmaster.js'), mapReduce: program('mapreduce.js') };

export function nodeEnvironment(configuration: Configuration, node: NodeDescription, token: string): NodeEnvironment {
  const inherited = configuration.get(keys.inheritedVariables).flatMap((name) => {
    const value = process.env[name];
    const isSecret = name === 'HEDDLE_TOKEN' || (token !== '' && value?.includes(token));
    return value === undefined || isSecret || !isVariableName(name) ? [] : [[name, value]];
  });
  const portOf = (address: string) => String(parseAddress(address)?.port ?? 0);
  const resourceManager = resourceManagerAddresses(configuration);
  const hadoopHost = parseAddress(node.hadoopAddress ?? node.address)?.host ?? '';
  const isOnLoopback = isLoopback(hadoopHost);
  const { NODE_EXTRA_CA_CERTS } = process.env;
  // Node is slow to load authorities, so only those who need them to verify the ResourceManager get them.
  const trust =
    NODE_EXTRA_CA_CERTS && resourceManager.endsWith(`#${ANY_SIGNED}`)
      ? { NODE_EXTRA_CA_CERTS: resolve(NODE_EXTRA_CA_CERTS) }
      : undefined;
  return {
    inherited: { ...writableHome(), ...Object.fromEntries(inherited) },
    everyContainer: { NM_HOST: node.name, NM_PORT: portOf(node.address), NM_HTTP_PORT: portOf(node.httpAddress) },
    appMaster: {
      HEDDLE_NODE: process.execPath,
      HEDDLE_APPMASTER: PROGRAMS.appMaster,
      HEDDLE_RM: resourceManager,
      ...trust,
    },
    hadoop: {
      // Spark's driver would otherwise listen on the machine's outward address.
      inherited: isOnLoopback ? { SPARK_LOCAL_IP: hadoopHost.includes(':') ? '::1' : '127.0.0.1' } : {},
      everyContainer: {
        // Spark makes its links to logs from this and NM_HTTP_PORT.
        NM_HOST: parseAddress(node.httpAddress)?.host ?? node.name,
        NM_PORT: portOf(node.hadoopAddress ?? node.address),
      },
    },
    noteTaker: {
      HEDDLE_NODE: process.execPath,
      HEDDLE_MAPREDUCE: PROGRAMS.mapReduce,
      HEDDLE_RESOURCEMANAGER: resourceManager,
      ...trust,
    },
  };
}

/** A service account may have none. Then each container's work directory stands in. */
function writableHome(): { HOME?: string } {
  try {
    accessSync(homedir(), constants.W_OK);
    return { HOME: homedir() };
  } catch {
    return {};
  }
}
