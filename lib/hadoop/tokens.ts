// Heddle's tokens in the form that Hadoop's clients carry, which treat an identifier as opaque.
import { Grant } from '../protocol/messages.ts';
import { HeddleError } from '../reasons/reasons.ts';
import type { Token } from './messages.ts';
import { type HadoopToken, readTokenFile, writeTokenFile } from './token-file.ts';

const MASTER_KIND = 'YARN_AM_RM_TOKEN';

export function hadoopToken(token: string, kind: string, service: string): HadoopToken {
  const dot = token.indexOf('.');
  return { identifier: Buffer.from(token.slice(0, dot)), password: Buffer.from(token.slice(dot + 1)), kind, service };
}

/** From an attempt's token. The client fills in the service. */
export const masterToken = (token: string): HadoopToken => hadoopToken(token, MASTER_KIND, '');

/** `address` is the node's Hadoop address, as host:port. */
export const nodeToken = (grant: Grant, address: string): HadoopToken =>
  hadoopToken(grant.nodeToken, 'NMToken', address);

/** A start names its container only through this. Hadoop's clients log identifiers, so it holds no bearer token. */
export const containerToken = (grant: Grant, address: string): HadoopToken => ({
  identifier: Grant.encode({ ...grant, nodeToken: '', signature: '' }).finish(),
  password: Buffer.from(grant.signature),
  kind: 'ContainerToken',
  service: address,
});

/** The node's core checks the signature. */
export function grantOf({ identifier, password = Buffer.of() }: Token = {}): Grant {
  try {
    if (identifier?.length) return { ...Grant.decode(identifier), signature: Buffer.from(password).toString() };
  } catch {
    // It is refused as a missing one is.
  }
  throw new HeddleError({ code: 'BAD_REQUEST', detail: 'the container token is missing, or is not from this cluster' });
}

/** An AppMaster's token file: what was submitted, with this attempt's token in place of any other's. */
export function withMasterToken(submitted: Uint8Array, token: string): Buffer {
  const { tokens, secrets } = readTokenFile(submitted);
  for (const [alias, { kind }] of tokens) if (kind === MASTER_KIND) tokens.delete(alias);
  return writeTokenFile({ tokens: tokens.set(MASTER_KIND, masterToken(token)), secrets });
}
