// The certificate and key that a daemon serves: the operator's own, or a pair that it makes and keeps.
import { createPrivateKey, generateKeyPairSync, type KeyObject, X509Certificate } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { isIP } from 'node:net';
import { join, resolve } from 'node:path';
import { createSecureContext } from 'node:tls';
import type { Configuration } from '../config/configuration.ts';
import type { Key } from '../config/key.ts';
import { tlsKeys as keys } from '../config/keys/tls.ts';
import { readPemFile } from '../config/text-file.ts';
import { HeddleError, messageOf, reasonOf } from '../reasons/reasons.ts';
import { createOnce, writePrivately } from '../system/credentials.ts';
import { pinOf } from './pin.ts';

const RENEW_WITHIN_MS = 365 * 86_400_000;

export interface Identity {
  /** Both are PEM. */
  cert: string;
  key: string;
  pin: string;
  certificateFile: string;
}

/** How a daemon's ports are protected. With neither, they may be bound to loopback only. */
export interface Protection {
  identity?: Identity | undefined;
  allowsPlaintext?: boolean;
}

interface Place {
  /** Where a generated pair is kept. */
  directory: string;
  /** What a generated certificate names, beside loopback. */
  hosts: readonly string[];
}

export async function protectionOf(configuration: Configuration, place: Place, nowMs: number): Promise<Protection> {
  const [certificateFile, keyFile] = [configuration.get(keys.certificateFile), configuration.get(keys.keyFile)];
  // It counts beside an identity too, for Hadoop's port, which has no TLS.
  const allowsPlaintext = configuration.get(keys.allowsPlaintext);
  if (certificateFile && keyFile)
    return { allowsPlaintext, identity: ownIdentity(resolve(certificateFile), keyFile, nowMs) };
  if (certificateFile || keyFile) {
    throw new HeddleError({ code: 'TLS_PAIR_INCOMPLETE', key: (keyFile ? keys.certificateFile : keys.keyFile).name });
  }
  if (configuration.get(keys.isEnabled)) return { allowsPlaintext, identity: await generatedIdentity(place, nowMs) };
  return { allowsPlaintext };
}

function ownIdentity(certificateFile: string, keyFile: string, nowMs: number): Identity {
  const [cert, certificate] = readPem(certificateFile, keys.certificateFile, (pem) => new X509Certificate(pem));
  const [key, privateKey] = readPem(keyFile, keys.keyFile, (pem) => createPrivateKey({ key: pem, passphrase: '' }));
  if (!certificate.checkPrivateKey(privateKey))
    throw new HeddleError({ code: 'TLS_KEY_MISMATCH', certificateFile, keyFile });
  const [fromMs, toMs] = [Date.parse(certificate.validFrom), Date.parse(certificate.validTo)];
  if (nowMs < fromMs || nowMs > toMs) {
    throw new HeddleError({ code: 'CERTIFICATE_OUT_OF_DATE', path: certificateFile, fromMs, toMs, nowMs });
  }
  try {
    // This finds a broken chain, or a key that is too weak.
    createSecureContext({ cert, key });
  } catch (error) {
    const detail = messageOf(error);
    throw new HeddleError({ code: 'TLS_FILE_UNUSABLE', path: certificateFile, key: keys.certificateFile.name, detail });
  }
  return { cert, key, pin: pinOf(certificate.publicKey), certificateFile };
}

function readPem<T>(path: string, { name }: Key<unknown>, parse: (pem: string) => T): [string, T] {
  let pem = '';
  try {
    pem = readPemFile(path);
    return [pem, parse(pem)];
  } catch (error) {
    const flaw = pem.includes('ENCRYPTED') ? 'it has a passphrase' : 'it holds something else';
    const detail = error instanceof HeddleError ? reasonOf(error).message : flaw;
    throw new HeddleError({ code: 'TLS_FILE_UNUSABLE', path, key: name, detail });
  }
}

/** The key is made once, since clients have pinned it. The certificate is made again whenever it no longer fits. */
async function generatedIdentity({ directory, hosts }: Place, nowMs: number): Promise<Identity> {
  const [certificateFile, keyFile] = [resolve(directory, 'certificate.pem'), join(directory, 'key.pem')];
  const names = [...new Set([...hosts, 'localhost', '127.0.0.1'])];
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    if (!existsSync(keyFile)) {
      const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
      createOnce(keyFile, privateKey.export({ type: 'pkcs8', format: 'pem' }).toString());
    }
    const key = createPrivateKey(readPemFile(keyFile));
    // Chosen first: of two ResourceManagers that start together, the slower must serve the other's, not replace it.
    const write = existsSync(certificateFile) ? writePrivately : createOnce;
    if (!fits(certificateFile, key, names, nowMs)) {
      const { selfSigned } = await import('./self-signed.ts');
      write(certificateFile, await selfSigned(key, names, nowMs));
    }
  } catch (error) {
    throw new HeddleError({ code: 'TLS_DIRECTORY_UNUSABLE', path: directory, detail: messageOf(error) });
  }
  return ownIdentity(certificateFile, keyFile, nowMs);
}

function fits(certificateFile: string, key: KeyObject, hosts: readonly string[], nowMs: number): boolean {
  try {
    const certificate = new X509Certificate(readPemFile(certificateFile));
    return (
      certificate.checkPrivateKey(key) &&
      Date.parse(certificate.validFrom) <= nowMs &&
      Date.parse(certificate.validTo) > nowMs + RENEW_WITHIN_MS &&
      hosts.every((host) => (isIP(host) ? certificate.checkIP(host) : certificate.checkHost(host)))
    );
  } catch {
    return false;
  }
}
