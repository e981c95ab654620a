import { comparePairs, copyBytes, Pair, partitionOf, type Records, withRoom } from '../records.ts';

/** Before each record: the lengths of its key and value. */
const HEADER_BYTES = 8;
/** For each record: its offset, and its digit. */
const INDEX_BYTES = 8;
/** So that a buffer that was once all index and later all records never touches much more than its size. */
const MOST_INDEX_SHARE = 1 / 4;
/** Room for the writes that come after it is full. Memory that is never touched is not resident. */
const SPARE_BYTES = 16 * 2 ** 20;
const SPARE_RECORDS = 2 ** 19;
const INSERTION_SORT_RECORDS = 12;
const TICK_RECORDS = 2 ** 16;

// What records are sorted by, in turn.
const [PARTITION, KEY, VALUE] = [0, 1, 2];
const DIGIT_BYTES = 3;

/**
 * Holds records and sorts them by partition, key and value. It is a multi-key quicksort: three bytes of each
 * record are cached as a digit beside its offset, so most comparisons touch no record.
 */
export class SortBuffer {
  private bytes: Buffer;
  private view: DataView;
  private offsets: Uint32Array;
  private digits: Int32Array;
  private readonly partitionSizes: Int32Array;
  private readonly mostRecords: number;
  private readonly left = new Pair();
  private readonly right = new Pair();
  usedBytes = 0;
  recordCount = 0;

  constructor(
    private readonly limitBytes: number,
    private readonly partitions: number,
  ) {
    this.bytes = Buffer.allocUnsafeSlow(limitBytes + SPARE_BYTES);
    this.view = new DataView(this.bytes.buffer);
    this.mostRecords = Math.ceil((limitBytes * MOST_INDEX_SHARE) / INDEX_BYTES);
    this.offsets = new Uint32Array(this.mostRecords + SPARE_RECORDS);
    this.digits = new Int32Array(this.offsets.length);
    this.partitionSizes = new Int32Array(partitions);
  }

  /** It still takes records, however large. */
  get isFull(): boolean {
    return this.usedBytes + this.recordCount * INDEX_BYTES >= this.limitBytes || this.recordCount >= this.mostRecords;
  }

  add(pair: Pair): void {
    const { bytes, keyStart, keyEnd, valueStart, valueEnd } = pair;
    const offset = this.usedBytes;
    const end = offset + HEADER_BYTES + keyEnd - keyStart + valueEnd - valueStart;
    if (end > this.bytes.length || this.recordCount === this.offsets.length) this.grow(end);
    this.view.setInt32(offset, keyEnd - keyStart, true);
    this.view.setInt32(offset + 4, valueEnd - valueStart, true);
    const valueOffset = copyBytes(bytes, keyStart, keyEnd, this.bytes, offset + HEADER_BYTES);
    this.usedBytes = copyBytes(bytes, valueStart, valueEnd, this.bytes, valueOffset);
    const partition = partitionOf(pair, this.partitions);
    this.partitionSizes[partition] = (this.partitionSizes[partition] as number) + 1;
    this.offsets[this.recordCount] = offset;
    this.digits[this.recordCount++] = partition;
  }

  /** Empties it, giving each partition's records in order. They are good until the next `add`. */
  takeSorted(tick: () => void): Records[] {
    this.sort(tick);
    const pair = new Pair();
    let taken = 0;
    const partitions = Array.from(this.partitionSizes, (size): Records => {
      let next = taken;
      const end = next + size;
      taken = end;
      return () => (next < end ? this.read(this.offsets[next++] as number, pair) : undefined);
    });
    this.partitionSizes.fill(0);
    this.usedBytes = 0;
    this.recordCount = 0;
    return partitions;
  }

  private grow(bytes: number): void {
    this.bytes = withRoom(this.bytes, bytes, this.usedBytes);
    this.view = new DataView(this.bytes.buffer);
    if (this.recordCount < this.offsets.length) return;
    const { offsets, digits } = this;
    this.offsets = new Uint32Array(2 * offsets.length);
    this.offsets.set(offsets);
    this.digits = new Int32Array(2 * digits.length);
    this.digits.set(digits);
  }

