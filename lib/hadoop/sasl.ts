// The server's side of SASL DIGEST-MD5 (RFC 2831), with no integrity or privacy layer. The password never travels.
import { createHash } from 'node:crypto';
import { sameText } from '../auth/tokens.ts';
import { HeddleError } from '../reasons/reasons.ts';
import { malformed } from './frames.ts';

export const REALM = 'default';
const FIRST_USE = '00000001';

export const challengeOf = (nonce: string): string =>
  `realm="${REALM}",nonce="${nonce}",qop="auth",charset=utf-8,algorithm=md5-sess`;

/** Reads `name=value,name="quoted value"`. */
export function parseDirectives(text: string): Map<string, string> {
  const directive = /[\s,]*([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s",]+))\s*(?:,[\s,]*|$)/sy;
  const directives = new Map<string, string>();
  while (directive.lastIndex < text.length) {
    const [, name, quoted, bare = ''] = directive.exec(text) ?? [];
    if (name === undefined) throw malformed('a SASL response that cannot be read');
    if (directives.has(name.toLowerCase())) throw malformed('a SASL response that repeats a name');
    directives.set(name.toLowerCase(), quoted?.replace(/\\(.)/gs, '$1') ?? bare);
  }
  return directives;
}

const md5 = (data: string | Uint8Array) => createHash('md5').update(data).digest();

interface Exchange {
  username: string;
  password: string;
  nonce: string;
  cnonce: string;
  uri: string;
}

/** What the client must send, and what the server answers to show that it knows the password too. */
export function digestsOf({ username, password, nonce, cnonce, uri }: Exchange) {
  const secret = md5(Buffer.concat([md5(`${username}:${REALM}:${password}`), Buffer.from(`:${nonce}:${cnonce}`)]));
  const digest = (method: string) => {
    const parts = [secret.toString('hex'), nonce, FIRST_USE, cnonce, 'auth', md5(`${method}:${uri}`).toString('hex')];
    return md5(parts.join(':')).toString('hex');
  };
  return { response: digest('AUTHENTICATE'), rspauth: digest('') };
}

/**
 * Throws unless the client knows the password of the identifier that it names. The digest is worked out from the
 * server's own nonce, realm and protection, so a response that was made for any others fails.
 */
export function verifyResponse(text: string, nonce: string, passwordFor: (identifier: Buffer) => Uint8Array) {
  const directives = parseDirectives(text);
  const given = (name: string) => directives.get(name) ?? '';
  const username = given('username');
  const identifier = Buffer.from(username, 'base64');
  const password = Buffer.from(passwordFor(identifier));
  const exchange = { username, nonce, cnonce: given('cnonce'), uri: given('digest-uri') };
  const { response, rspauth } = digestsOf({ ...exchange, password: password.toString('base64') });
  if (!sameText(given('response'), response)) throw new HeddleError({ code: 'BAD_TOKEN' });
  return { identifier, password, proof: `rspauth=${rspauth}` };
}
