// A word is handled as quads of four bytes, the last of which is padded with one to four spaces. No word holds a
// space, so two are equal if their quads are. That takes a quarter of the steps, and of the branches, that bytes would.
import { endianness } from 'node:os';

/** An enum, because the bundler turns constants into variables that the hot loop would have to load. */
enum Bytes {
  LineFeed = 0x0a,
  Space = 0x20,
  Spaces = 0x20202020,
  JustAboveSpaces = 0x21212121,
  TopBits = 0x80808080 | 0,
}

/** So short that V8 has seen the hot loop end before it compiles it. Otherwise that code bails out of every block. */
const SLICE_BYTES = 1024;
const FIRST_SLOTS = 1024;
/** Slots of 8 bytes are a quarter to a half full, and growing holds the old ones as well. */
const SLOT_BYTES_PER_WORD = 48;
/** Keeps every count within 31 bits. */
const MOST_OCCURRENCES = 2 ** 30;

/** As for Java's StringTokenizer: space, tab, LF, CR and form feed, but not vertical tab. */
export function isWhiteSpace(byte: number): boolean {
  return byte === Bytes.Space || (byte >= 9 && byte <= 13 && byte !== 11);
}

/** How many bits of `quad` come before its first white space: 32 if it has none. */
function bitsBeforeSpace(quad: number): number {
  const low = (quad - Bytes.JustAboveSpaces) & ~quad & Bytes.TopBits;
  if (low === 0) return 32;
  // The first byte up to a space is nearly always white space, but may be a control character.
  let bits = 24 - Math.clz32(low & (~low + 1));
  while (bits < 32 && !isWhiteSpace((quad >> bits) & 0xff)) bits += 8;
  return bits;
}

/** Counts words in a hash table, so that only the distinct ones are sorted. */
export class WordTable {
  lines = 0;
  words = 0;
  wordBytes = 0;
  /** Pairs of a hash and a place in `entries`. Place 0 marks a free slot. */
  private slots = new Int32Array(2 * FIRST_SLOTS);
  /** For each word, its count and then its quads. The word being read is written after the last. */
  private entries = new Int32Array(0);
  private entriesEnd = 1;
  private distinct = 0;
  private wordsWhenEmptied = 0;

  /** `emit` is given each word and its count whenever the table is emptied. */
  constructor(
    private readonly limitBytes: number,
    private readonly emit: (bytes: Buffer, start: number, end: number, count: number) => void,
  ) {}

  /** `block` must end with white space. */
  count(block: Buffer): void {
    const end = block.length;
    // The last quad reaches past the end.
    const padded = block.byteOffset + end + 3 <= block.buffer.byteLength ? block : Buffer.concat([block], end + 3);
    const view = new DataView(padded.buffer, padded.byteOffset);
    this.makeRoom(end);
    for (let at = 0; at < end; ) at = this.countSlice(view, at, Math.min(at + SLICE_BYTES, end));
    if (this.words - this.wordsWhenEmptied > MOST_OCCURRENCES) this.empty();
  }

  /** The words that start before `end`. Returns where the next one may. */
  private countSlice(view: DataView, from: number, end: number): number {
    const { entries } = this;
    let lines = 0;
    let words = 0;
    let spaces = 0;
    let at = from;
    for (; at < end; at++) {
      const start = at;
      let last = this.entriesEnd + 1;
      let hash = 0;
      let quad = view.getInt32(at, true);
      let bits = bitsBeforeSpace(quad);
      for (; bits === 32; bits = bitsBeforeSpace(quad)) {
        entries[last++] = quad;
        hash = Math.imul(hash ^ (hash >>> 15) ^ quad, 0x2c1b3c6d);
        at += 4;
        quad = view.getInt32(at, true);
      }
      at += bits >> 3;
      spaces++;
      if (((quad >> bits) & 0xff) === Bytes.LineFeed) lines++;
      if (at === start) continue;
      words++;
      quad = (quad & ~(-1 << bits)) | (Bytes.Spaces << bits);
      entries[last] = quad;
      hash = Math.imul(hash ^ (hash >>> 15) ^ quad, 0x2c1b3c6d);
      this.add(last + 1, Math.imul(hash ^ (hash >>> 15), 0x297a2d39));
    }
    this.lines += lines;
    this.words += words;
    this.wordBytes += at - from - spaces;
    return at;
  }

  empty(): void {
    if (this.distinct === 0) return;
    const { entries } = this;
    const bytes = Buffer.from(entries.buffer, 0, 4 * this.entriesEnd);
    const counts = new DataView(entries.buffer);
    if (endianness() === 'BE') bytes.swap32();
    for (let place = 1; place < this.entriesEnd; ) {
      const start = 4 * (place + 1);
      const end = bytes.indexOf(Bytes.Space, start);
      this.emit(bytes, start, end, counts.getInt32(4 * place, true));
      place = (end >>> 2) + 1;
    }
    this.slots.fill(0);
    this.entriesEnd = 1;
    this.distinct = 0;
    this.wordsWhenEmptied = this.words;
  }

  /** Room for a full table and one more word. Memory that is never touched is not resident. */
  private makeRoom(wordBytes: number): void {
    if (4 * (this.entries.length - 4) < this.limitBytes + wordBytes) {
      const larger = new Int32Array(Math.ceil((this.limitBytes + 2 * wordBytes) / 4) + 4);
      larger.set(this.entries.subarray(0, this.entriesEnd));
      this.entries = larger;
    }
  }

  /** Counts the word that has been written after the last entry, up to `end`. */
  private add(end: number, hash: number): void {
    const { slots, entries, entriesEnd } = this;
    const mask = slots.length - 2;
    let slot = (hash >>> 5) & mask;
    for (let place = slots[slot + 1] as number; place !== 0; place = slots[slot + 1] as number) {
      if (slots[slot] === hash) {
        let at = entriesEnd + 1;
        while (at < end && entries[at] === entries[at - entriesEnd + place]) at++;
        if (at === end) {
          entries[place] = (entries[place] as number) + 1;
          return;
        }
      }
      slot = (slot + 2) & mask;
    }
    this.insert(slot, end, hash);
  }

  private insert(slot: number, end: number, hash: number): void {
    this.slots[slot] = hash;
    this.slots[slot + 1] = this.entriesEnd;
    this.entries[this.entriesEnd] = 1;
    this.entriesEnd = end;
    this.distinct++;
    if (4 * end + this.distinct * SLOT_BYTES_PER_WORD >= this.limitBytes) this.empty();
    else if (4 * this.distinct > this.slots.length) this.grow();
  }

  private grow(): void {
    const old = this.slots;
    const slots = new Int32Array(2 * old.length);
    const mask = slots.length - 2;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let to = ((old[from] as number) >>> 5) & mask;
      while (slots[to + 1] !== 0) to = (to + 2) & mask;
      slots[to] = old[from] as number;
      slots[to + 1] = old[from + 1] as number;
    }
    this.slots = slots;
  }
}
