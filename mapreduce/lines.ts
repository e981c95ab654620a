import { copyBytes, type Pair, withRoom } from './records.ts';

export const LF = 0x0a;
export const CR = 0x0d;
/** How much is read or written at a time. */
export const BLOCK_BYTES = 256 * 1024;

/** Each is good only until the next is asked for. */
export type Blocks = AsyncIterable<Buffer> | Iterable<Buffer>;

/** Regroups bytes into blocks of whole lines. LF, CR, CRLF and the end all end a line, and all become LF. */
export async function* wholeLines(chunks: Blocks, checkLength: (lineBytes: number) => void): AsyncGenerator<Buffer> {
  let held: Buffer = Buffer.allocUnsafeSlow(2 * BLOCK_BYTES);
  let heldBytes = 0;
  let followsCr = false;
  for await (const chunk of chunks) {
    if (chunk.length === 0) continue;
    const start = heldBytes;
    held = withRoom(held, heldBytes + chunk.length + 1, heldBytes);
    heldBytes = copyWithLf(chunk, followsCr && chunk[0] === LF ? 1 : 0, held, start);
    followsCr = chunk[chunk.length - 1] === CR;
    const lastLf = held.subarray(start, heldBytes).lastIndexOf(LF);
    if (lastLf >= 0) {
      const end = start + lastLf + 1;
      yield held.subarray(0, end);
      heldBytes = held.copy(held, 0, end, heldBytes);
    }
    checkLength(heldBytes);
  }
  if (heldBytes === 0) return;
  held[heldBytes] = LF;
  yield held.subarray(0, heldBytes + 1);
}

function copyWithLf(from: Buffer, start: number, to: Buffer, at: number): number {
  let [read, written] = [start, at];
  for (let cr = from.indexOf(CR, read); cr >= 0; cr = from.indexOf(CR, read)) {
    written = copyBytes(from, read, cr, to, written);
    to[written++] = LF;
    read = from[cr + 1] === LF ? cr + 2 : cr + 1;
  }
  return copyBytes(from, read, from.length, to, written);
}

export function countLines(block: Buffer): number {
  let lines = 0;
  for (let at = block.indexOf(LF); at >= 0; at = block.indexOf(LF, at + 1)) lines++;
  return lines;
}

/** Gathers records as text: key, separator, value, LF. */
export class LineBlock {
  private bytes: Buffer = Buffer.allocUnsafeSlow(2 * BLOCK_BYTES);
  private length = 0;
  private readonly separator: Buffer;

  constructor(separator: string) {
    this.separator = Buffer.from(separator);
  }

  get isFull(): boolean {
    return this.length >= BLOCK_BYTES;
  }

  add({ bytes, keyStart, keyEnd, valueStart, valueEnd }: Pair): void {
    const lineBytes = keyEnd - keyStart + this.separator.length + valueEnd - valueStart + 1;
    this.bytes = withRoom(this.bytes, this.length + lineBytes, this.length);
    let at = copyBytes(bytes, keyStart, keyEnd, this.bytes, this.length);
    at = copyBytes(this.separator, 0, this.separator.length, this.bytes, at);
    at = copyBytes(bytes, valueStart, valueEnd, this.bytes, at);
    this.bytes[at] = LF;
    this.length = at + 1;
  }

  /** Empties it. What it gives is good until the next `add`. */
  take(): Buffer {
    const block = this.bytes.subarray(0, this.length);
    this.length = 0;
    return block;
  }
}
