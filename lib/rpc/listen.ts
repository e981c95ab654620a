import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import { type Address, formatAddress, isLoopback } from '../address.ts';
import { HeddleError, messageOf } from '../reasons/reasons.ts';
import type { Protection } from '../tls/identity.ts';

export interface Endpoint extends Protection {
  address: Address;
  /** The key that sets the address, to name when it cannot be used. */
  key: string;
  /** Take a free port if this one is in use. */
  orAnyPort?: boolean;
}

/** Returns the port that was bound. */
export async function listen(server: Server, endpoint: Endpoint): Promise<number> {
  const { address, key, orAnyPort, identity, allowsPlaintext } = endpoint;
  try {
    await once(server.listen(address.port, address.host), 'listening');
  } catch (error) {
    const facts = { address: formatAddress(address), key };
    if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') {
      throw new HeddleError({ code: 'CANNOT_LISTEN', ...facts, detail: messageOf(error) });
    }
    if (orAnyPort) return listen(server, { ...endpoint, address: { ...address, port: 0 }, orAnyPort: false });
    throw new HeddleError({ code: 'PORT_IN_USE', ...facts });
  }
  // What was bound is judged, since a name may resolve to anything. No connection has been accepted yet.
  const bound = server.address() as AddressInfo;
  if (identity || allowsPlaintext || isLoopback(bound.address)) return bound.port;
  server.close();
  throw new HeddleError({ code: 'PLAINTEXT_REFUSED', address: formatAddress(address) });
}
