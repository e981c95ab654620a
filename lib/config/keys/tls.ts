import { isPin, parseTargets } from '../../tls/target.ts';
import { boolean, key, text, type ValueType } from '../key.ts';

const pin: ValueType<string> = {
  expected: 'a pin of 43 characters, several with + between them, or ca',
  parse: (value) => (value.trim() === '' || isPin(value.trim()) ? value.trim() : undefined),
};

const targets: ValueType<string> = {
  expected: 'host:port#PIN as `heddle join` prints it, or several with commas between',
  parse: (value) => (value.trim() === '' ? '' : parseTargets(value)),
};

export const tlsKeys = {
  isEnabled: key('heddle.tls.enabled', boolean, {
    fallback: 'false',
    about: 'Serve TLS on both ports, with a certificate that the daemon generates.',
  }),
  certificateFile: key('heddle.tls.certificate-file', text, {
    fallback: '',
    about: 'Serve TLS with your own certificate, in PEM, followed by its chain.',
  }),
  keyFile: key('heddle.tls.key-file', text, {
    fallback: '',
    about: 'Its private key, in PEM, with no passphrase.',
  }),
  pin: key('heddle.tls.resourcemanager-pin', pin, {
    fallback: '',
    about: "Reach ResourceManagers over TLS, and expect this of their keys. `ca` trusts Node's authorities instead.",
  }),
  join: key('heddle.nodemanager.join', targets, {
    fallback: '',
    about: "What `nodemanager --join` sets: the ResourceManagers' addresses and pins, in place of all other keys.",
  }),
  allowsPlaintext: key('heddle.security.allow-plaintext', boolean, {
    fallback: 'false',
    about: 'Listen beyond loopback without TLS. Anyone on the network can then read tokens and data.',
  }),
};
