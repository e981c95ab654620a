// What `resourcemanager --network` and `nodemanager --join` stand for. Both yield to settings that are given.
import { bracketed, isLoopback, parseAddress } from '../../lib/address.ts';
import type { Configuration } from '../../lib/config/configuration.ts';
import { clusterKeys } from '../../lib/config/keys/cluster.ts';
import { nodeManagerKeys } from '../../lib/config/keys/nodemanager.ts';
import { resourceManagerKeys } from '../../lib/config/keys/resourcemanager.ts';
import { tlsKeys } from '../../lib/config/keys/tls.ts';
import { namesResourceManagers } from '../../lib/config/managers.ts';
import { HeddleError, messageOf } from '../../lib/reasons/reasons.ts';
import { addressToward, outwardAddress } from '../../lib/system/network.ts';
import { splitTarget } from '../../lib/tls/target.ts';
import { diagnose } from '../../lib/tls/verify.ts';
import type { Settings } from '../local/record.ts';

export async function networkDefaults(configuration: Configuration): Promise<Settings> {
  const isNamed = namesResourceManagers(configuration);
  const host = isNamed ? configuration.get(clusterKeys.resourceManagerHost) : await outwardAddress();
  if (!host) throw new HeddleError({ code: 'NO_NETWORK_ADDRESS' });
  return {
    [tlsKeys.isEnabled.name]: 'true',
    [clusterKeys.resourceManagerHost.name]: host,
    // A host's name often resolves to loopback on the host itself.
    [resourceManagerKeys.bindHost.name]: host.includes(':') ? '::' : '0.0.0.0',
  };
}

/** Fails at once on a wrong pin, which a node that is running would only log. */
export async function joinDefaults(configuration: Configuration): Promise<Settings> {
  const targets = configuration.get(tlsKeys.join).split(',');
  const objections = await Promise.all(targets.map(diagnose));
  const [objection] = objections;
  if (objection && objections.every(Boolean)) throw new HeddleError(objection);
  const { address, pin } = splitTarget(targets[0] ?? '');
  return {
    [tlsKeys.isEnabled.name]: String(pin !== ''),
    ...(!configuration.has(nodeManagerKeys.host) && { [nodeManagerKeys.host.name]: await hostSeenFrom(address) }),
  };
}

async function hostSeenFrom(address: string): Promise<string> {
  const { host = '', port = 0 } = parseAddress(address) ?? {};
  const own = await addressToward({ host, port }).catch((error) => {
    throw new HeddleError({ code: 'NO_ROUTE_TO_MANAGER', address, detail: messageOf(error) });
  });
  // A node on the ResourceManager's machine must still be within reach of the other nodes.
  return bracketed(isLoopback(own) && !isLoopback(host) ? ((await outwardAddress()) ?? own) : own);
}
