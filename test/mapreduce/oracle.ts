// What a job should give, worked out the slow and obvious way. Text is Latin-1, so that a character is a byte.

export const bytesOf = (text) => Buffer.from(text, 'latin1');

/** Each line with the offset at which it starts. */
export function linesAt(content) {
  const mark = content.startsWith('\xef\xbb\xbf') ? 3 : 0;
  return [...content.slice(mark).matchAll(/([^\r\n]*)(?:\r\n|\r|\n)|([^\r\n]+)$/g)].map((match) => ({
    line: match[1] ?? match[2],
    offset: match.index === 0 ? 0 : match.index + mark,
  }));
}

export const linesIn = (content) => linesAt(content).map(({ line }) => line);

function hadoopPartition(key, partitions) {
  let hash = 1n;
  for (const byte of new Int8Array(bytesOf(key))) hash = BigInt.asIntN(32, 31n * hash + BigInt(byte));
  return Number(hash & 0x7fffffffn) % partitions;
}

const order = (a, b) => Number(a > b) - Number(a < b);

/** The text of each part file, from [key, value] pairs. */
export function partsOf(pairs, partitions) {
  const parts = Array.from({ length: partitions }, () => '');
  for (const [key, value] of pairs.toSorted((a, b) => order(a[0], b[0]) || order(a[1], b[1]))) {
    parts[hadoopPartition(key, partitions)] += `${key}\t${value}\n`;
  }
  return parts;
}

export const wordsIn = (content) => linesIn(content).flatMap((line) => line.match(/[^ \t\f]+/g) ?? []);

export function wordCounts(contents) {
  const counts = new Map();
  for (const word of contents.flatMap(wordsIn)) counts.set(word, (counts.get(word) ?? 0) + 1);
  return [...counts];
}
