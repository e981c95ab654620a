// Application ids. Each start has a cluster id of its own, so none is ever issued twice.
import { requireOwner } from '../../../../lib/auth/access.ts';
import type { Principal } from '../../../../lib/auth/tokens.ts';
import { formatApplicationId, parseApplicationId } from '../../../../lib/ids.ts';
import type { NewApplicationResult } from '../../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import { records } from '../../store/records.ts';
import { leavesOf, maximumCapability } from '../queues.ts';
import type { State } from '../state.ts';

// Nothing says that a client has given an id up, so the oldest lapse.
const MOST_UNUSED_IDS = 10_000;

export const canonicalId = (id: string): string => formatApplicationId(parseApplicationId(id));

export const nextId = (state: State): string =>
  formatApplicationId({ clusterId: state.clusterId, sequence: ++state.lastApplicationSequence });

export function issueId(state: State, { user }: Principal): NewApplicationResult {
  const applicationId = nextId(state);
  state.issuedIds.set(applicationId, user);
  state.outbox.write(records.issuedIds.put({ applicationId, user }, applicationId));
  const [oldest = ''] = state.issuedIds.keys();
  if (state.issuedIds.size > MOST_UNUSED_IDS) withdraw(state, oldest);
  return { applicationId, maximumCapability: maximumCapability(state, leavesOf(state)) };
}

/** Uses up an id that was issued to the caller. */
export function claimId(state: State, principal: Principal, given: string): string {
  const applicationId = canonicalId(given);
  const user = state.issuedIds.get(applicationId);
  if (user === undefined) throw new HeddleError({ code: 'ID_NOT_ISSUED', applicationId });
  requireOwner(principal, user, applicationId);
  withdraw(state, applicationId);
  return applicationId;
}

function withdraw(state: State, applicationId: string): void {
  state.issuedIds.delete(applicationId);
  state.outbox.write(records.issuedIds.delete(applicationId));
}

export const requestKey = (user: string, requestId: string): string => `${user} ${requestId}`;
