// This machine's own addresses.
import { createSocket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { networkInterfaces } from 'node:os';
import { type Address, isLoopback } from '../address.ts';

/** Set aside for documentation, so the route to it is the default route. */
const ELSEWHERE = { host: '203.0.113.1', port: 9 };

/** The address that packets to a peer would leave from. Connecting a datagram socket sends none. */
export async function addressToward({ host, port }: Address): Promise<string> {
  const found = await lookup(host, { all: true });
  const peer = found.find(({ family }) => family === 4) ?? found[0];
  const socket = createSocket(peer?.family === 6 ? 'udp6' : 'udp4');
  try {
    socket.connect(port, peer?.address);
    await once(socket, 'connect');
    return socket.address().address;
  } finally {
    socket.close();
  }
}

/** The address of the default route, else of the first interface that is not loopback. */
export function outwardAddress(): Promise<string | undefined> {
  const all = Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? []);
  const first = all.find(({ address, family }) => family === 'IPv4' && !isLoopback(address));
  return addressToward(ELSEWHERE).catch(() => first?.address);
}
