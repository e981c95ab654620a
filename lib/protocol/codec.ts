// Runs the generated codecs on a reader and a writer that are tuned for many small messages.
import { BinaryReader, BinaryWriter } from '@bufbuild/protobuf/wire';

export interface Codec<Message> {
  encode(message: Message, writer?: BinaryWriter): BinaryWriter;
  decode(input: BinaryReader | Uint8Array): Message;
}

const LARGEST_UINT32 = 2 ** 32 - 1;
/** Seven bytes of a varint hold 49 bits, which a number holds exactly. */
const MOST_EXACT_BYTES = 7;
/** A writer that has grown past this is let go, with its buffer. */
const MOST_KEPT_BYTES = 256 * 1024;

export const toBuffer = (bytes: Uint8Array): Buffer =>
  bytes instanceof Buffer ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);

/** The library takes every 64-bit number through a BigInt, and every long text through a TextDecoder. */
class Reader extends BinaryReader {
  private readonly source: Buffer;

  constructor(bytes: Uint8Array) {
    super(bytes);
    this.source = toBuffer(bytes);
  }

  override string(): string {
    const length = this.uint32();
    const start = this.pos;
    this.pos += length;
    if (this.pos > this.len) throw new RangeError('premature EOF');
    return this.source.toString(undefined, start, this.pos);
  }

  override int64(): bigint | string {
    const end = Math.min(this.pos + MOST_EXACT_BYTES, this.len);
    for (let at = this.pos, value = 0, weight = 1; at < end; at++, weight *= 0x80) {
      const byte = this.source[at] as number;
      value += (byte & 0x7f) * weight;
      if (byte >= 0x80) continue;
      this.pos = at + 1;
      return String(value);
    }
    return super.int64();
  }
}

class Writer extends BinaryWriter {
  override int64(value: string | number | bigint): this {
    const isSmall = typeof value === 'number' && Number.isInteger(value) && value >= 0 && value <= LARGEST_UINT32;
    return isSmall ? this.uint32(value) : super.int64(value);
  }
}

// A new writer grows its buffer several times for each message, so one is kept.
let idleWriter: Writer | undefined;

export function encode<Message>(codec: Codec<Message>, message: Message): Uint8Array {
  const writer = idleWriter ?? new Writer();
  // If encoding throws, what it had written must not begin the next message.
  idleWriter = undefined;
  const bytes = codec.encode(message, writer).finish();
  if (bytes.length <= MOST_KEPT_BYTES) idleWriter = writer;
  return bytes;
}

export const decode = <Message>(codec: Codec<Message>, bytes: Uint8Array): Message => codec.decode(new Reader(bytes));
