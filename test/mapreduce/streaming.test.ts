import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { partsOf, wordCounts } from '../../chaos/word-count.ts';
import { taskCommand } from '../../lib/mapreduce/command.ts';
import { MapReducePlan } from '../../lib/protocol/messages.ts';
import { sh, streaming, withJob } from './rig.ts';

const run = (program, input, options = {}) =>
  withJob({ inputs: { a: input }, program: streaming(program), ...options });
const outputOf = async (...args) => (await run(...args)).parts.join('');

/** Far more than a pipe holds. */
const MANY_LINES = Array.from({ length: 100_000 }, (_, index) => `w${index % 997} w${index % 13}\n`).join('');

/** The built program, as a node would start it. */
function startMap(job) {
  const { environment, workDirectory } = job.task('m', 0);
  writeFileSync(join(workDirectory, 'job.plan'), MapReducePlan.encode(job.plan).finish());
  const env = { ...environment, HEDDLE_NODE: process.execPath, HEDDLE_MAPREDUCE: resolve('dist/mapreduce.js') };
  const child = spawn('bash', ['--norc', '-c', taskCommand(256)], { cwd: workDirectory, env });
  return Promise.all([once(child, 'exit'), text(child.stderr)]).then(([[status], stderr]) => ({ status, stderr }));
}

test('a mapper, a combiner that prints in any order and a reducer count words', async () => {
  const sum = ['awk', '-F\t', '{ sums[$1] += $2 } END { for (word in sums) print word "\t" sums[word] }'];
  const mapper = ['awk', '{ for (i = 1; i <= NF; i++) print $i "\t1" }'];
  const reducer = [
    'awk',
    '-F\t',
    '$1 != last && NR > 1 { print last "\t" sum; sum = 0 } { last = $1; sum += $2 } END { print last "\t" sum }',
  ];
  const options = { reduces: 3, splitBytes: 500_000, configuration: { 'mapreduce.task.io.sort.mb': '1' } };
  const { parts, names, counts } = await run({ mapper, combiner: sum, reducer }, MANY_LINES, options);
  expect(parts).toEqual(partsOf(wordCounts([MANY_LINES]), 3));
  expect(names).toEqual(['part-00000', 'part-00001', 'part-00002']);
  expect(counts).toMatchObject({ mapInputRecords: 100_000, mapOutputRecords: 200_000, combineInputRecords: 200_000 });
  expect(counts.reduceInputRecords).toBe(counts.combineOutputRecords);
  expect(counts.reduceInputRecords).toBeLessThan(20_000);
});

test('no shell reads a command, and a line with no tab gains one', async () => {
  expect(await outputOf({ mapper: ['echo', '$HOME', '|', '*'], reducer: ['cat'] }, '')).toBe('$HOME | *\t\n');
});

test('separators and key fields are as the job sets them', async () => {
  const configuration = {
    'stream.map.output.field.separator': '::',
    'stream.num.map.output.key.fields': '2',
    'stream.reduce.input.field.separator': '=',
    'stream.reduce.output.field.separator': '=',
    'mapreduce.output.textoutputformat.separator': ' -> ',
  };
  expect(await outputOf({ reducer: ['cat'] }, 'b::1::x::y\na::2\nb:::\n', { configuration })).toBe(
    'a::2 -> \nb::1 -> x::y\nb::: -> \n',
  );
});

test("a command sees the job's properties, its task's, and -cmdenv above both", async () => {
  const names = 'my_key_1 over io_sort_mb mapreduce_job_id mapreduce_task_id mapreduce_task_ismap map_input_file';
  const program = {
    mapper: ['printenv', ...names.split(' '), 'mapreduce_map_input_length'],
    environment: { over: 'b' },
  };
  const configuration = { 'my.key-1': 'a $b', over: 'a', 'mapreduce.task.io.sort.mb': '7', huge: 'x'.repeat(200_000) };
  expect((await outputOf(program, 'abc', { configuration, reduces: 0 })).split('\t\n')).toEqual([
    ...['a $b', 'b', '7', 'job_1700000000000_0007', 'task_1700000000000_0007_m_000000', 'true'],
    ...[expect.stringMatching(/^\/.*\/a$/), '3', ''],
  ]);
});

test.each([
  ['is not executable', '#!/bin/sh\ntr a b\n'],
  ['was saved on Windows', '\xef\xbb\xbf#!/bin/sh\r\ntr a b\r\n'],
])('a shipped script that %s runs, and comes before PATH', async (_, script) => {
  expect(await outputOf({ mapper: ['cat'] }, 'aa', { files: { cat: script } })).toBe('bb\t\n');
});

test('a command may open its streams by name, even after its input has ended', async () => {
  const mapper = sh('sleep 0.1; cat /dev/stdin > /dev/stdout; echo reporter:status:done > /dev/stderr');
  const { parts, notes } = await run({ mapper }, 'x\ty');
  expect([parts[0], notes[0].status]).toEqual(['x\ty\n', 'done']);
});

