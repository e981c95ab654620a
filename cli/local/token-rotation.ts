import { heddleHome, readClusterFile } from '../../client/connection.ts';
import { resourceManagerKeys } from '../../lib/config/keys/resourcemanager.ts';
import { readCredentials } from '../../lib/system/credentials.ts';
import { readRecord, writeClusterFile } from './record.ts';

/** If `up` started the cluster at that address, gives cluster.json the admin's new token. */
export function followRotation(environment: NodeJS.ProcessEnv, address: string): void {
  const home = heddleHome(environment);
  const file = readClusterFile(home);
  if (file?.rpc !== address) return;
  const directory = readRecord(home)?.daemons[0]?.overrides[resourceManagerKeys.stateDirectory.name];
  if (directory) writeClusterFile(home, { ...file, token: readCredentials(directory).adminToken });
}
