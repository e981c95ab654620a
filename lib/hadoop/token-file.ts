// Hadoop's credentials file, which is also the `tokens` of a launch context.
import { BinaryReader } from '@bufbuild/protobuf/wire';
import { HeddleError } from '../reasons/reasons.ts';
import { StoredCredentials } from './generated/hadoop/v1/tokens.ts';

export interface HadoopToken {
  identifier: Uint8Array;
  password: Uint8Array;
  kind: string;
  service: string;
}

/** By alias. */
export interface Credentials {
  tokens: Map<string, HadoopToken>;
  secrets: Map<string, Uint8Array>;
}

const MAGIC = Buffer.from('HDTS');
const NO_BYTES = Buffer.alloc(0);
/** A count over 127 is this byte less the number of bytes that follow. */
const LONG_COUNT = 0x90;

/** No bytes at all are no credentials. The error never quotes the file, which is a secret. */
export function readTokenFile(file: Uint8Array): Credentials {
  const bytes = Buffer.from(file);
  if (bytes.length === 0) return { tokens: new Map(), secrets: new Map() };
  const version = bytes[MAGIC.length];
  if (!MAGIC.equals(bytes.subarray(0, MAGIC.length))) throw badFile('it does not start with HDTS');
  if (version !== 0 && version !== 1) throw badFile('its version is neither 0 nor 1');
  try {
    return (version === 0 ? readWritable : readProtobuf)(bytes.subarray(MAGIC.length + 1));
  } catch {
    throw badFile('it is cut short or damaged');
  }
}

/** In version 0, which every client reads. */
export function writeTokenFile({ tokens, secrets }: Credentials): Buffer {
  const strings = (...parts: (string | Uint8Array)[]) =>
    parts.map((part) => Buffer.from(part)).flatMap((bytes) => [countOf(bytes.length), bytes]);
  return Buffer.concat([
    MAGIC,
    Buffer.of(0),
    countOf(tokens.size),
    ...[...tokens].flatMap(([alias, token]) =>
      strings(alias, token.identifier, token.password, token.kind, token.service),
    ),
    countOf(secrets.size),
    ...[...secrets].flatMap(([alias, secret]) => strings(alias, secret)),
  ]);
}

const badFile = (detail: string) =>
  new HeddleError({ code: 'BAD_REQUEST', detail: `the tokens are not a Hadoop token file, since ${detail}` });

function countOf(count: number): Buffer {
  if (count < 128) return Buffer.of(count);
  const size = Math.ceil((32 - Math.clz32(count)) / 8);
  const bytes = Buffer.alloc(1 + size, LONG_COUNT - size);
  bytes.writeUIntBE(count, 1, size);
  return bytes;
}

function readWritable(body: Buffer): Credentials {
  let at = 0;
  const take = (length: number) => {
    if (at + length > body.length) throw new RangeError('past the end');
    at += length;
    return body.subarray(at - length, at);
  };
  const count = () => {
    const first = take(1).readUInt8();
    if (first < 128) return first;
    const size = LONG_COUNT - first;
    if (size < 1 || size > 4) throw new RangeError('not a count');
    return take(size).readUIntBE(0, size);
  };
  const bytes = () => take(count());
  const text = () => bytes().toString();
  const credentials: Credentials = { tokens: new Map(), secrets: new Map() };
  for (let left = count(); left > 0; left--)
    credentials.tokens.set(text(), { identifier: bytes(), password: bytes(), kind: text(), service: text() });
  for (let left = count(); left > 0; left--) credentials.secrets.set(text(), bytes());
  return credentials;
}

function readProtobuf(body: Buffer): Credentials {
  const { tokens, secrets } = StoredCredentials.decode(new BinaryReader(body).bytes());
  return {
    tokens: new Map(
      tokens.map(({ alias = '', token = {} }) => {
        const { identifier = NO_BYTES, password = NO_BYTES, kind = '', service = '' } = token;
        return [alias, { identifier, password, kind, service }];
      }),
    ),
    secrets: new Map(secrets.map(({ alias = '', secret = NO_BYTES }) => [alias, secret])),
  };
}
