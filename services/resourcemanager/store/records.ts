// What is stored under which key. Values are the messages of proto/, so adding a field needs no migration.
import { type Codec, decode, encode } from '../../../lib/protocol/codec.ts';
import {
  ApplicationRecord,
  ClusterRecord,
  ContainerReport,
  HeldContainer,
  IssuedIdRecord,
  JobEvent,
  KeyringRecord,
  NodeLabel,
  NodeRecord,
  NodeSettingsRecord,
  Submission,
  TokenRecord,
} from '../../../lib/protocol/messages.ts';
import type { Reading, Write } from './store.ts';

/** Raise it only for a change that an older release would misread, and migrate from every earlier one. */
export const FORMAT_VERSION = 1;

/** For a value that will never change. It is encoded when the store reads it, so a store that keeps nothing pays nothing. */
class FinalPut<Value> {
  readonly kind = 'put';
  private bytes: Uint8Array | undefined;

  constructor(
    private readonly name: string,
    private readonly path: string[],
    private readonly codec: Codec<Value>,
    private readonly source: Value,
  ) {}

  get key(): string {
    return keyIn(this.name, this.path);
  }

  get value(): Uint8Array {
    this.bytes ??= encode(this.codec, this.source);
    return this.bytes;
  }
}

/** Each part of a key ends in a slash, so that one name is never a prefix of another. */
const keyIn = (name: string, path: string[]) => `${[name, ...path].join('/')}/`;

function table<Value>(name: string, codec: Codec<Value>) {
  const keyOf = (path: string[]) => keyIn(name, path);
  return {
    keyOf: (...path: string[]): string => keyOf(path),
    put: (value: Value, ...path: string[]): Write => ({
      kind: 'put',
      key: keyOf(path),
      value: encode(codec, value),
    }),
    putFinal: (value: Value, ...path: string[]): Write => new FinalPut(name, path, codec, value),
    delete: (...path: string[]): Write => ({ kind: 'delete', key: keyOf(path) }),
    deleteUnder: (...path: string[]): Write => ({ kind: 'deleteAll', prefix: keyOf(path) }),
    /** The whole table in one read, by `keyOf`. */
    *byKey(): Reading<Map<string, Value>> {
      return new Map((yield keyOf([])).map(({ key, value }) => [key, decode(codec, value)]));
    },
    *under(...path: string[]): Reading<Value[]> {
      return (yield keyOf(path)).map(({ value }) => decode(codec, value));
    },
  };
}

export const records = {
  cluster: table('cluster', ClusterRecord),
  keyring: table('keyring', KeyringRecord),
  /** By id. */
  tokens: table('token', TokenRecord),
  /** By name. */
  labels: table('label', NodeLabel),
  nodes: table('node', NodeRecord),
  nodeSettings: table('node-settings', NodeSettingsRecord),
  /** By application id. */
  applications: table('application', ApplicationRecord),
  submissions: table('submission', Submission),
  issuedIds: table('issued-id', IssuedIdRecord),
  /** By application id, then container id. Finished ones only: nodes report the rest. */
  containers: table('container', ContainerReport),
  /** By application id, then container id. Those of a Hadoop AppMaster, until it has heard of their end. */
  holdings: table('holding', HeldContainer),
  /** By application id, then `eventKey`. */
  events: table('event', JobEvent),
};

export const eventKey = (index: number): string => String(index).padStart(16, '0');
