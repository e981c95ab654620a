import { X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import { noop } from 'cockatiel';
import { Etcd3, type IKeyValue, type IOptions } from 'etcd3';
import type { Configuration } from '../../../lib/config/configuration.ts';
import type { Key } from '../../../lib/config/key.ts';
import { haKeys as keys } from '../../../lib/config/keys/ha.ts';
import { readPemFile } from '../../../lib/config/text-file.ts';
import { HeddleError, hasCode, messageOf } from '../../../lib/reasons/reasons.ts';

const CALL_TIMEOUT_MS = 5000;

const OPTIONS: Omit<IOptions, 'hosts'> = {
  // Its own retries would repeat a write blindly, and its circuit breaker fails calls that would work.
  faultHandling: { global: noop, host: () => noop },
  grpcOptions: {
    'grpc.enable_http_proxy': 0,
    'grpc.use_local_subchannel_pool': 1,
    'grpc.initial_reconnect_backoff_ms': 100,
    'grpc.max_reconnect_backoff_ms': 1000,
    // Reads are paged by their number of records.
    'grpc.max_receive_message_length': -1,
  },
};

interface Member {
  endpoint: string;
  client: Etcd3;
}

/** One cluster's part of an etcd. Calls go to one member until one fails, and then to the next. */
export class Etcd {
  /** Names it in errors. */
  readonly path: string;
  private readonly root: string;
  private readonly members: Member[];
  private failures = 0;

  constructor(configuration: Configuration) {
    const endpoints = configuration.get(keys.endpoints);
    if (endpoints.length === 0) throw new HeddleError({ code: 'NO_ETCD_ENDPOINTS' });
    const tls = tlsOf(configuration);
    this.root = `/heddle/${encodeURIComponent(configuration.get(keys.clusterName))}/`;
    this.path = `etcd under ${this.root}`;
    this.members = endpoints.map((url) => ({
      endpoint: url.replace(/^\w+:\/\//, ''),
      client: new Etcd3({ ...OPTIONS, ...tls, hosts: url }),
    }));
  }

  key(name: string): Buffer {
    return Buffer.from(this.root + name);
  }

  nameOf(key: Buffer): string {
    return key.toString().slice(this.root.length);
  }

  /** Every key whose name has this prefix. No UTF-8 text holds the byte 0xff. */
  range(prefix: string): { key: Buffer; range_end: Buffer } {
    const key = this.key(prefix);
    return { key, range_end: Buffer.concat([key, Buffer.of(0xff)]) };
  }

  /** A write that fails may yet have been applied, or may be later. */
  async call<Result>(
    request: (client: Etcd3, options: { deadline: number }) => Promise<Result>,
    timeoutMs = CALL_TIMEOUT_MS,
  ): Promise<Result> {
    const { failures } = this;
    const { endpoint, client } = this.members[failures % this.members.length] as Member;
    try {
      return await request(client, { deadline: Date.now() + timeoutMs });
    } catch (error) {
      // Calls that fail together move on by one member only.
      if (this.failures === failures) this.failures++;
      const message = messageOf(error);
      if (message.includes('database space exceeded')) throw new HeddleError({ code: 'ETCD_FULL', endpoint });
      throw new HeddleError({ code: 'ETCD_UNAVAILABLE', endpoint, detail: troubleIn(message) });
    }
  }

  /** For work that is safe to repeat, and that has no later chance. */
  async onAnyMember<Result>(work: () => Promise<Result>): Promise<Result> {
    for (let tries = 1; ; tries++) {
      try {
        return await work();
      } catch (error) {
        if (tries === this.members.length || !hasCode(error, 'ETCD_UNAVAILABLE')) throw error;
      }
    }
  }

  async get(name: string, timeoutMs?: number): Promise<IKeyValue | undefined> {
    const { kvs } = await this.call(({ kv }, options) => kv.range({ key: this.key(name) }, options), timeoutMs);
    return kvs[0];
  }

  /** False if the key exists. With a lease, the key goes when that does. */
  async create(name: string, value: Buffer, lease = '0'): Promise<boolean> {
    const key = this.key(name);
    const { succeeded } = await this.call(({ kv }, options) =>
      kv.txn(
        {
          compare: [{ key, target: 'Create', result: 'Equal', create_revision: 0 }],
          success: [{ request_put: { key, value, lease } }],
        },
        options,
      ),
    );
    return succeeded;
  }

  close(): void {
    for (const { client } of this.members) client.close();
  }
}

function troubleIn(message: string): string {
  if (message.includes('DEADLINE_EXCEEDED')) return 'no answer in time';
  if (message.includes('ECONNREFUSED')) return 'connection refused';
  if (message.includes('Name resolution failed')) return 'unknown host';
  return message.replace(/^\d+ [A-Z_]+: /, '').replace(/\.? Resolution note:.*/s, '');
}

export function tlsOf(configuration: Configuration): Pick<IOptions, 'credentials'> {
  const unusable = ({ name }: Key<unknown>, detail: string) =>
    new HeddleError({ code: 'ETCD_TLS_UNUSABLE', key: name, detail });
  const [ca, cert, key] = [keys.authorityFile, keys.certificateFile, keys.privateKeyFile].map((file) => {
    const path = configuration.get(file);
    try {
      const pem = path ? Buffer.from(readPemFile(path)) : undefined;
      // TLS passes over authorities that it cannot read, and would then blame etcd's certificate.
      if (pem && file === keys.authorityFile) new X509Certificate(pem);
      return pem;
    } catch (error) {
      throw unusable(file, messageOf(error));
    }
  });
  if (!ca && !cert && !key) return {};
  if (!ca) throw unusable(keys.authorityFile, 'it is not set');
  if (!cert && !key) return { credentials: { rootCertificate: ca } };
  if (!cert || !key) throw unusable(cert ? keys.privateKeyFile : keys.certificateFile, 'it is not set');
  try {
    createSecureContext({ cert, key });
  } catch (error) {
    throw unusable(keys.certificateFile, messageOf(error));
  }
  return { credentials: { rootCertificate: ca, certChain: cert, privateKey: key } };
}
