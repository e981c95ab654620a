// The client's side of TLS. A connection is handed to gRPC, and so sees a token, only once its server is verified.
import { isIP, type Socket } from 'node:net';
import { type ConnectionOptions, connect, type TLSSocket } from 'node:tls';
import * as grpc from '@grpc/grpc-js';
import { parseAddress } from '../address.ts';
import type { Cause } from '../reasons/reasons.ts';
import { pinOf } from './pin.ts';
import { ANY_SIGNED, splitTarget } from './target.ts';

const DIAGNOSIS_MS = 2000;

export const credentialsFor = (target: string): grpc.ChannelCredentials =>
  splitTarget(target).pin ? new PinnedCredentials(target) : grpc.credentials.createInsecure();

/** grpc-js's own credentials consult `checkServerIdentity` only for a certificate that an authority signed. */
class PinnedCredentials extends grpc.ChannelCredentials {
  constructor(private readonly target: string) {
    super();
  }

  _isSecure(): boolean {
    return true;
  }

  _equals(other: grpc.ChannelCredentials): boolean {
    return other instanceof PinnedCredentials && other.target === this.target;
  }

  _createSecureConnector(): grpc.experimental.SecureConnector {
    const callCredentials = grpc.CallCredentials.createEmpty();
    return {
      connect: async (socket: Socket) => {
        const secured = await handshake(this.target, { socket });
        const objection = objectionTo(secured, this.target);
        if (!objection) return { socket: secured, secure: true };
        secured.destroy();
        throw new Error(objection.code);
      },
      waitForReady: async () => {},
      getCallCredentials: () => callCredentials,
      destroy() {},
    };
  }
}

/** Whether TLS is why a target takes no connection, which gRPC does not say. It sends nothing but a handshake. */
export async function diagnose(target: string): Promise<Cause | undefined> {
  try {
    const secured = await handshake(target, { timeout: DIAGNOSIS_MS });
    const objection = objectionTo(secured, target);
    secured.destroy();
    return objection;
  } catch (error) {
    const { address, pin } = splitTarget(target);
    const isOtherProtocol = /wrong version number|packet length too long/.test(String(error));
    return pin && isOtherProtocol ? { code: 'SERVER_HAS_NO_TLS', address } : undefined;
  }
}

function handshake(target: string, options: ConnectionOptions): Promise<TLSSocket> {
  const { host = '', port } = parseAddress(splitTarget(target).address) ?? {};
  const named = isIP(host) ? {} : { servername: host };
  return new Promise((resolve, reject) => {
    // `objectionTo` judges the certificate.
    const socket = connect({ host, port, ...named, ALPNProtocols: ['h2'], rejectUnauthorized: false, ...options });
    socket.on('secureConnect', () => resolve(socket)).on('error', reject);
    socket.on('timeout', () => socket.destroy()).on('close', () => reject(new Error('closed in the handshake')));
  });
}

function objectionTo(socket: TLSSocket, target: string): Cause | undefined {
  const { address, pin } = splitTarget(target);
  if (!pin) return { code: 'SERVER_NEEDS_TLS', address };
  if (pin === ANY_SIGNED) {
    return socket.authorized
      ? undefined
      : { code: 'CERTIFICATE_UNTRUSTED', address, detail: String(socket.authorizationError) };
  }
  const key = socket.getPeerX509Certificate()?.publicKey;
  return key && pin.split('+').includes(pinOf(key)) ? undefined : { code: 'WRONG_PIN', address };
}