  private read(offset: number, pair: Pair): Pair {
    const { view } = this;
    return pair.set(this.bytes, offset + HEADER_BYTES, view.getInt32(offset, true), view.getInt32(offset + 4, true));
  }

  private sort(tick: () => void): void {
    const { digits } = this;
    // Four numbers for each range that is still to be sorted. Its records agree up to `depth` bytes into `field`.
    const pending = [0, this.recordCount, PARTITION, 0];
    while (pending.length > 0) {
      const depth = pending.pop() as number;
      const field = pending.pop() as number;
      const end = pending.pop() as number;
      const start = pending.pop() as number;
      if (end - start <= INSERTION_SORT_RECORDS) {
        this.insertionSort(start, end);
        continue;
      }
      if (end - start >= TICK_RECORDS) tick();
      const pivot = this.pivotOf(start, end);
      let equalStart = start;
      let equalEnd = end;
      for (let at = start; at < equalEnd; ) {
        const digit = digits[at] as number;
        if (digit < pivot) this.swap(at++, equalStart++);
        else if (digit > pivot) this.swap(at, --equalEnd);
        else at++;
      }
      pending.push(start, equalStart, field, depth, equalEnd, end, field, depth);
      const goesOn = field !== PARTITION && (pivot & 3) === DIGIT_BYTES;
      if (equalEnd - equalStart === 1 || (field === VALUE && !goesOn)) continue;
      const nextField = goesOn ? field : field + 1;
      const nextDepth = goesOn ? depth + DIGIT_BYTES : 0;
      this.loadDigits(equalStart, equalEnd, nextField, nextDepth);
      pending.push(equalStart, equalEnd, nextField, nextDepth);
    }
  }

  /** The median of three digits. They are drawn by lot, so that no order of input is slow; the result is the same. */
  private pivotOf(start: number, end: number): number {
    const a = this.digits[start + Math.floor(Math.random() * (end - start))] as number;
    const b = this.digits[start + Math.floor(Math.random() * (end - start))] as number;
    const c = this.digits[(start + end) >>> 1] as number;
    return Math.max(Math.min(a, b), Math.min(Math.max(a, b), c));
  }

  /** A digit is three bytes, padded with zeros, and then two bits that say how many of them are real. */
  private loadDigits(start: number, end: number, field: number, depth: number): void {
    const { bytes, view, offsets, digits } = this;
    for (let index = start; index < end; index++) {
      const offset = offsets[index] as number;
      const keyBytes = view.getInt32(offset, true);
      const at = offset + HEADER_BYTES + depth + (field === KEY ? 0 : keyBytes);
      const real = Math.min((field === KEY ? keyBytes : view.getInt32(offset + 4, true)) - depth, DIGIT_BYTES);
      let digit = real;
      for (let byte = 0; byte < real; byte++) digit |= (bytes[at + byte] as number) << (18 - 8 * byte);
      digits[index] = digit;
    }
  }

  private insertionSort(start: number, end: number): void {
    for (let next = start + 1; next < end; next++) {
      for (let at = next; at > start && this.compare(at - 1, at) > 0; at--) this.swap(at - 1, at);
    }
  }

  private compare(a: number, b: number): number {
    const { digits, offsets } = this;
    return (
      (digits[a] as number) - (digits[b] as number) ||
      comparePairs(this.read(offsets[a] as number, this.left), this.read(offsets[b] as number, this.right))
    );
  }

  private swap(a: number, b: number): void {
    const { digits, offsets } = this;
    const digit = digits[a] as number;
    digits[a] = digits[b] as number;
    digits[b] = digit;
    const offset = offsets[a] as number;
    offsets[a] = offsets[b] as number;
    offsets[b] = offset;
  }
}
