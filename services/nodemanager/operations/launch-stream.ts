import type { Principal } from '../../../lib/auth/tokens.ts';
import { ContainerStart, type Reason } from '../../../lib/protocol/messages.ts';
import { explain, reasonOf } from '../../../lib/reasons/reasons.ts';
import type { Wire, WireListener } from '../../../lib/stream/wire.ts';
import type { NodeRuntime } from '../runtime.ts';

/** Answers are kept for a caller that does not read them, up to this many. */
const MOST_UNREAD_ANSWERS = 100_000;

/** The node's end of a Launch stream. A caller that it hangs up on dials again, and hears the cause then. */
export function serveLaunches(
  runtime: NodeRuntime,
  wire: Wire<Reason>,
  caller: Principal,
): WireListener<ContainerStart> {
  let unread = 0;
  const hangUp = (detail: string) => wire.close(explain({ code: 'STREAM_BROKEN', detail }));
  return {
    frame({ messages }) {
      const containers = messages.map(({ body }) => body ?? ContainerStart.create());
      try {
        runtime.requireStillGood(caller);
        const { refusals } = runtime.startContainers({ containers }, caller);
        const refused = new Map(Object.entries(refusals));
        const answers = containers.map(({ grant }) => ({ body: refused.get(grant?.containerId ?? '') }));
        if (!wire.write({ messages: answers })) unread += answers.length + 1;
        if (unread > MOST_UNREAD_ANSWERS) hangUp('its answers are not read');
      } catch (error) {
        hangUp(reasonOf(error).message);
      }
    },
    drained() {
      unread = 0;
    },
    closed() {},
  };
}