test('a command that exits without reading succeeds', async () => {
  expect(await outputOf({ mapper: ['head', '-n', '1'] }, MANY_LINES)).toBe('w0 w0\t\n');
  expect(await outputOf({ reducer: ['echo', 'k\tv'] }, MANY_LINES)).toBe('k\tv\n');
});

test.each([
  [{ mapper: sh('cat; exit 3') }, /The mapper .* subprocess failed with code 3$/],
  [{ combiner: sh('exit 4') }, /The combiner .* failed with code 4$/],
  [{ reducer: sh('cat; kill -9 $$') }, /The reducer .* failed with code 137$/],
  [{ mapper: ['no-such-program'] }, /Cannot run the mapper "no-such-program" on node n1: .*-files/],
  [{ mapper: sh('seq -f reporter:counter:g,%g,1 121 >&2') }, /Too many counters.*"g,121" after 120/],
  [{ aggregates: true }, /needs keys of the form TYPE:name, and got "w0 w0"/],
  [{ mapper: ['echo', 'LongValueSum:a\t1.5'], aggregates: true }, /cannot read "1.5" as a number/],
])('%o fails its attempt, which leaves nothing', (program, message) =>
  withJob(
    { inputs: { MANY_LINES }, program: streaming(program), configuration: { 'io.sort.mb': '1' } },
    async (job) => {
      await expect(job.run()).rejects.toThrow(message);
      const { attemptId, outputDirectory } = job.tasks.at(-1);
      expect(job.localFiles().filter((path) => path.includes('.spills') || path.includes(attemptId))).toEqual([]);
      expect(existsSync(outputDirectory)).toBe(false);
    },
  ),
);

test('a job may excuse exit codes', async () => {
  const configuration = { 'stream.non.zero.exit.is.failure': 'false' };
  expect(await outputOf({ mapper: ['grep', 'absent'] }, 'text', { configuration })).toBe('');
});

test('lazy output has no empty part file', async () => {
  expect((await run({ isOutputLazy: true }, 'a', { reduces: 3 })).names).toEqual(['part-00002']);
});

test('aggregate folds each type of value', async () => {
  const values = {
    'LongValueSum:sum': ['9007199254740993', '-1', '+3'],
    'LongValueMax:max': [9, 10],
    'LongValueMin:min': [9, 10],
    'DoubleValueSum:large': ['1e7', '2.5'],
    'DoubleValueSum:whole': [1.5, 1.5],
    'StringValueMax:last': [9, 10],
    'StringValueMin:first': [9, 10],
    'UniqValueCount:kinds': ['a', 'b', 'a'],
    'ValueHistogram:spread': ['a', 'b\t2', 'b'],
  };
  const input = Object.entries(values).flatMap(([key, each]) => each.map((value) => `${key}\t${value}\n`));
  expect((await outputOf({ aggregates: true }, input.join(''))).split('\n')).toEqual([
    ...['large\t1.00000025E7', 'whole\t3.0', 'max\t10', 'min\t9', 'sum\t9007199254740995', 'last\t9', 'first\t10'],
    ...['kinds\t2', 'spread\t2\t1\t3\t3\t2.0\t1.0', ''],
  ]);
});

test('reporter lines reach the note, other lines the log, and the cause of a failure comes last', () => {
  const lines = [
    'reporter:counter:G,é,2',
    'plain',
    'reporter:counter:G,é,-5',
    'reporter:counter:G,2',
    'reporter:status: busy',
  ];
  const mapper = sh(`printf '%s\\n' '${lines.join("' '")}' >&2; exit 2`);
  return withJob({ inputs: { a: '' }, program: streaming({ mapper }) }, async (job) => {
    expect(await startMap(job)).toEqual({
      status: 1,
      stderr: expect.stringMatching(/^plain\nCannot parse reporter line: reporter:counter:G,2\nError: .* code 2\n$/),
    });
    expect(job.note(0)).toMatchObject({ status: 'busy', counters: { 'G\té': -3 } });
  });
});

test('the note of a task whose command hangs stays the same, and its input waits', () => {
  const mapper = sh('echo reporter:status:hung >&2; for i in $(seq 400); do [ -e go ] && break; sleep 0.05; done; cat');
  return withJob({ inputs: { MANY_LINES }, program: streaming({ mapper }) }, async (job) => {
    const ended = startMap(job);
    const { reporter, workDirectory } = job.tasks[0];
    await expect.poll(() => existsSync(reporter.path) && job.note(0).status).toBe('hung');
    const before = readFileSync(reporter.path);
    expect(job.note(0).progress).toBeLessThan(0.5);
    // Only time can show that nothing happens: this is two notes' worth.
    await delay(1100);
    expect(readFileSync(reporter.path)).toEqual(before);
    writeFileSync(join(workDirectory, 'go'), '');
    expect([(await ended).status, job.note(0).progress]).toEqual([0, 1]);
  });
});
