// `rmadmin -getServiceState`, `-checkHealth` and `-getAllServiceState`.
import { setTimeout } from 'node:timers/promises';
import { findConnection } from '../../client/connection.ts';
import { formatAddress } from '../../lib/address.ts';
import type { Configuration } from '../../lib/config/configuration.ts';
import { clusterKeys } from '../../lib/config/keys/cluster.ts';
import { managerIds, ofManager, resourceManagerAddresses } from '../../lib/config/managers.ts';
import { ClusterDefinition } from '../../lib/protocol/messages.ts';
import { HeddleError, hasCode } from '../../lib/reasons/reasons.ts';
import { RpcChannel } from '../../lib/rpc/client.ts';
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
  const state = await stateAt(address);
  if (state === 'unreachable') throw new HeddleError({ code: 'MANAGER_UNREACHABLE', id, address });
  return { id, address, state };
}

export async function showAllServiceStates(flags: SessionFlags): Promise<undefined> {
  const addresses = addressesIn(configurationOf(flags)).split(',');
  const states = await Promise.all(addresses.map(async (address) => ({ address, state: await stateAt(address) })));
  const width = Math.max(...addresses.map(({ length }) => length));
  if (flags.json) printJson(states);
  else print(...states.map(({ address, state }) => `${address.padEnd(width)}  ${state}`));
}

const addressesIn = (configuration: Configuration): string =>
  managerIds(configuration).length > 0
    ? resourceManagerAddresses(configuration)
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
  return hasCode(error, 'UNREACHABLE') || hasCode(error, 'CALL_UNSUPPORTED') ? 'unreachable' : 'active';
}
