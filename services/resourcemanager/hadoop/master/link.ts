// An Allocate session within the process. Unlike a StreamClient it never beats by itself, so the core hears from an
// AppMaster exactly when that AppMaster calls.
import type { FromMaster, Reason, ToMaster } from '../../../../lib/protocol/messages.ts';
import { Session } from '../../../../lib/stream/session.ts';
import type { Accept, WireListener } from '../../../../lib/stream/wire.ts';

export type OpenAllocate = Accept<ToMaster, FromMaster>;

export interface LinkHandler {
  /** It must not send: the core may be in the middle of a turn. */
  received(news: ToMaster): void;
  closed(reason: Reason): void;
}

export class Link {
  private readonly session = new Session<FromMaster, ToMaster>('');
  private readonly core: WireListener<FromMaster>;

  constructor(attemptId: string, open: OpenAllocate, handler: LinkHandler) {
    const { session } = this;
    this.core = open({
      write(frame) {
        for (const news of session.receive(frame)) handler.received(news);
        return true;
      },
      close(reason) {
        session.detach();
        if (reason) handler.closed(reason);
      },
    });
    const write = (frame: Parameters<WireListener<FromMaster>['frame']>[0]) => {
      this.core.frame(frame);
      return true;
    };
    session.attach({ write, close: () => {} }, 0);
    write(session.opening({ peer: attemptId }));
  }

  /** With no messages, it is a beat. */
  send(messages: readonly FromMaster[]): void {
    for (const message of messages) this.session.queue(message);
    if (messages.length > 0) this.session.flush();
    else this.session.beat();
  }
}
