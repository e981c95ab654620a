import type { HeddleClient } from '../../client/client.ts';
import { claimsOf, type Principal } from '../../lib/auth/tokens.ts';

/** Whose token the client holds, if it holds one. */
export async function callerOf({ cluster, token }: HeddleClient): Promise<Principal | undefined> {
  // Only the ResourceManager can tell whether the token is good.
  await cluster.getCluster();
  return token ? claimsOf(token) : undefined;
}
