// What the Hadoop port refuses before a call reaches an operation. Java clients print these after an exception's name.
import { type Catalog, listed, printable, quoted } from './wording.ts';

export const hadoopIpcReasons = {
  HADOOP_PLAINTEXT_REFUSED: (f: { address: string; key: string }) => ({
    message:
      `Refusing to serve Hadoop's RPC on ${f.address}: it has no TLS, so tokens would cross the network in the clear. ` +
      `Set ${f.key} to a loopback address, or on a network that you trust, heddle.security.allow-plaintext=true.`,
    key: f.key,
  }),
  NOT_HADOOP_IPC: () => ({
    message: "This port speaks only Hadoop's RPC. Heddle's own commands and its web pages use other ports.",
  }),
  IPC_VERSION_UNSUPPORTED: (f: { version: number; supported: number }) => ({
    message: `The client speaks version ${f.version} of Hadoop's RPC, and Heddle only version ${f.supported}. Use a client of Hadoop 3.`,
  }),
  IPC_MALFORMED: (f: { detail: string }) => ({
    message: `The connection is closed, since what it sent is not Hadoop's RPC (${printable(f.detail)}).`,
  }),
  IPC_AUTHENTICATION_UNSUPPORTED: (f: { method: string }) => ({
    message: `Heddle does not support ${quoted(f.method)} authentication. Set hadoop.security.authentication to simple in the client's core-site.xml.`,
  }),
  IPC_NAME_NOT_TRUSTED: () => ({
    message:
      'The client only claims a user name, and this cluster does not believe such claims. An admin can set heddle.security.trust-user-name=true.',
    key: 'heddle.security.trust-user-name',
  }),
  IPC_TOKEN_NEEDED: (f: { protocol: string }) => ({
    message: `${f.protocol} is for AppMasters, and needs the token that the cluster gave the attempt. Check that HADOOP_TOKEN_FILE_LOCATION reaches the process unchanged.`,
  }),
  IPC_UNKNOWN_PROTOCOL: (f: { protocol: string; served: string[] }) => ({
    message: `This Heddle port does not serve ${quoted(f.protocol)}, only ${listed(f.served)}. Check the address in the client's configuration.`,
  }),
  IPC_PROTOCOL_VERSION: (f: { protocol: string; version: string; supported: string }) => ({
    message: `The client wants version ${f.version} of ${f.protocol}, and Heddle has only version ${f.supported}. Use a client of Hadoop 3.`,
  }),
  IPC_UNKNOWN_METHOD: (f: { protocol: string; method: string }) => ({
    message: `Heddle does not support ${quoted(f.method)} of ${f.protocol}. \`heddle --help\` lists what its own commands can do.`,
  }),
} satisfies Catalog;
