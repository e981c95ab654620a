// The ResourceManager's certificate, and what it tells others to expect of it.
import { hostname } from 'node:os';
import { join } from 'node:path';
import { parseAddress } from '../../lib/address.ts';
import type { Configuration } from '../../lib/config/configuration.ts';
import { clusterKeys } from '../../lib/config/keys/cluster.ts';
import { fileKeys } from '../../lib/config/keys/files.ts';
import { resourceManagerKeys as keys } from '../../lib/config/keys/resourcemanager.ts';
import { tlsKeys } from '../../lib/config/keys/tls.ts';
import { addressesOfManagers, managerIds } from '../../lib/config/managers.ts';
import { systemClock } from '../../lib/system/clock.ts';
import { type Identity, type Protection, protectionOf } from '../../lib/tls/identity.ts';
import type { Published } from '../../lib/tls/published.ts';
import { siteOf, withPin } from '../../lib/tls/target.ts';

/** Several ResourceManagers keep one generated key in the directory that they share, so one pin reaches them all. */
export function openProtection(configuration: Configuration): Promise<Protection> {
  const isShared = managerIds(configuration).length > 0;
  const hosts = [keys.webAddress, clusterKeys.resourceManagerAddress]
    .flatMap((key) => addressesOfManagers(configuration, key))
    .flatMap((address) => parseAddress(address)?.host ?? []);
  const directory = join(configuration.get(isShared ? fileKeys.directory : keys.stateDirectory), 'tls');
  return protectionOf(
    configuration,
    { directory, hosts: isShared ? hosts : [...hosts, hostname()] },
    systemClock.now(),
  );
}

export function publishedBy(
  configuration: Configuration,
  identity: Identity | undefined,
  bound: { rpc: string; web: string },
): Published {
  const { pin, certificateFile } = identity ?? {};
  const expected = pin && (configuration.get(tlsKeys.pin) || pin);
  if (managerIds(configuration).length === 0)
    return { rpc: withPin(bound.rpc, expected), sites: [bound.web], certificateFile };
  const addresses = addressesOfManagers(configuration, clusterKeys.resourceManagerAddress);
  return {
    rpc: addresses.map((address) => withPin(address, expected)).join(),
    sites: addressesOfManagers(configuration, keys.webAddress).map((httpAddress) => siteOf({ httpAddress, pin })),
    certificateFile,
  };
}
