import { LF } from '../lines.ts';
import { compareBytes, copyBytes, withRoom } from '../records.ts';

// A slot is four numbers. One whose count is 0 is free.
const [HASH, OFFSET, LENGTH, COUNT] = [0, 1, 2, 3];
const SLOT_NUMBERS = 4;
const FIRST_SLOTS = 1024;
/** Slots are a quarter to a half full, and growing holds the old ones as well. */
const BYTES_PER_WORD = 6 * 4 * SLOT_NUMBERS;
/** Keeps every count within 31 bits. */
const MOST_OCCURRENCES = 2 ** 30;

/** As for Java's StringTokenizer: space, tab, LF, CR and form feed, but not vertical tab. */
export const isWhiteSpace = (byte: number): boolean =>
  byte <= 32 && (byte === 32 || (byte >= 9 && byte <= 13 && byte !== 11));

/** Counts words in a hash table of bytes, so that only the distinct ones are sorted. */
export class WordTable {
  lines = 0;
  words = 0;
  wordBytes = 0;
  private slots = new Int32Array(FIRST_SLOTS * SLOT_NUMBERS);
  private spellings: Buffer;
  private spelledBytes = 0;
  private distinct = 0;
  private wordsWhenEmptied = 0;

  /** `emit` is given each word and its count whenever the table is emptied. */
  constructor(
    private readonly limitBytes: number,
    private readonly emit: (bytes: Buffer, start: number, end: number, count: number) => void,
  ) {
    this.spellings = Buffer.allocUnsafeSlow(limitBytes);
  }

  /** `block` must end with white space. */
  count(block: Buffer): void {
    let lines = 0;
    let words = 0;
    let spaces = 0;
    for (let at = 0; at < block.length; at++) {
      const start = at;
      let hash = 0;
      let byte = block[at] as number;
      for (; !isWhiteSpace(byte); byte = block[++at] as number) hash = Math.imul(hash ^ byte, 0x01000193) + 1;
      spaces++;
      if (byte === LF) lines++;
      if (at === start) continue;
      words++;
      this.add(block, start, at, Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d));
    }
    this.lines += lines;
    this.words += words;
    this.wordBytes += block.length - spaces;
    if (this.words - this.wordsWhenEmptied > MOST_OCCURRENCES) this.empty();
  }

  empty(): void {
    const { slots } = this;
    for (let slot = 0; slot < slots.length; slot += SLOT_NUMBERS) {
      const count = slots[slot + COUNT] as number;
      const offset = slots[slot + OFFSET] as number;
      if (count > 0) this.emit(this.spellings, offset, offset + (slots[slot + LENGTH] as number), count);
    }
    slots.fill(0);
    this.spelledBytes = 0;
    this.distinct = 0;
    this.wordsWhenEmptied = this.words;
  }

  private add(block: Buffer, start: number, end: number, hash: number): void {
    const { slots } = this;
    const mask = slots.length - SLOT_NUMBERS;
    let slot = (hash >>> 6) & mask;
    for (; slots[slot + COUNT] !== 0; slot = (slot + SLOT_NUMBERS) & mask) {
      if (slots[slot + HASH] !== hash) continue;
      const offset = slots[slot + OFFSET] as number;
      if (compareBytes(this.spellings, offset, offset + (slots[slot + LENGTH] as number), block, start, end)) continue;
      slots[slot + COUNT] = (slots[slot + COUNT] as number) + 1;
      return;
    }
    this.insert(slot, block, start, end, hash);
  }

  private insert(slot: number, block: Buffer, start: number, end: number, hash: number): void {
    const { slots } = this;
    slots[slot + HASH] = hash;
    slots[slot + OFFSET] = this.spelledBytes;
    slots[slot + LENGTH] = end - start;
    slots[slot + COUNT] = 1;
    this.spellings = withRoom(this.spellings, this.spelledBytes + end - start, this.spelledBytes);
    this.spelledBytes = copyBytes(block, start, end, this.spellings, this.spelledBytes);
    this.distinct++;
    if (this.spelledBytes + this.distinct * BYTES_PER_WORD >= this.limitBytes) this.empty();
    else if (2 * this.distinct * SLOT_NUMBERS > slots.length) this.grow();
  }

  private grow(): void {
    const old = this.slots;
    const slots = new Int32Array(2 * old.length);
    const mask = slots.length - SLOT_NUMBERS;
    for (let from = 0; from < old.length; from += SLOT_NUMBERS) {
      if (old[from + COUNT] === 0) continue;
      let to = ((old[from + HASH] as number) >>> 6) & mask;
      while (slots[to + COUNT] !== 0) to = (to + SLOT_NUMBERS) & mask;
      for (let field = 0; field < SLOT_NUMBERS; field++) slots[to + field] = old[from + field] as number;
    }
    this.slots = slots;
  }
}
