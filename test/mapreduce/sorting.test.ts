import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { partsOf, wordCounts, wordsIn } from '../../chaos/word-count.ts';
import { Pair, partitionOf } from '../../mapreduce/records.ts';
import { MapOutput } from '../../mapreduce/sort/map-output.ts';
import { linesIn } from './oracle.ts';
import { streaming, withJob } from './rig.ts';

const TINY = { 'mapreduce.task.io.sort.mb': '0.001', 'mapreduce.task.io.sort.factor': '3' };
const NUMBERS = Array.from({ length: 2000 }, (_, index) => `${(index * 7919) % 1000}\n`).join('');

const piece = fc.constantFrom(...'ab \t\n\n\r\f\v\0\x80\xff\xa0', 'aaa', '\xc3\xa9', 'long'.repeat(40));
const jobs = fc.record({
  contents: fc.array(fc.string({ unit: piece, maxLength: 600, size: 'max' }), { minLength: 1, maxLength: 2 }),
  splitBytes: fc.integer({ min: 700, max: 9000 }),
  reduces: fc.integer({ min: 1, max: 4 }),
  configuration: fc.record({
    'mapreduce.task.io.sort.mb': fc.constantFrom('0.0003', '0.002', '1'),
    'mapreduce.task.io.sort.factor': fc.constantFrom('2', '3', '10'),
  }),
});

const pairOf = (key) => new Pair().set(Buffer.from(key), 0, Buffer.byteLength(key), 0);

test.each([
  ['', 1, 1, 1],
  ['a', 128, 2, 8],
  ['hello', 127791473, 2, 3],
  ['Hadoop', -1253493882, 2, 6],
  ['é', -1017, 2, 1],
])('the key "%s" has the partitions that Hadoop gives it', (key, hash, ofThree, ofTen) => {
  expect([2 ** 31, 3, 10].map((count) => partitionOf(pairOf(key), count))).toEqual([hash & 0x7fffffff, ofThree, ofTen]);
});

test('wordcount gives the part files and counters of an independent count', async () => {
  const property = fc.asyncProperty(jobs, async ({ contents, ...options }) => {
    const { parts, names, counts, localFiles } = await withJob({ inputs: { ...contents }, ...options });
    const expected = wordCounts(contents);
    expect(parts).toEqual(partsOf(expected, options.reduces));
    expect(names).toEqual(parts.map((_, index) => `part-r-0000${index}`));
    expect(counts).toMatchObject({
      mapInputRecords: contents.flatMap(linesIn).length,
      mapOutputRecords: contents.flatMap(wordsIn).length,
      reduceInputRecords: counts.mapOutputRecords - counts.combineInputRecords + counts.combineOutputRecords,
      reduceInputGroups: expected.length,
      reduceOutputRecords: expected.length,
      bytesRead: contents.join('').length,
      bytesWritten: parts.join('').length,
    });
    expect(localFiles.filter((path) => !/\/output\/attempt\w+\/file\.out(\.index)?$/.test(path))).toEqual([]);
  });
  await fc.assert(property, { seed: 3, numRuns: 30 });
});

test('records come out by unsigned bytes of key, then of value, whatever is spilled and merged', async () => {
  const property = fc.asyncProperty(jobs, async ({ contents, ...options }) => {
    const { parts } = await withJob({ inputs: { ...contents }, program: streaming(), ...options });
    const pairs = contents.flatMap(linesIn).map((line) => /^([^\t]*)\t?(.*)$/s.exec(line).slice(1));
    expect(parts).toEqual(partsOf(pairs, options.reduces));
  });
  await fc.assert(property, { seed: 4, numRuns: 30 });
});

test('many distinct words and words larger than every buffer are counted', async () => {
  const huge = 'h'.repeat(700_000);
  const words = Array.from({ length: 40_000 }, (_, index) => ((index * 7919) % 25_000).toString(5));
  const content = `${huge} ${words.join(' ')} ${huge}x ${huge}`;
  const { parts } = await withJob({ inputs: { content }, configuration: { 'io.sort.mb': '1' } });
  expect(parts[0] === partsOf(wordCounts([content]), 1)[0]).toBe(true);
});

test('a small buffer and factor cost passes, which Spilled Records shows', async () => {
  const spilled = async (configuration) =>
    (await withJob({ inputs: { NUMBERS }, program: streaming(), configuration })).counts.spilledRecords;
  expect(await spilled({})).toBe(2000);
  expect(await spilled({ ...TINY, 'mapreduce.task.io.sort.factor': '100' })).toBe(4000);
  expect(await spilled(TINY)).toBeGreaterThan(8000);
});

test('the sort buffer is cut to fit the container', async () => {
  const sortMb = (memoryMb) =>
    withJob({ environment: { HEDDLE_TASK_MEMORY_MB: memoryMb } }, (job) => job.task('m', 0).sortBytes / 2 ** 20);
  expect(await Promise.all(['1024', '256', '128'].map(sortMb))).toEqual([100, 64, 4]);
});

test('a map-only job writes its records as they come', async () => {
  expect(await withJob({ inputs: { a: 'b a\nb' }, reduces: 0 })).toMatchObject({
    names: ['part-m-00000'],
    parts: ['b\t1\na\t1\nb\t1\n'],
    localFiles: [],
  });
});

function spillsOf(job) {
  const output = new MapOutput(job.task('m', 0), 100);
  for (let index = 0; index < 50; index++) output.write(pairOf(`key ${index}`));
  return output;
}

test.each([
  [{}, ['disk', 'ssd']],
  [{ LOCAL_STORAGE_TYPE: 'SSD' }, ['ssd']],
  [{ LOCAL_STORAGE_TYPE: 'SSD', LOCAL_DIRS_STORAGE_TYPES: 'DISK,DISK' }, ['disk', 'ssd']],
])('with %o, spills and the output go to %o', (environment, expected) =>
  withJob({ environment }, (job) => {
    spillsOf(job).close();
    expect([...new Set(job.localFiles().map((path) => path.split('/')[0]))]).toEqual(expected);
  }),
);

test('an ensured kind of disk is never swapped for another', async () => {
  const environment = {
    LOCAL_STORAGE_TYPE: 'SSD',
    ENSURE_LOCAL_STORAGE_TYPE: 'true',
    LOCAL_DIRS_STORAGE_TYPES: 'DISK,DISK',
  };
  await expect(withJob({ inputs: { a: 'text' }, environment })).rejects.toThrow(/^Spill failed.*\[SSD\]/);
});

test('a full disk ends the task with "Spill failed" and the cause', () =>
  withJob({ inputs: { NUMBERS }, configuration: TINY, environment: { LOCAL_STORAGE_TYPE: 'SSD' } }, async (job) => {
    const spills = join(job.disks[1], 'container_m0/.spills');
    mkdirSync(spills, { recursive: true });
    symlinkSync('/dev/full', join(spills, '2.out'));
    await expect(job.run()).rejects.toThrow(/^Spill failed on node n1, at ".*2\.out": ENOSPC: no space left/);
  }));

test('a spill that changes on disk is not merged into the output', () =>
  withJob({}, (job) => {
    const output = spillsOf(job);
    writeFileSync(join(job.root, job.localFiles()[0]), '\x05\0X', { flag: 'r+' });
    expect(() => output.close()).toThrow('no longer holds what was written to it');
  }));
