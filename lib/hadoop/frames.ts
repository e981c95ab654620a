// Hadoop IPC's framing: seven bytes of greeting, then frames, each a length and a run of length-prefixed messages.
import { BinaryReader, BinaryWriter } from '@bufbuild/protobuf/wire';
import { HeddleError, messageOf } from '../reasons/reasons.ts';

export const IPC_VERSION = 9;
/** What a frame holds if it is not a call. */
export const CALL_IDS = { sasl: -33, context: -3, ping: -4, none: -1 };

const MAGIC = Buffer.from('hrpc');
const GREETING_BYTES = 7;
const LENGTH_BYTES = 4;
const [NO_SASL, SASL] = [0, 0xdf];

export const malformed = (detail: string) => new HeddleError({ code: 'IPC_MALFORMED', detail });

/** Cuts what arrives into frames. Its user checks `nextLength` before letting more arrive. */
export class FrameReader {
  private bytes: Buffer = Buffer.alloc(0);
  private start = 0;
  private end = 0;

  get held(): number {
    return this.end - this.start;
  }

  push(chunk: Buffer): void {
    const { held } = this;
    if (held === 0) {
      [this.bytes, this.start, this.end] = [chunk, 0, chunk.length];
      return;
    }
    // A list of chunks would cost hundreds of bytes for each byte of a frame that trickles in.
    if (this.end + chunk.length > this.bytes.length) {
      const grown = Buffer.allocUnsafe(Math.max(2 * held, held + chunk.length));
      this.bytes.copy(grown, 0, this.start, this.end);
      [this.bytes, this.start, this.end] = [grown, 0, held];
    }
    this.end += chunk.copy(this.bytes, this.end);
  }

  /** Undefined until it is here whole. */
  greeting(): { usesSasl: boolean } | undefined {
    if (this.held < GREETING_BYTES) return undefined;
    const bytes = this.take(GREETING_BYTES);
    const [version = 0, , authentication] = bytes.subarray(MAGIC.length);
    if (!MAGIC.equals(bytes.subarray(0, MAGIC.length))) throw new HeddleError({ code: 'NOT_HADOOP_IPC' });
    if (version !== IPC_VERSION)
      throw new HeddleError({ code: 'IPC_VERSION_UNSUPPORTED', version, supported: IPC_VERSION });
    if (authentication !== NO_SASL && authentication !== SASL) throw malformed('an unknown kind of authentication');
    return { usesSasl: authentication === SASL };
  }

  nextLength(): number | undefined {
    return this.held < LENGTH_BYTES ? undefined : this.bytes.readUInt32BE(this.start);
  }

  /** Undefined until it is here whole. */
  next(): Frame | undefined {
    const length = this.nextLength();
    if (length === undefined || this.held < LENGTH_BYTES + length) return undefined;
    return new Frame(this.take(LENGTH_BYTES + length).subarray(LENGTH_BYTES));
  }

  private take(length: number): Buffer {
    const taken = this.bytes.subarray(this.start, this.start + length);
    this.start += length;
    // An idle connection holds nothing.
    if (this.held === 0) [this.bytes, this.start, this.end] = [Buffer.alloc(0), 0, 0];
    return taken;
  }
}

export class Frame {
  private readonly reader: BinaryReader;

  constructor(bytes: Uint8Array) {
    this.reader = new BinaryReader(bytes);
  }

  /** The next of its messages. */
  read<Message>(type: { decode(bytes: Uint8Array): Message }): Message {
    try {
      return type.decode(this.reader.bytes());
    } catch (error) {
      throw malformed(messageOf(error));
    }
  }
}

export function frameOf(...messages: { finish(): Uint8Array }[]): Buffer {
  const writer = new BinaryWriter().fixed32(0);
  for (const message of messages) writer.bytes(message.finish());
  const { buffer, byteOffset, byteLength } = writer.finish();
  const frame = Buffer.from(buffer, byteOffset, byteLength);
  frame.writeUInt32BE(byteLength - LENGTH_BYTES);
  return frame;
}
