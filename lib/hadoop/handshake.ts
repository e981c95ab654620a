// What comes before a connection's first call: a token proven through SASL, or a name that is only claimed.
import type { Keyring } from '../auth/keyring.ts';
import { keyIdOf, passwordOf } from '../auth/tokens.ts';
import { isUserName } from '../ids.ts';
import { HeddleError } from '../reasons/reasons.ts';
import { malformed } from './frames.ts';
import type { ConnectionContext, SaslAuth, SaslStep } from './generated/hadoop/v1/ipc.ts';
import { challengeOf, REALM, verifyResponse } from './sasl.ts';

export type Identity = { token: string } | { claimedUser: string };

export interface Trust {
  /** Throws while the daemon serves nobody, as a standby does. */
  keys(): Keyring;
  trustsNames?: boolean;
}

export class Handshake {
  private awaits: 'negotiation' | 'choice' | 'context';
  private token: string | undefined;

  constructor(
    usesSasl: boolean,
    private readonly trust: Trust,
    /** Nobody can guess it, and it serves once. */
    private readonly nonce: string,
  ) {
    this.awaits = usesSasl ? 'negotiation' : 'context';
  }

  /** Returns the answer, if the client waits for one. */
  step({ state, token = Buffer.of(), auths: [chosen] }: SaslStep): SaslStep | undefined {
    if (this.awaits === 'negotiation' && state === 'SASL_NEGOTIATE') {
      this.awaits = 'choice';
      return { state, auths: this.offers() };
    }
    if (this.awaits !== 'choice' || state !== 'SASL_INITIATE') throw malformed('a SASL step out of turn');
    this.awaits = 'context';
    const method = chosen?.method ?? '';
    if (method === 'SIMPLE') return undefined;
    if (method !== 'TOKEN') throw new HeddleError({ code: 'IPC_AUTHENTICATION_UNSUPPORTED', method });
    const { identifier, password, proof } = verifyResponse(Buffer.from(token).toString(), this.nonce, (named) =>
      Buffer.from(passwordOf(this.trust.keys().keyWith(keyIdOf(`${named}.`)), `${named}`)),
    );
    this.token = `${identifier}.${password}`;
    return { state: 'SASL_SUCCESS', token: Buffer.from(proof), auths: [] };
  }

  /** With a token, any name in the context counts for nothing. */
  finish({ user }: ConnectionContext): Identity {
    if (this.awaits !== 'context') throw malformed('a connection context before SASL has ended');
    if (this.token !== undefined) return { token: this.token };
    const claimedUser = user?.effectiveUser ?? '';
    if (!isUserName(claimedUser)) throw new HeddleError({ code: 'BAD_USER_NAME', user: claimedUser });
    return { claimedUser };
  }

  /**
   * A client that holds any token at all negotiates, even for a protocol that none of them is for. So SIMPLE is always
   * offered, and where names are not enough, its first call is told why.
   */
  private offers(): SaslAuth[] {
    const challenge = Buffer.from(challengeOf(this.nonce));
    return [
      { method: 'TOKEN', mechanism: 'DIGEST-MD5', protocol: '', serverId: REALM, challenge },
      { method: 'SIMPLE', mechanism: '' },
    ];
  }
}
