import { setTimeout } from 'node:timers/promises';
import { type HeddleClient, patiently } from '../../client/client.ts';
import { say } from '../output.ts';

const POLL_MS = 250;

export interface RefreshNodesFlags {
  /** True if it has no seconds. */
  graceful?: number | true;
  client?: boolean;
}

/** Resolves to the warnings. The ResourceManager enforces the timeout, so `-client` only waits. */
export async function refreshNodes(client: HeddleClient, flags: RefreshNodesFlags): Promise<string[]> {
  const { changes, warnings } = await client.admin.refreshNodes({
    graceful: flags.graceful !== undefined,
    timeoutSeconds: flags.graceful === true ? undefined : flags.graceful,
  });
  for (const { node, state } of changes) say(`${node} is ${state}`);
  const awaited = new Set(flags.client ? changes.filter(({ state }) => isLeaving(state)).map(({ node }) => node) : []);
  while (awaited.size > 0) {
    await setTimeout(POLL_MS);
    const { nodes } = await patiently(() => client.cluster.listNodes(), {});
    for (const { description, state } of nodes) {
      if (description && !isLeaving(state) && awaited.delete(description.name)) say(`${description.name} is ${state}`);
    }
  }
  return warnings;
}

/** A node is NEW from a restart of the ResourceManager until it is heard from. */
const isLeaving = (state: string) => state === 'DECOMMISSIONING' || state === 'NEW';
