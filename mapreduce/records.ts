// Records are ranges of bytes that are lent, never objects of their own: a task handles millions each second.

/** A key and its value. It is good only until its source is asked for another. */
export class Pair {
  bytes: Buffer = Buffer.alloc(0);
  keyStart = 0;
  keyEnd = 0;
  valueStart = 0;
  valueEnd = 0;

  /** For a value that follows its key directly. */
  set(bytes: Buffer, keyStart: number, keyBytes: number, valueBytes: number): this {
    this.bytes = bytes;
    this.keyStart = keyStart;
    this.keyEnd = keyStart + keyBytes;
    this.valueStart = this.keyEnd;
    this.valueEnd = this.keyEnd + valueBytes;
    return this;
  }
}

/** Gives the next record, or undefined from the end on. */
export type Records = () => Pair | undefined;

/** Where a program's records go. */
export interface Sink {
  write(pair: Pair): void;
  /** Writers await this after each block of records, since making room may take a child process. */
  makeRoom?(): Promise<void>;
  close(): void | Promise<void>;
}

export function drain(records: Records, sink: Pick<Sink, 'write'>): void {
  for (let pair = records(); pair; pair = records()) sink.write(pair);
}

/** Below this, a loop is quicker than a call into the runtime. */
const NATIVE_COPY_BYTES = 48;

/** Returns where the copy ends. */
export function copyBytes(from: Buffer, start: number, end: number, to: Buffer, at: number): number {
  if (end - start >= NATIVE_COPY_BYTES) return at + from.copy(to, at, start, end);
  let next = at;
  for (let index = start; index < end; index++) to[next++] = from[index] as number;
  return next;
}

/** `buffer` if it has room for `bytes`, or else a larger one that starts with the same `keptBytes`. */
export function withRoom(buffer: Buffer, bytes: number, keptBytes: number): Buffer {
  if (bytes <= buffer.length) return buffer;
  const larger = Buffer.allocUnsafeSlow(Math.max(bytes, 2 * buffer.length));
  buffer.copy(larger, 0, 0, keptBytes);
  return larger;
}

export function compareBytes(a: Buffer, aStart: number, aEnd: number, b: Buffer, bStart: number, bEnd: number): number {
  const shared = Math.min(aEnd - aStart, bEnd - bStart);
  for (let index = 0; index < shared; index++) {
    const difference = (a[aStart + index] as number) - (b[bStart + index] as number);
    if (difference !== 0) return difference;
  }
  return aEnd - aStart - (bEnd - bStart);
}

/** Hadoop leaves the order of one key's values to chance. Sorting them too makes every run's output the same. */
export function comparePairs(a: Pair, b: Pair): number {
  return (
    compareBytes(a.bytes, a.keyStart, a.keyEnd, b.bytes, b.keyStart, b.keyEnd) ||
    compareBytes(a.bytes, a.valueStart, a.valueEnd, b.bytes, b.valueStart, b.valueEnd)
  );
}

/** Hadoop's HashPartitioner on a Text: the hash starts at 1, and takes bytes as signed. */
export function partitionOf({ bytes, keyStart, keyEnd }: Pair, partitions: number): number {
  if (partitions === 1) return 0;
  let hash = 1;
  for (let at = keyStart; at < keyEnd; at++) hash = (Math.imul(hash, 31) + (((bytes[at] as number) << 24) >> 24)) | 0;
  return (hash & 0x7fffffff) % partitions;
}

/** A copy of a key, which outlives its record. */
export class HeldKey {
  bytes: Buffer = Buffer.allocUnsafeSlow(256);
  /** -1 until it holds one. */
  length = -1;

  hold(pair: Pair): void {
    this.bytes = withRoom(this.bytes, pair.keyEnd - pair.keyStart, 0);
    this.length = copyBytes(pair.bytes, pair.keyStart, pair.keyEnd, this.bytes, 0);
  }

  isKeyOf({ bytes, keyStart, keyEnd }: Pair): boolean {
    return keyEnd - keyStart === this.length && compareBytes(this.bytes, 0, this.length, bytes, keyStart, keyEnd) === 0;
  }
}
