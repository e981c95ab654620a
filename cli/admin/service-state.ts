// `rmadmin -getServiceState`, `-checkHealth` and `-getAllServiceState`.

import { setTimeout } from 'node:timers/promises';
import { findConnection, pinnedManagers } from '../../client/connection.ts';
import { formatAddress } from '../../lib/address.ts';
import type { Configuration } from '../../lib/config/configuration.ts';
import { clusterKeys } from '../../lib/config/keys/cluster.ts';
import { managerIds, ofManager } from '../../lib/config/managers.ts';
import { ClusterDefinition } from '../../lib/protocol/messages.ts';
import { HeddleError, hasCode } from '../../lib/reasons/reasons.ts';
import { tlsReasons } from '../../lib/reasons/tls.ts';
import { RpcChannel } from '../../lib/rpc/client.ts';
import { withoutPins } from '../../lib/tls/target.ts';
import { print, printJson } from '../output.ts';
import { configurationOf, type SessionFlags } from '../session.ts';

/** A paused process takes connections, and never answers. */
const PATIENCE_MS = 3000;

type ServiceState = 'active' | 'standby' | 'unreachable';

export async function showServiceState(flags: SessionFlags, id: string): Promise<undefined> {
  const manager = await reach(flags, id);
  if (flags.json) printJson(manager);
  else print(manager.state);
}

/** Silent, as Hadoop's is: the exit status tells. A standby is healthy too. */
export async function checkHealth(flags: SessionFlags, id: string): Promise<undefined> {
  const manager = await reach(flags, id);
  if (flags.json) printJson(manager);
}

async function reach(flags: SessionFlags, id: string) {
  const configuration = configurationOf(flags);
  const ids = managerIds(configuration);
  if (ids.length === 0) throw new HeddleError({ code: 'NO_MANAGERS_CONFIGURED' });
  if (!ids.includes(id)) throw new HeddleError({ code: 'UNKNOWN_MANAGER_ID', id, ids });
  const address = formatAddress(configuration.get(ofManager(clusterKeys.resourceManagerAddress, id)));
  const state = await stateAt(addressesIn(configuration).split(',')[ids.indexOf(id)] ?? address);
  if (state === 'unreachable') throw new HeddleError({ code: 'MANAGER_UNREACHABLE', id, address });
  return { id, address, state };
}

export async function showAllServiceStates(flags: SessionFlags): Promise<undefined> {
  const targets = addressesIn(configurationOf(flags)).split(',');
  const states = await Promise.all(
    targets.map(async (target) => ({ address: withoutPins(target), state: await stateAt(target) })),
  );
  const width = Math.max(...states.map(({ address }) => address.length));
  if (flags.json) printJson(states);
  else print(...states.map(({ address, state }) => `${address.padEnd(width)}  ${state}`));
}

const addressesIn = (configuration: Configuration): string =>
  managerIds(configuration).length > 0
    ? pinnedManagers(process.env, configuration)
    : findConnection(process.env, configuration).address;

/** It needs no token: a standby refuses before it looks for one, so whoever asks for one is active. */
async function stateAt(address: string): Promise<ServiceState> {
  const channel = new RpcChannel('ResourceManager', address);
  const answer = channel
    .stub(ClusterDefinition, undefined)
    .getCluster()
    .then(() => 'active' as const, stateBehind);
  try {
    return await Promise.race([answer, setTimeout(PATIENCE_MS, 'unreachable' as const, { ref: false })]);
  } finally {
    channel.close();
  }
}

function stateBehind(error: unknown): ServiceState {
  if (hasCode(error, 'STANDBY')) return 'standby';
  if (error instanceof HeddleError && error.reason.code in tlsReasons) throw error;
  return hasCode(error, 'UNREACHABLE') || hasCode(error, 'CALL_UNSUPPORTED') ? 'unreachable' : 'active';
}
