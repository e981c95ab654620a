// Without pings, a frozen peer goes unnoticed for good. Only a silent one needs them, and nodes are never silent.
import type { Http2Session } from 'node:http2';

const LOOK_MS = 2500;
/** Of looks in a row that find nothing read. The first sends the ping, which leaves 5 s for its answer. */
const MOST_SILENT_LOOKS = 3;

export class Keepalive {
  private readonly peers = new Map<Http2Session, { bytesRead: number; silentLooks: number; hangUp(): void }>();
  private timer: NodeJS.Timeout | undefined;

  get sessions(): Iterable<Http2Session> {
    return this.peers.keys();
  }

  /** `hangUp` breaks the socket. A destroyed session only ends it, which waits for the peer to read what is left. */
  watch(session: Http2Session, hangUp = () => {}): void {
    this.peers.set(session, { bytesRead: -1, silentLooks: 0, hangUp });
    this.timer ??= setInterval(() => this.look(), LOOK_MS).unref();
    session.once('close', () => {
      this.peers.delete(session);
      if (this.peers.size > 0) return;
      clearInterval(this.timer);
      this.timer = undefined;
    });
  }

  private look(): void {
    for (const [session, peer] of this.peers) {
      const { bytesRead } = session.destroyed ? peer : session.socket;
      peer.silentLooks = bytesRead === peer.bytesRead ? peer.silentLooks + 1 : 0;
      peer.bytesRead = bytesRead;
      if (peer.silentLooks === 1 && !session.destroyed) session.ping(() => {});
      if (peer.silentLooks !== MOST_SILENT_LOOKS) continue;
      session.destroy();
      peer.hangUp();
    }
  }
}
