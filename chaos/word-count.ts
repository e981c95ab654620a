// Random text, and what counting its words must give. It shares no code with Heddle's MapReduce.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Random } from '../sim/random.ts';

type Pair = readonly [key: string, value: string];

// Every string here is Latin-1, in which a character is a byte and strings sort as bytes do.
const BOM = '\xef\xbb\xbf';
/** Among them é, a no-break space, an emoji, U+FF5E, which sorts after it in UTF-16, and bytes that are not UTF-8. */
const SYLLABLES = [
  'a',
  'b',
  'Z',
  'the',
  '.',
  '\xc3\xa9',
  '\xc2\xa0',
  '\xf0\x9f\x98\x80',
  '\xef\xbd\x9e',
  '\xff',
  '\x80',
];
const GAPS = [' ', ' ', ' ', '  ', '\t', '\f', '\n', '\n', '\r\n', '\r', '\n\n'];

/** Writes a few files of up to `mostWords` words into the new `folder`, and returns their texts. */
export function writeRandomInput(folder: string, random: Random, mostWords: number): string[] {
  mkdirSync(folder, { recursive: true });
  return Array.from({ length: random.integer(1, 3) }, (_, index) => {
    const text = index > 0 && random.chance(0.2) ? '' : randomText(random, random.integer(mostWords / 2, mostWords));
    const bytes = Buffer.from(random.chance(0.3) ? BOM + text : text, 'latin1');
    if (index > 0 && random.chance(0.4)) writeFileSync(join(folder, `${index}.gz`), gzipSync(bytes));
    else writeFileSync(join(folder, `${index}.txt`), bytes);
    return text;
  });
}

function randomText(random: Random, words: number): string {
  const word = () => Array.from({ length: random.integer(1, 4) }, () => random.pick(SYLLABLES)).join('');
  const parts = Array.from({ length: words }, () => word() + random.pick(GAPS));
  // One line that is longer than a split, and a last one that may have no end.
  parts.splice(random.integer(0, words), 0, `${word()} `.repeat(words / 2));
  return parts.join('') + (random.chance(0.5) ? word() : '');
}

export const wordsIn = (text: string): string[] => text.match(/[^ \t\n\r\f]+/g) ?? [];

export function wordCounts(texts: readonly string[]): Pair[] {
  const counts = new Map<string, number>();
  for (const word of texts.flatMap(wordsIn)) counts.set(word, (counts.get(word) ?? 0) + 1);
  return [...counts].map(([word, count]) => [word, String(count)]);
}

const order = (a: string, b: string) => Number(a > b) - Number(a < b);

/** The text of each part file. */
export function partsOf(pairs: readonly Pair[], reduces: number): string[] {
  const parts = Array.from({ length: reduces }, () => '');
  for (const [key, value] of pairs.toSorted((a, b) => order(a[0], b[0]) || order(a[1], b[1]))) {
    parts[partitionOf(key, reduces)] += `${key}\t${value}\n`;
  }
  return parts;
}

/** The whole output folder, by file name. */
export function expectedOutput(texts: readonly string[], reduces: number, prefix = 'part-r-'): Record<string, string> {
  const parts = partsOf(wordCounts(texts), reduces);
  const named = parts.map((text, index) => [prefix + String(index).padStart(5, '0'), text]);
  return { _SUCCESS: '', ...Object.fromEntries(named) };
}

function partitionOf(word: string, reduces: number): number {
  let hash = 1n;
  for (const byte of new Int8Array(Buffer.from(word, 'latin1'))) hash = BigInt.asUintN(31, 31n * hash + BigInt(byte));
  return Number(hash) % reduces;
}

export function readOutput(folder: string): Record<string, string> {
  const contentOf = (path: string) => (statSync(path).isDirectory() ? '(a folder)' : readFileSync(path, 'latin1'));
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  return Object.fromEntries(names.map((name) => [name, contentOf(join(folder, name))]));
}
