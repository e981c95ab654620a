import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import { type Address, formatAddress } from '../address.ts';
import { HeddleError, messageOf } from '../reasons/reasons.ts';

export interface Endpoint {
  address: Address;
  /** The key that sets the address, to name when it cannot be used. */
  key: string;
  /** Take a free port if this one is in use. */
  orAnyPort?: boolean;
}

/** Returns the port that was bound. */
export async function listen(server: Server, { address, key, orAnyPort }: Endpoint): Promise<number> {
  try {
    await once(server.listen(address.port, address.host), 'listening');
    return (server.address() as AddressInfo).port;
  } catch (error) {
    const facts = { address: formatAddress(address), key };
    if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') {
      throw new HeddleError({ code: 'CANNOT_LISTEN', ...facts, detail: messageOf(error) });
    }
    if (orAnyPort) return listen(server, { address: { ...address, port: 0 }, key });
    throw new HeddleError({ code: 'PORT_IN_USE', ...facts });
  }
}
