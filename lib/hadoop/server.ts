import { createServer, type Socket } from 'node:net';
import { formatAddress } from '../address.ts';
import { HeddleError, hasCode } from '../reasons/reasons.ts';
import { type Endpoint, listen } from '../rpc/listen.ts';
import { Connection, type Gateway } from './connection.ts';

/** Hadoop's clients ping only while a call is open, so the system must notice one that has vanished. */
const KEEP_ALIVE = { keepAlive: true, keepAliveInitialDelay: 30_000 };

/** The Hadoop IPC front end of a daemon's operations. */
export class HadoopServer {
  private readonly server = createServer({ noDelay: true, ...KEEP_ALIVE });
  private readonly sockets = new Set<Socket>();

  constructor(gateway: Gateway) {
    this.server.on('connection', (socket) => {
      this.sockets.add(socket.once('close', () => this.sockets.delete(socket)));
      gateway.operations.quotas.accept(socket);
      new Connection(socket, gateway);
    });
  }

  /** Returns the port that was bound. The protocol has no TLS, so the daemon's certificate does not open the network. */
  async listen(endpoint: Endpoint): Promise<number> {
    try {
      return await listen(this.server, { ...endpoint, identity: undefined });
    } catch (error) {
      if (!hasCode(error, 'PLAINTEXT_REFUSED')) throw error;
      const { address, key } = endpoint;
      throw new HeddleError({ code: 'HADOOP_PLAINTEXT_REFUSED', address: formatAddress(address), key });
    }
  }

  close(): void {
    this.server.close();
    this.hangUp();
  }

  /** Breaks every connection, and goes on listening. */
  hangUp(): void {
    for (const socket of this.sockets) socket.destroy();
  }
}
