import { rmSync, truncateSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BLOCK_BYTES, wholeLines } from '../../mapreduce/lines.ts';
import { readSplit } from '../../mapreduce/split-reader.ts';
import { bytesOf, linesAt, linesIn } from './oracle.ts';
import { withJob } from './rig.ts';

const BOM = '\xef\xbb\xbf';
const pieces = fc.array(fc.constantFrom('\n', '\r', '\r\n', 'a', 'bc', '\xff', '\0', BOM), { maxLength: 24 });
const gzipped = (text) => gzipSync(bytesOf(text)).toString('latin1');
const asText = (lines) => lines.map((line) => `${line}\n`).join('');

async function textOf(blocks) {
  let text = '';
  for await (const block of blocks) text += block.toString('latin1');
  return text;
}

async function splitTexts(job) {
  const texts = [];
  for (const split of job.plan.splits) {
    texts.push(await textOf(readSplit(job.task('m', 0), job.plan.inputFiles[split.file], split)));
  }
  return texts;
}

test('each split has the lines that start after its first byte and no later than its end', async () => {
  const property = fc.asyncProperty(pieces, fc.integer({ min: 1, max: 12 }), (parts, splitBytes) => {
    const content = parts.join('');
    return withJob({ inputs: { a: content }, splitBytes }, async (job) => {
      const expected = job.plan.splits.map(({ start, bytes }) => {
        const own = linesAt(content).filter(({ offset }) => (offset > start || start === 0) && offset <= start + bytes);
        return asText(own.map(({ line }) => line));
      });
      expect(await splitTexts(job)).toEqual(expected);
    });
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test('lines are the same wherever their bytes are cut into chunks', async () => {
  const chunk = fc.string({ unit: fc.constantFrom('\r', '\n', 'x'), maxLength: 4 });
  const property = fc.asyncProperty(fc.array(chunk), async (chunks) => {
    expect(await textOf(wholeLines(chunks.map(bytesOf), () => {}))).toBe(asText(linesIn(chunks.join(''))));
  });
  await fc.assert(property, { seed: 2, numRuns: 300 });
});

test('a line may be far longer than a buffer or a split, and CRLF may straddle either', async () => {
  const lines = ['x'.repeat(BLOCK_BYTES - 1), 'y'.repeat(5 * BLOCK_BYTES), 'z'];
  for (const splitBytes of [BLOCK_BYTES - 1, BLOCK_BYTES, 2 ** 30]) {
    const texts = await withJob({ inputs: { a: lines.join('\r\n') }, splitBytes }, splitTexts);
    expect(texts.join('') === asText(lines)).toBe(true);
  }
});

test('gzip is read through all its members, and an empty file has no lines', async () => {
  const inputs = { 'a.gz': ['\xef', '\xbb\xbfone\r', '', '\ntwo'].map(gzipped).join(''), 'b.gz': '', c: '', d: BOM };
  expect(await withJob({ inputs }, splitTexts)).toEqual(['one\ntwo\n', '', '', '']);
});

test.each([
  ['truncated', gzipped('some text\n'.repeat(99)).slice(0, -9), 'unexpected end of file'],
  ['not gzip', 'plain text\n', 'incorrect header check'],
])('a .gz that is %s fails by name', async (_, content, detail) => {
  await expect(withJob({ inputs: { 'a.gz': content } })).rejects.toThrow(
    `a.gz" is truncated, damaged or not gzip: ${detail}`,
  );
});

test.each([
  ['little.txt', '\xff\xfea\0\n\0'],
  ['big.txt', '\xfe\xff\0a\0\n'],
  ['packed.gz', gzipped('\xff\xfea\0\n\0')],
])('%s, in UTF-16, fails by name and says how to convert it', async (name, content) => {
  await expect(withJob({ inputs: { [name]: content } })).rejects.toThrow(
    new RegExp(`${name}" is UTF-16 text.*iconv -f UTF-16 -t UTF-8`),
  );
});

test.each([
  ['input', (job) => rmSync(job.plan.inputFiles[0]), /Node n1 cannot see the input ".*\/a"\. Every node must share/],
  ['whole input', (job) => truncateSync(job.plan.inputFiles[0], 1), /has 1 bytes, fewer than when the job was/],
  [
    'output',
    (job) => rmSync(job.output, { recursive: true }),
    /Node n1 cannot see the output folder ".*\/out".*must share/,
  ],
])('a node that cannot see the %s says so', (_, spoil, message) =>
  withJob({ inputs: { a: 'text' } }, async (job) => {
    spoil(job);
    await expect(job.run()).rejects.toThrow(message);
  }),
);

test('a line that cannot fit the container names the key to raise', async () => {
  const options = { inputs: { a: 'x'.repeat(2 ** 21) }, environment: { HEDDLE_TASK_MEMORY_MB: '4' } };
  await expect(withJob(options)).rejects.toThrow(/longer than 1 MB.*Raise mapreduce.map.memory.mb/);
});
