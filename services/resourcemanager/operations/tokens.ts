import { randomBytes } from 'node:crypto';
import { type Cancel, every } from '../../../lib/clock.ts';
import { type KeyRecord, TokensDefinition } from '../../../lib/protocol/messages.ts';
import { REVIEW_MS } from '../../../lib/rpc/open-streams.ts';
import type { Operations } from '../../../lib/rpc/operations.ts';
import { systemClock } from '../../../lib/system/clock.ts';
import { retireKeys, rotateKey } from '../core/access/keys.ts';
import { issue, listTokens, requireStillGood, revoke } from '../core/access/tokens.ts';
import { promptCalls } from './applications.ts';
import type { Queries } from './calls.ts';

const random = (bytes: number) => randomBytes(bytes).toString('hex');

/** `useKey` hears of the key that signs, now and whenever a new one is durable. */
export function serveTokens(operations: Operations, queries: Queries, useKey: (key: KeyRecord) => void): Cancel {
  const call = promptCalls(queries);
  const announce = () => useKey(queries.runtime.state.keyRecords.at(-1) as KeyRecord);
  announce();
  operations.serve(TokensDefinition, {
    issue: (request, caller) => call((state) => issue(state, caller, request, random(6))),
    list: () => call(listTokens),
    revoke: ({ id }, caller) => call((state) => revoke(state, caller, id)),
    async rotateKey(_request, caller) {
      const change = await call((state) => rotateKey(state, caller, random));
      announce();
      return change;
    },
    retireKeys: ({ force }, caller) => call((state) => retireKeys(state, caller, force)),
  });
  const { state } = queries.runtime;
  return every(systemClock, REVIEW_MS, () => operations.streams.review((caller) => requireStillGood(state, caller)));
}
