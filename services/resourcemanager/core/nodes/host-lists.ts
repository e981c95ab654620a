// Which nodes may be in the cluster.
import { parseAddress } from '../../../../lib/address.ts';
import type { NodeDescription } from '../../../../lib/protocol/messages.ts';
import type { Cause } from '../../../../lib/reasons/reasons.ts';

/** By name or host, in lower case: its own timeout in seconds, if it has one. */
export type HostList = ReadonlyMap<string, number | undefined>;

export interface HostLists {
  /** If it is empty, every node is included. */
  included: HostList;
  excluded: HostList;
  hasNoFiles?: boolean;
  /** Negative for none. */
  timeoutSeconds: number;
}

export const NO_HOST_LISTS: HostLists = { included: new Map(), excluded: new Map(), timeoutSeconds: -1 };

export function namesOf({ name, address }: NodeDescription): string[] {
  return [name, parseAddress(address)?.host ?? name, address].map((each) => each.toLowerCase());
}

/** Why the lists keep a node out, if they do. */
export function barOf({ included, excluded }: HostLists, description: NodeDescription): Cause | undefined {
  const names = namesOf(description);
  if (names.some((name) => excluded.has(name))) return { code: 'NODE_EXCLUDED', node: description.name };
  if (included.size === 0 || names.some((name) => included.has(name))) return undefined;
  return { code: 'NODE_NOT_INCLUDED', node: description.name };
}
