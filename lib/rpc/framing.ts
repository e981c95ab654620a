// gRPC's messages on a stream of bytes: each follows a flag for compression and its length.
import { gunzipSync, inflateSync } from 'node:zlib';
import { CallFailure, Status } from './status.ts';

const PREFIX_BYTES = 5;
const EMPTY: Buffer = Buffer.alloc(0);

export function framed(message: Uint8Array): Buffer {
  const bytes = Buffer.allocUnsafe(PREFIX_BYTES + message.length);
  bytes[0] = 0;
  bytes.writeUInt32BE(message.length, 1);
  bytes.set(message, PREFIX_BYTES);
  return bytes;
}

export class MessageSplitter {
  private bytes = EMPTY;
  private start = 0;
  /** Joined to `bytes` only once there is enough, so that a large message is copied once. */
  private later: Buffer[] = [];
  private unreadBytes = 0;

  constructor(
    private readonly mostBytes: number,
    /** The call's `grpc-encoding`. */
    private readonly encoding = 'identity',
  ) {}

  get hasUnreadBytes(): boolean {
    return this.unreadBytes > 0;
  }

  push(chunk: Buffer): void {
    if (this.unreadBytes === 0) this.bytes = chunk;
    else this.later.push(chunk);
    this.unreadBytes += chunk.length;
  }

  /** Undefined until a whole message is here. Throws a CallFailure as soon as it is known to be too large. */
  next(): Buffer | undefined {
    if (!this.gather(PREFIX_BYTES)) return undefined;
    const length = this.bytes.readUInt32BE(this.start + 1);
    if (length > this.mostBytes) throw this.tooLarge(length);
    if (!this.gather(PREFIX_BYTES + length)) return undefined;
    const flag = this.bytes.readUInt8(this.start);
    if (flag > 1) throw new CallFailure(Status.INTERNAL, `A message's compression flag must be 0 or 1, not ${flag}`);
    const message = this.bytes.subarray(this.start + PREFIX_BYTES, this.start + PREFIX_BYTES + length);
    this.start += PREFIX_BYTES + length;
    this.unreadBytes -= PREFIX_BYTES + length;
    if (this.unreadBytes === 0) {
      this.bytes = EMPTY;
      this.start = 0;
    }
    return flag === 1 ? this.expanded(message) : message;
  }

  private gather(count: number): boolean {
    if (this.unreadBytes < count) return false;
    if (this.bytes.length - this.start >= count) return true;
    this.bytes = Buffer.concat([this.bytes.subarray(this.start), ...this.later]);
    this.start = 0;
    this.later = [];
    return true;
  }

  private expanded(message: Buffer): Buffer {
    const { encoding } = this;
    if (encoding === 'identity')
      throw new CallFailure(Status.INTERNAL, 'A compressed message needs a grpc-encoding header');
    if (encoding !== 'gzip' && encoding !== 'deflate')
      throw new CallFailure(Status.UNIMPLEMENTED, 'Compress messages with gzip or deflate, or not at all');
    try {
      return (encoding === 'gzip' ? gunzipSync : inflateSync)(message, { maxOutputLength: this.mostBytes });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') throw this.tooLarge(this.mostBytes + 1);
      throw new CallFailure(Status.INTERNAL, `The message is not valid ${encoding}`);
    }
  }

  /** In the words of gRPC's own libraries, which clients know. */
  private tooLarge(length: number): CallFailure {
    return new CallFailure(
      Status.RESOURCE_EXHAUSTED,
      `Received message larger than max (${length} vs ${this.mostBytes})`,
    );
  }
}
