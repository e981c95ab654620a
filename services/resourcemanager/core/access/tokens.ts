// The tokens that admins have issued. A record says whether its token is still good, and never holds the token.
import { ANY, type Principal, type Role } from '../../../../lib/auth/tokens.ts';
import { isLabelName, isNodeName, isUserName } from '../../../../lib/ids.ts';
import type { IssuedToken, IssueTokenRequest, TokenList, TokenRecord } from '../../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import { quoted } from '../../../../lib/reasons/wording.ts';
import { records } from '../../store/records.ts';
import { expel } from '../nodes/nodes.ts';
import { isInService, type State } from '../state.ts';

const ISSUED_ROLES = ['user', 'admin', 'monitor', 'node'];
/** All of them fit in one reply, and any one in a header. */
export const MOST_TOKENS = 20_000;
const MOST_CLAIM_CHARACTERS = 2000;
const LONGEST_LIFETIME_MS = 100 * 365 * 86_400_000;

/** Throws unless the token stands for someone now. */
export function authenticate(state: State, token: string): Principal {
  const principal = state.keys.verify(token, state.now());
  principal.keyId ??= 0;
  requireStillGood(state, principal);
  return principal;
}

/** For a caller who was let in earlier. One with no key came with no token. */
export function requireStillGood(state: State, { id, keyId, expiresMs }: Principal): void {
  if (keyId !== undefined) state.keys.keyWith(keyId);
  if (expiresMs !== undefined && expiresMs <= state.now())
    throw new HeddleError({ code: 'TOKEN_EXPIRED', expiredMs: expiresMs });
  if (id === undefined) return;
  const record = state.tokens.get(id);
  if (!record || record.revokedMs !== undefined) throw new HeddleError({ code: 'TOKEN_REVOKED', id });
}

/** An older key may have leaked, and must give no way to the newer one, nor to keep out those who have it. */
export function requireNewestKey(state: State, { keyId }: Principal): void {
  if (keyId !== undefined && keyId !== state.keys.newest.id) throw new HeddleError({ code: 'KEY_ROTATED', keyId });
}

export function issue(state: State, issuer: Principal, request: IssueTokenRequest, id: string): IssuedToken {
  const { name, groups, labels, lifetimeMs } = request;
  const role = (request.role || 'user') as Role;
  requireNewestKey(state, issuer);
  checkRequest({ ...request, role });
  makeRoom(state);
  const expiresMs = lifetimeMs > 0 ? state.now() + lifetimeMs : undefined;
  const claims: Principal =
    role === 'node'
      ? { user: 'node', groups, role, subject: name === ANY ? undefined : name, labels }
      : { user: name, groups, role };
  return enrol(state, issuer, { ...claims, expiresMs, id });
}

/** Signs the claims with the newest key. With the id of a known token, the two stand or fall together. */
export function enrol(state: State, issuer: Principal, claims: Principal & { id: string }): IssuedToken {
  const { id, role, user, subject = ANY, groups, labels = [ANY], expiresMs } = claims;
  const record: TokenRecord = {
    id,
    role,
    name: role === 'node' ? subject : user,
    groups: [...groups],
    labels: role === 'node' ? [...labels] : [],
    issuedMs: state.now(),
    issuer: issuer.user,
    expiresMs,
    ...state.tokens.get(id),
    keyId: state.keys.newest.id,
  };
  save(state, record);
  state.outbox.log('info', { id, role, name: record.name, by: issuer.user }, 'a token was issued');
  return { token: state.keys.issue(claims), record };
}

export function revoke(state: State, caller: Principal, id: string): TokenRecord {
  requireNewestKey(state, caller);
  const known = state.tokens.get(id);
  // Someone may have given a whole token, which must not come back in a message.
  if (!known) throw new HeddleError({ code: 'UNKNOWN_TOKEN', id: id.slice(0, 16) });
  if (known.revokedMs !== undefined) return known;
  const record = { ...known, revokedMs: state.now() };
  save(state, record);
  state.outbox.log('info', { id, role: record.role, name: record.name, by: caller.user }, 'a token was revoked');
  for (const [name, bearer] of state.nodeBearers) {
    const node = state.nodes.get(name);
    if (bearer.id === id && node && isInService(node)) expel(state, node, 'LOST', { code: 'TOKEN_REVOKED', id });
  }
  return record;
}

export function listTokens({ tokens, keys }: State): TokenList {
  return { tokens: [...tokens.values()], keyIds: keys.keys.map(({ id }) => id) };
}

export const isGood = (state: State, { revokedMs, expiresMs = Number.POSITIVE_INFINITY }: TokenRecord): boolean =>
  revokedMs === undefined && expiresMs > state.now();

/** A token whose record is gone is refused. */
export function forget(state: State, { id }: TokenRecord): void {
  state.tokens.delete(id);
  state.outbox.write(records.tokens.delete(id));
}

function save(state: State, record: TokenRecord): void {
  state.tokens.set(record.id, record);
  state.outbox.write(records.tokens.put(record, record.id));
}

function makeRoom(state: State): void {
  if (state.tokens.size < MOST_TOKENS) return;
  for (const record of state.tokens.values()) if (!isGood(state, record)) forget(state, record);
  if (state.tokens.size >= MOST_TOKENS) throw new HeddleError({ code: 'TOO_MANY_TOKENS', most: MOST_TOKENS });
}

function checkRequest({ role, name, groups, labels, lifetimeMs }: IssueTokenRequest): void {
  const refuse = (detail: string) => {
    throw new HeddleError({ code: 'BAD_REQUEST', detail });
  };
  const isNode = role === 'node';
  if (!ISSUED_ROLES.includes(role)) refuse(`${quoted(role)} is not one of the roles ${ISSUED_ROLES.join(', ')}`);
  if (isNode && name !== ANY && !isNodeName(name)) refuse(`${quoted(name)} cannot be a node's name`);
  if (!isNode && !isUserName(name)) throw new HeddleError({ code: 'BAD_USER_NAME', user: name });
  if (isNode && groups.length > 0) refuse('a node has no groups');
  if (!isNode && labels.length > 0) refuse('only a token with the node role has labels');
  for (const group of groups) if (!isUserName(group)) refuse(`${quoted(group)} cannot be a group's name`);
  for (const label of labels)
    if (label !== ANY && !isLabelName(label)) refuse(`${quoted(label)} cannot be a label's name`);
  if ([...groups, ...labels].join().length > MOST_CLAIM_CHARACTERS)
    refuse(`a token's groups or labels may take at most ${MOST_CLAIM_CHARACTERS} characters`);
  if (lifetimeMs < 0 || lifetimeMs > LONGEST_LIFETIME_MS) refuse("a token's lifetime is from 0 to 100 years");
}
