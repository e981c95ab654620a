// Keeps the pages of other sites from using a browser's place on the network, or its cookie.
import { lookupService } from 'node:dns/promises';
import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import type { Configuration } from '../config/configuration.ts';
import { clusterKeys } from '../config/keys/cluster.ts';
import { isolationKeys } from '../config/keys/isolation.ts';
import { nodeManagerKeys } from '../config/keys/nodemanager.ts';
import { resourceManagerKeys } from '../config/keys/resourcemanager.ts';
import { addressesOfManagers } from '../config/managers.ts';
import { HeddleError } from '../reasons/reasons.ts';

/** The name in a Host header, an origin or a setting, in lower case. Empty if there is none. */
function nameIn(text: string): string {
  const url = text.includes('://') ? text : `http://${text}`;
  return URL.canParse(url) ? new URL(url).hostname.replace(/^\[|\]$|\.$/g, '') : '';
}

/** No stranger's DNS server answers for an address, a name without a dot, or one under .localhost. */
const cannotBeRebound = (name: string) => isIP(name) !== 0 || /^[\w-]+$|\.localhost$/.test(name);

export class OriginGuard {
  private readonly listed: Set<string>;
  private readonly known: Set<string>;
  /** What the system calls each of this machine's addresses. */
  private readonly fullNames = new Map<string, Promise<string | undefined>>();

  constructor(configuration: Configuration) {
    const namesIn = (texts: string[]) => new Set(texts.map(nameIn).filter(Boolean));
    this.listed = namesIn(configuration.get(isolationKeys.allowedHosts));
    this.known = namesIn([
      ...this.listed,
      hostname(),
      `${hostname()}.local`,
      configuration.get(clusterKeys.resourceManagerHost),
      ...addressesOfManagers(configuration, clusterKeys.resourceManagerAddress),
      ...addressesOfManagers(configuration, resourceManagerKeys.webAddress),
      configuration.get(nodeManagerKeys.address).host,
      configuration.get(nodeManagerKeys.webAddress).host,
    ]);
  }

  /** A page that points its own name at this machine is of the same origin, but still sends that name. */
  async requireOwnHost({ headers: { host }, socket }: IncomingMessage): Promise<void> {
    // Every browser sends one.
    if (host === undefined) return;
    const name = nameIn(host);
    if (cannotBeRebound(name) || this.known.has(name) || name === (await this.fullNameOf(socket.localAddress))) return;
    throw new HeddleError({ code: 'HOST_NOT_ALLOWED', host });
  }

  /** Another site may link to a page here, and do no more. */
  requireOwnSite({ method, headers }: IncomingMessage): void {
    const { origin, host, 'sec-fetch-site': site = 'none', 'sec-fetch-dest': destination } = headers;
    const isAllowed =
      origin === undefined
        ? ['none', 'same-origin'].includes(String(site)) || (method === 'GET' && destination === 'document')
        : origin.replace(/^https?:\/\//, '') === host?.toLowerCase() || this.listed.has(nameIn(origin));
    if (!isAllowed) throw new HeddleError({ code: 'CROSS_SITE_REQUEST' });
  }

  private fullNameOf(address = ''): Promise<string | undefined> {
    const lookUp = async () => nameIn((await lookupService(address.replace(/^::ffff:/, ''), 0)).hostname);
    const name = this.fullNames.get(address) ?? lookUp().catch(() => undefined);
    this.fullNames.set(address, name);
    return name;
  }
}
