// Seeded input for the MapReduce benchmark. A megabyte is a million bytes here.
import { createCipheriv } from 'node:crypto';
import { closeSync, openSync, writeFileSync } from 'node:fs';

const BLOCK_BYTES = 1_000_000;
const LINE_BYTES = 100;
const KEY_BYTES = 10;
const VOCABULARY = 100_000;
const WORDS_PER_LINE = 12;

/** A key stream is the quickest seeded source of bytes that Node has. */
function randomBytes(): (bytes: number) => Buffer {
  const cipher = createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16));
  return (bytes) => cipher.update(Buffer.alloc(bytes));
}

function writeBlocks(path: string, megabytes: number, nextBlock: () => Buffer): void {
  const file = openSync(path, 'w');
  for (let block = 0; block < megabytes; block++) writeFileSync(file, nextBlock());
  closeSync(file);
}

/** Lines of 100 bytes, each with a random key of 10. */
export function writeRecords(path: string, megabytes: number): void {
  const random = randomBytes();
  writeBlocks(path, megabytes, () => {
    const block = Buffer.from(random(BLOCK_BYTES * 0.75).toString('base64'), 'latin1');
    for (let start = 0; start < block.length; start += LINE_BYTES) {
      block[start + KEY_BYTES] = 0x09;
      block[start + LINE_BYTES - 1] = 0x0a;
    }
    return block;
  });
}

/** Words of 3 to 12 letters, as frequent as Zipf's law makes them. */
export function writeWords(path: string, megabytes: number): void {
  const random = randomBytes();
  const words = Array.from({ length: VOCABULARY }, (_, rank) =>
    random(3 + (rank % 10)).map((byte) => 97 + (byte % 26)),
  );
  writeBlocks(path, megabytes, () => {
    const block = Buffer.alloc(BLOCK_BYTES, '\n');
    const lots = random(BLOCK_BYTES + 4);
    for (let at = 0, count = 0; ; count++) {
      const rank = Math.floor(Math.exp((Math.log(VOCABULARY) * lots.readUInt32LE(4 * count)) / 2 ** 32));
      const word = words[rank] as Uint8Array;
      if (at + word.length >= block.length) return block;
      for (let letter = 0; letter < word.length; letter++) block[at++] = word[letter] as number;
      block[at++] = (count + 1) % WORDS_PER_LINE === 0 ? 0x0a : 0x20;
    }
  });
}
