import { lookup } from 'node:dns/promises';
import { networkInterfaces } from 'node:os';
import type { Configuration } from '../../../lib/config/configuration.ts';
import { clusterKeys } from '../../../lib/config/keys/cluster.ts';
import { haKeys } from '../../../lib/config/keys/ha.ts';
import { managerIds, ofManager } from '../../../lib/config/managers.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';

/** Which ResourceManager this is. Undefined without high availability. */
export async function ownManagerId(configuration: Configuration): Promise<string | undefined> {
  const ids = managerIds(configuration);
  if (ids.length === 0) return undefined;
  const id = configuration.get(haKeys.id);
  if (id && !ids.includes(id)) throw new HeddleError({ code: 'UNKNOWN_MANAGER_ID', id, ids });
  if (id) return id;
  const hosts = ids.map((each) => configuration.get(ofManager(clusterKeys.resourceManagerAddress, each)).host);
  const areLocal = await Promise.all(hosts.map(isLocal));
  const [only, another] = ids.filter((_, index) => areLocal[index]);
  if (only === undefined || another !== undefined) throw new HeddleError({ code: 'OWN_MANAGER_ID_UNCLEAR', ids });
  return only;
}

async function isLocal(host: string): Promise<boolean> {
  const own = Object.values(networkInterfaces()).flatMap((addresses = []) => addresses.map(({ address }) => address));
  const found = await lookup(host, { all: true }).catch(() => []);
  // Debian gives a machine's own name the address 127.0.1.1, which no interface lists.
  return found.some(({ address }) => own.includes(address) || address.startsWith('127.'));
}
