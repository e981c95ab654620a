import { randomBytes } from 'node:crypto';
import { type Cancel, every } from '../../../lib/clock.ts';
import type { TokensDefinition } from '../../../lib/protocol/messages.ts';
import { REVIEW_MS } from '../../../lib/rpc/open-streams.ts';
import type { Handlers, Operations } from '../../../lib/rpc/operations.ts';
import { systemClock } from '../../../lib/system/clock.ts';
import { retireKeys, rotateKey } from '../core/access/keys.ts';
import { issue, listTokens, requireStillGood, revoke } from '../core/access/tokens.ts';
import type { State } from '../core/state.ts';
import type { Backend } from './backend.ts';

const random = (bytes: number) => randomBytes(bytes).toString('hex');

export function tokenHandlers({ calls: { call }, writeTokenFiles }: Backend): Handlers<typeof TokensDefinition> {
  return {
    issue: (request, caller) => call((state) => issue(state, caller, request, random(6))),
    list: () => call(listTokens),
    revoke: ({ id }, caller) => call((state) => revoke(state, caller, id)),
    async rotateKey(_request, caller) {
      const change = await call((state) => rotateKey(state, caller, random));
      writeTokenFiles();
      return change;
    },
    retireKeys: ({ force }, caller) => call((state) => retireKeys(state, caller, force)),
  };
}

/** Ends the streams whose tokens are no longer good, until the function returned is called. */
export function keepReviewingStreams({ streams }: Operations, state: State): Cancel {
  return every(systemClock, REVIEW_MS, () => streams.review((caller) => requireStillGood(state, caller)));
}
