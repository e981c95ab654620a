// Rotation adds a key and ends nothing. Retirement drops the older keys, and with them all that they signed.
import { Keyring } from '../../../../lib/auth/keyring.ts';
import { clusterKey, type Principal } from '../../../../lib/auth/tokens.ts';
import { KeyChange, type KeyRecord } from '../../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import { records } from '../../store/records.ts';
import { endFor } from '../applications/endings.ts';
import { renewToken } from '../masters/hadoop.ts';
import { expel } from '../nodes/nodes.ts';
import { type ClusterNode, hasLaunched, isInService, isPresent, type State } from '../state.ts';
import { enrol, forget, isGood, requireNewestKey } from './tokens.ts';

/** A node tries each on a grant. */
export const MOST_KEYS = 16;

/** A cluster that has never rotated has no record. Its one key is its secret. */
export const FIRST_KEYS: KeyRecord[] = [{ id: 0, salt: '' }];

export const keyringOf = (secret: Uint8Array, keys: readonly KeyRecord[]): Keyring =>
  new Keyring(keys.map(({ id, salt }) => ({ id, key: clusterKey(secret, salt) })));

function setKeys(state: State, keys: KeyRecord[]): void {
  state.keyRecords = keys;
  state.keys = keyringOf(state.secret, keys);
  state.outbox.write(records.keyring.put({ keys }));
}

/** `random` gives text that nobody can guess. */
export function rotateKey(state: State, caller: Principal, random: (bytes: number) => string): KeyChange {
  requireNewestKey(state, caller);
  if (state.keyRecords.length >= MOST_KEYS) throw new HeddleError({ code: 'TOO_MANY_KEYS', most: MOST_KEYS });
  const keyId = state.keys.newest.id + 1;
  setKeys(state, [...state.keyRecords, { id: keyId, salt: random(32) }]);
  state.outbox.log('info', { keyId, by: caller.user }, 'the key was rotated');
  // Only those that are here now. One that came later with an older token may have forged it from a leaked key.
  for (const [name, bearer] of state.nodeBearers) {
    const node = state.nodes.get(name);
    if (!node || !isInService(node)) continue;
    const claims = { ...bearer, subject: name, id: bearer.id ?? random(6) };
    state.nodeBearers.set(name, claims);
    sendKeys(state, node, enrol(state, caller, claims).token);
  }
  for (const application of state.unfinished) renewToken(state, application);
  // The token files are written anew, so their bearers need no record.
  const token = caller.id === undefined ? '' : enrol(state, caller, { ...caller, id: caller.id }).token;
  const { applications, nodes, tokens } = dependents(state);
  return KeyChange.create({
    keyId,
    token,
    applicationIds: applications.map(({ record }) => record.id),
    nodes: nodes.filter(({ connected }) => !connected).map(nameOf),
    tokens,
  });
}

export function retireKeys(state: State, caller: Principal, force: boolean): KeyChange {
  const keyId = state.keys.newest.id;
  const retiredKeyIds = state.keyRecords.slice(0, -1).map(({ id }) => id);
  if (retiredKeyIds.length === 0) throw new HeddleError({ code: 'NO_KEY_TO_RETIRE' });
  requireNewestKey(state, caller);
  const { applications, nodes, tokens } = dependents(state);
  const users = { applicationIds: applications.map(({ record }) => record.id), nodes: nodes.map(nameOf) };
  if (!force && applications.length + nodes.length > 0) throw new HeddleError({ code: 'OLD_KEY_IN_USE', ...users });

  for (const application of applications)
    endFor(state, application, 'KILLED', { code: 'KILLED_WITH_KEY', user: caller.user });
  for (const node of nodes) expel(state, node, 'LOST', { code: 'KEY_RETIRED', keyId: tokenKeyOf(state, node) });
  for (const record of state.tokens.values()) if (record.keyId !== keyId) forget(state, record);
  setKeys(state, state.keyRecords.slice(-1));
  for (const node of state.nodes.values()) {
    node.keys = state.keys.forNode(nameOf(node));
    if (isInService(node)) sendKeys(state, node, '');
  }
  state.outbox.log('info', { retiredKeyIds, by: caller.user }, 'the older keys were retired');
  return KeyChange.create({ keyId, retiredKeyIds, ...users, tokens });
}

const nameOf = ({ description }: ClusterNode) => description.name;

const tokenKeyOf = (state: State, node: ClusterNode) => state.nodeBearers.get(nameOf(node))?.keyId ?? 0;

function sendKeys(state: State, node: ClusterNode, token: string): void {
  const { keys } = state.keys.forNode(nameOf(node));
  state.outbox.toNode(nameOf(node), { $case: 'keys', value: { keys: [...keys], token } });
}

/** What would stop working if only the newest key were good. */
function dependents(state: State) {
  const { id } = state.keys.newest;
  return {
    applications: [...state.unfinished].filter((each) => hasLaunched(each) && (each.record.keyId ?? 0) < id),
    nodes: [...state.nodes.values()].filter((node) => isPresent(state, node) && tokenKeyOf(state, node) < id),
    tokens: [...state.tokens.values()].filter((record) => record.keyId < id && isGood(state, record)),
  };
}
