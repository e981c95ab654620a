import type { Keyring } from '../../../lib/auth/keyring.ts';
import type { Principal } from '../../../lib/auth/tokens.ts';
import { parseContainerId } from '../../../lib/ids.ts';
import type { Grant } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';

/** What the node has learnt from its ResourceManager. */
export interface Registration {
  node: string;
  keys: Keyring;
  epoch: number;
}

export function requireOwnContainer(caller: Principal, containerId: string, isAppMaster: boolean): void {
  if (parseContainerId(containerId).applicationId !== caller.subject) {
    throw new HeddleError({ code: 'OTHER_APPLICATIONS_CONTAINER', containerId, caller: caller.subject ?? caller.user });
  }
  if (isAppMaster) throw new HeddleError({ code: 'MASTER_CONTAINER', containerId });
}

export function requireGenuine(grant: Grant, { node, keys }: Registration): void {
  const { containerId } = grant;
  if (grant.node !== node)
    throw new HeddleError({ code: 'GRANT_FOR_OTHER_NODE', containerId, node, granted: grant.node });
  if (!keys.hasSigned(grant)) throw new HeddleError({ code: 'GRANT_UNSIGNED', containerId });
}

export function requireCurrent({ containerId, expiresMs }: Grant, { epoch }: Registration, nowMs: number): void {
  if (expiresMs <= nowMs) throw new HeddleError({ code: 'GRANT_EXPIRED', containerId, expiresMs });
  // A restarted ResourceManager knows only the containers that nodes reported, and has given this room away.
  if (parseContainerId(containerId).epoch < epoch) throw new HeddleError({ code: 'GRANT_FROM_OLD_EPOCH', containerId });
}
