// A token is checked when a call begins, and a stream may outlast it by days.
import type { Principal } from '../auth/tokens.ts';
import { explain, HeddleError } from '../reasons/reasons.ts';
import type { Duplex, Streaming } from './operations.ts';

export const REVIEW_MS = 1000;

interface OpenStream {
  caller: Principal;
  end(refusal: HeddleError): void;
}

export class OpenStreams {
  private readonly open = new Set<OpenStream>();

  /** Ends each stream whose caller `check` refuses. */
  review(check: (caller: Principal) => void): void {
    for (const stream of this.open) {
      try {
        check(stream.caller);
      } catch (error) {
        if (!(error instanceof HeddleError)) throw error;
        this.open.delete(stream);
        stream.end(error);
      }
    }
  }

  /** Calls `end` if the caller is refused before `over`. */
  watch(caller: Principal, over: AbortSignal, end: OpenStream['end']): void {
    if (over.aborted) return;
    const stream = { caller, end };
    this.open.add(stream);
    over.addEventListener('abort', () => this.open.delete(stream), { once: true });
  }

  streaming(handler: Streaming<unknown, unknown>): Streaming<unknown, unknown> {
    const { open } = this;
    return async function* (request, caller, cancelled) {
      const stop = new AbortController();
      const cancel = () => stop.abort(cancelled.reason);
      let refusal: HeddleError | undefined;
      const end = (error: HeddleError) => {
        refusal = error;
        stop.abort();
      };
      const stream = { caller, end };
      open.add(stream);
      if (cancelled.aborted) cancel();
      cancelled.addEventListener('abort', cancel);
      try {
        for await (const response of handler(request, caller, stop.signal)) {
          if (refusal) break;
          yield response;
        }
      } catch (error) {
        throw refusal ?? error;
      } finally {
        open.delete(stream);
        cancelled.removeEventListener('abort', cancel);
      }
      if (refusal) throw refusal;
    };
  }

  /** The peer is only told to dial again. It may have a newer token by now, and if not, it hears why then. */
  duplex(handler: Duplex<unknown, unknown>): Duplex<unknown, unknown> {
    return (wire, caller) => {
      const end = (refusal: HeddleError) => {
        const reason = explain({ code: 'STREAM_BROKEN', detail: refusal.reason.code });
        listener.closed(reason);
        wire.close(reason);
      };
      const stream = { caller, end };
      const close: typeof wire.close = (reason) => {
        this.open.delete(stream);
        wire.close(reason);
      };
      const listener = handler({ write: (frame) => wire.write(frame), close }, caller);
      this.open.add(stream);
      return {
        frame: (frame) => listener.frame(frame),
        drained: () => listener.drained(),
        closed: (reason) => {
          this.open.delete(stream);
          listener.closed(reason);
        },
      };
    };
  }

  /** For when they have all been cut off, and nothing will say so. */
  clear(): void {
    this.open.clear();
  }
}
