// What `up --hadoop` adds to a local cluster: its settings, a host for each node, and the clients' configuration.

import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { hadoopFolderIn } from '../../client/connection.ts';
import { formatAcl } from '../../lib/auth/acl.ts';
import type { Configuration } from '../../lib/config/configuration.ts';
import { accessKeys } from '../../lib/config/keys/access.ts';
import { resourceManagerKeys } from '../../lib/config/keys/resourcemanager.ts';
import { propertiesXml } from '../../lib/config/properties-xml.ts';
import { writePrivately } from '../../lib/system/credentials.ts';
import type { Settings } from './record.ts';

const HEAD = '<?xml version="1.0"?>\n<!-- "heddle up" writes this file afresh each time. -->\n';

/** Hadoop's clients only claim a name. That of the account that runs `up` joins the folder's admins. */
export function hadoopSettings(configuration: Configuration): Settings {
  const { users, groups } = configuration.get(accessKeys.admins);
  const admins = { everyone: false, users: [...new Set([...users, configuration.text('user.name') ?? ''])], groups };
  return { [resourceManagerKeys.trustUserName.name]: 'true', [accessKeys.admins.name]: formatAcl(admins) };
}

/** Spark knows a node by its host alone. They start at 127.0.0.2. */
export function unusedLoopbackHost(taken: ReadonlySet<string | undefined>): string {
  for (let index = 0; ; index++) {
    const host = `127.0.${Math.floor(index / 253)}.${(index % 253) + 2}`;
    if (!taken.has(host)) return host;
  }
}

export function writeHadoopFolder(home: string, address: string, web: string, resourceTypes: readonly string[]): void {
  const site = new URL(web);
  const isSecure = site.protocol === 'https:';
  const files: Record<string, Settings> = {
    'core-site.xml': {
      'fs.defaultFS': 'file:///',
      // These would multiply the retries below.
      'ipc.client.connect.max.retries': '0',
    },
    'yarn-site.xml': {
      'yarn.resourcemanager.address': address,
      'yarn.resourcemanager.scheduler.address': address,
      'yarn.resourcemanager.admin.address': address,
      'yarn.http.policy': isSecure ? 'HTTPS_ONLY' : 'HTTP_ONLY',
      [`yarn.resourcemanager.webapp${isSecure ? '.https' : ''}.address`]: site.host,
      'yarn.resourcemanager.connect.retry-interval.ms': '500',
      'yarn.resourcemanager.connect.max-wait.ms': '120000',
      'yarn.client.nodemanager-connect.retry-interval-ms': '500',
      'yarn.client.nodemanager-connect.max-wait-ms': '15000',
      ...(resourceTypes.length > 0 && { 'yarn.resource-types': resourceTypes.join() }),
    },
  };
  const folder = hadoopFolderIn(home);
  mkdirSync(folder, { recursive: true });
  for (const [name, settings] of Object.entries(files))
    writePrivately(join(folder, name), HEAD + propertiesXml(settings));
}
