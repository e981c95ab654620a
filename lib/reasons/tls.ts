// Certificates, pins, and joining a cluster over a network.
import { type Catalog, printable } from './wording.ts';

const WHERE_PINS_ARE = "`heddle env` on the ResourceManager's machine prints its address with the pin.";

const day = (ms: number) => new Date(ms).toISOString();

// A peer's mismatch is retryable, so that a stranger at the address cannot make a node give up its containers.
export const tlsReasons = {
  PLAINTEXT_REFUSED: (f: { address: string }) => ({
    message:
      `Refusing to listen on ${f.address} without TLS, since tokens would cross the network in the clear. ` +
      'Set heddle.tls.enabled=true, or on a network that you trust, heddle.security.allow-plaintext=true.',
    key: 'heddle.tls.enabled',
  }),
  WRONG_PIN: (f: { address: string }) => ({
    message: `The server at ${f.address} does not hold the pinned key, so nothing was sent. It is another server, or its key was replaced. ${WHERE_PINS_ARE}`,
    retryable: true,
  }),
  CERTIFICATE_UNTRUSTED: (f: { address: string; detail: string }) => ({
    message: `The certificate at ${f.address} is not trusted (${printable(f.detail)}), so nothing was sent. It must be in date and name that host; for a private authority, set NODE_EXTRA_CA_CERTS to its file.`,
    retryable: true,
  }),
  SERVER_NEEDS_TLS: (f: { address: string }) => ({
    message: `The server at ${f.address} speaks TLS, but its address was given without a pin. ${WHERE_PINS_ARE}`,
    retryable: true,
  }),
  SERVER_HAS_NO_TLS: (f: { address: string }) => ({
    message: `The server at ${f.address} does not speak TLS, so nothing was sent. Check the port, start it with heddle.tls.enabled=true, or drop the pin from its address.`,
    retryable: true,
  }),
  HTTPS_ONLY: () => ({ message: 'This port speaks TLS. Use https:// in place of http://.' }),
  TLS_PAIR_INCOMPLETE: (f: { key: string }) => ({
    message: `A certificate and its key go together. Set ${f.key} too, or set neither to have Heddle generate them.`,
    key: f.key,
  }),
  TLS_FILE_UNUSABLE: (f: { path: string; key: string; detail: string }) => ({
    message: `Cannot use ${printable(f.path)} (${printable(f.detail)}). ${f.key} must name a ${f.key.includes('certificate') ? 'certificate in PEM' : 'private key in PEM, with no passphrase'}.`,
    key: f.key,
  }),
  TLS_KEY_MISMATCH: (f: { certificateFile: string; keyFile: string }) => ({
    message: `${printable(f.keyFile)} is not the key of the first certificate in ${printable(f.certificateFile)}. Name the matching key, and put the server's certificate before its chain.`,
    key: 'heddle.tls.key-file',
  }),
  CERTIFICATE_OUT_OF_DATE: (f: { path: string; fromMs: number; toMs: number; nowMs: number }) => ({
    message: `The certificate in ${printable(f.path)} ${f.nowMs > f.toMs ? `expired at ${day(f.toMs)}. Renew it` : `is not valid until ${day(f.fromMs)}. Use another`}, or check this machine's clock.`,
    key: 'heddle.tls.certificate-file',
  }),
  TLS_DIRECTORY_UNUSABLE: (f: { path: string; detail: string }) => ({
    message: `Cannot keep a TLS key in ${printable(f.path)} (${printable(f.detail)}). Make it writable. If key.pem there is damaged, restore it, or delete it for a new key and pin.`,
  }),
  NO_NETWORK_ADDRESS: () => ({
    message: 'This machine has no address but loopback. Connect it, or name its host: `--network HOST`.',
  }),
  NO_ROUTE_TO_MANAGER: (f: { address: string; detail: string }) => ({
    message: `This machine has no route to ${f.address} (${printable(f.detail)}). Check the name and the network, or set yarn.nodemanager.hostname to wait for it.`,
    key: 'yarn.nodemanager.hostname',
  }),
  JOIN_IS_LOCAL: (f: { address: string }) => ({
    message: `${f.address} is a loopback address, so this works on this machine only. For other machines, start \`heddle resourcemanager --network\`.`,
  }),
} satisfies Catalog;
