// Where the ResourceManagers are: one, or with high availability several, each under its id.

import { type Address, formatAddress } from '../address.ts';
import { HeddleError } from '../reasons/reasons.ts';
import { withPin } from '../tls/target.ts';
import type { Configuration } from './configuration.ts';
import { address, type Key, key, text } from './key.ts';
import { clusterKeys } from './keys/cluster.ts';
import { hadoopKeys } from './keys/hadoop.ts';
import { resourceManagerKeys } from './keys/resourcemanager.ts';
import { tlsKeys } from './keys/tls.ts';

/** An address key as one ResourceManager has it: `KEY.ID`, else the usual port on `yarn.resourcemanager.hostname.ID`. */
export function ofManager({ name, fallback = '', about }: Key<Address>, id: string): Key<Address> {
  const host = clusterKeys.resourceManagerHost.name;
  return key(`${name}.${id}`, address, { fallback: fallback.replace(host, `${host}.${id}`), about });
}

/** Every key that says where this ResourceManager is. */
export function keysOfManager(id: string, servesHadoop: boolean): Key<unknown>[] {
  const { name, about } = clusterKeys.resourceManagerHost;
  const addresses = [clusterKeys.resourceManagerAddress, resourceManagerKeys.webAddress];
  if (servesHadoop) addresses.push(hadoopKeys.resourceManagerAddress);
  return [key(`${name}.${id}`, text, { about }), ...addresses.map((each) => ofManager(each, id))];
}

/** None without high availability. */
export function managerIds(configuration: Configuration): string[] {
  if (!configuration.get(clusterKeys.isHighlyAvailable)) return [];
  const ids = configuration.get(clusterKeys.managerIds);
  if (ids.length === 0) throw new HeddleError({ code: 'NO_MANAGER_IDS' });
  return ids;
}

/** What an address key is for each ResourceManager, as host:port. */
export function addressesOfManagers(configuration: Configuration, addressKey: Key<Address>): string[] {
  const keys = managerIds(configuration).map((id) => ofManager(addressKey, id));
  return (keys.length > 0 ? keys : [addressKey]).map((each) => formatAddress(configuration.get(each)));
}

/** As HEDDLE_RM has them: host:port, or under TLS host:port#PIN, with commas between. */
export function resourceManagerAddresses(configuration: Configuration): string {
  const pinned = (each: string) => withPin(each, configuration.get(tlsKeys.pin));
  return (
    configuration.get(tlsKeys.join) ||
    addressesOfManagers(configuration, clusterKeys.resourceManagerAddress).map(pinned).join()
  );
}

/** Whether anyone has said where they are. */
export function namesResourceManagers(configuration: Configuration): boolean {
  const { resourceManagerAddress, resourceManagerHost, managerIds: ids } = clusterKeys;
  return [resourceManagerAddress, resourceManagerHost, ids].some((each) => configuration.has(each));
}
