// Node reads certificates but cannot make one. This file is loaded only when one must be made.
import 'reflect-metadata';
import { createPublicKey, type KeyObject, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 86_400_000;
const VALID_DAYS = 3650;

/** A certificate in PEM for these host names and addresses. `key` is on the curve P-256. */
export async function selfSigned(key: KeyObject, hosts: readonly string[], nowMs: number): Promise<string> {
  const { subtle } = webcrypto;
  const secret = key.export({ type: 'pkcs8', format: 'der' });
  const open = createPublicKey(key).export({ type: 'spki', format: 'der' });
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: [{ O: ['Heddle'] }, { CN: [hosts[0]?.slice(0, 64) ?? 'heddle'] }],
    // A day early, for machines whose clocks are behind.
    notBefore: new Date(nowMs - DAY_MS),
    notAfter: new Date(nowMs + VALID_DAYS * DAY_MS),
    signingAlgorithm: ALGORITHM,
    keys: {
      privateKey: await subtle.importKey('pkcs8', secret, ALGORITHM, false, ['sign']),
      publicKey: await subtle.importKey('spki', open, ALGORITHM, true, ['verify']),
    },
    extensions: [
      // Whoever trusts it must not thereby trust it to vouch for other sites.
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension(hosts.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }))),
    ],
  });
  return `${certificate.toString('pem')}\n`;
}
