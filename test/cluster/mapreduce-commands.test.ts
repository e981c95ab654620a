import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { expectedOutput, readOutput, writeRandomInput } from '../../chaos/word-count.ts';
import { Random } from '../../sim/random.ts';
import { hadoopXml, startTestCluster, type TestCluster } from './harness.ts';

const TEXT = 'the warp and the weft\nthe heddle lifts the warp\n';
const WORDCOUNT = ['jar', 'examples.jar', 'wordcount'];

// The queue has no label of its own, so a container is on X or Y only if its job says so.
const shares = ['root', 'root.default'].flatMap((queue) =>
  ['X', 'Y'].map((label) => [`yarn.scheduler.capacity.${queue}.accessible-node-labels.${label}.capacity`, 100]),
);
const FILES = {
  'cluster.yaml': JSON.stringify({
    labels: { X: 'exclusive', Y: 'exclusive' },
    nodes: ['X', 'Y', undefined].map((label, index) => ({ name: `n${index + 1}`, label, disks: ['SSD', 'DISK'] })),
  }),
  'capacity-scheduler.xml': hadoopXml({
    'yarn.scheduler.capacity.root.queues': 'default',
    'yarn.scheduler.capacity.root.default.capacity': 100,
    'yarn.scheduler.capacity.root.default.accessible-node-labels': 'X,Y',
    ...Object.fromEntries(shares),
  }),
};

let cluster: TestCluster;
const at = (name) => join(cluster.root, name);
beforeAll(async () => {
  cluster = await startTestCluster({ files: FILES });
  cluster.write({ [at('source/text')]: TEXT });
});
afterAll(() => cluster?.stop());

const defined = (settings) => Object.entries(settings).flatMap(([name, value]) => ['-D', `${name}=${value}`]);
const stream = (output, ...args) => ['streaming', '-input', 'source', '-output', output, ...args];

/** Where the AppMaster, the maps and the reduces ran. */
async function partitionsOf(id) {
  const containers = (await cluster.json('container', '-list', id)).filter(({ startedMs }) => startedMs > 0);
  const of = (part) => [
    ...new Set(containers.filter(({ tag }) => tag.includes(part)).map(({ partition }) => partition)),
  ];
  return { master: of('AppMaster'), maps: of('_m_'), reduces: of('_r_') };
}

test("wordcount runs as it is typed for yarn, with its maps on X, and prints Hadoop's lines", async () => {
  const jar = '/usr/iop/<iopversion>/hadoop-mapreduce/hadoop-mapreduce-examples.jar';
  const args = ['jar', jar, 'wordcount', '-D', 'mapreduce.map.node-label-expression=X', at('source'), at('result')];
  const { status, stdout, stderr } = await cluster.heddle(...args);
  expect([status, stdout], stderr).toEqual([0, '']);
  const counts = 'and\t1\nheddle\t1\nlifts\t1\nthe\t4\nwarp\t2\nweft\t1\n';
  expect(readOutput(at('result'))).toEqual({ _SUCCESS: '', 'part-r-00000': counts });
  const [, job] = /^Running job: (job_\d+_\d+)$/m.exec(stderr);
  expect(stderr).toContain('hadoop-mapreduce-examples.jar is not read');
  expect(stderr).toContain(`\n map 100% reduce 100%\nJob ${job} completed successfully\nCounters: `);
  expect(stderr).toContain('\tMap-Reduce Framework\n\t\tMap input records=2\n\t\tMap output records=10\n');
  expect(stderr).not.toContain('Warning');
  expect(await partitionsOf(job)).toEqual({ master: [''], maps: ['X'], reduces: [''] });
  expect(await cluster.json('application', '-status', job)).toMatchObject({ name: 'word count', type: 'MAPREDUCE' });
  expect(await cluster.succeed('explain', job)).toMatch(/map 100% reduce 100%.*Reduce output records=6/s);
  expect(await cluster.succeed('logs', '-applicationId', job)).toMatch(/^Task attempt: attempt_\d+_\d+_r_000000_0$/m);
});

test('the AppMaster, the maps and the reduces run on three partitions', async () => {
  const labels = {
    'mapreduce.job.node-label-expression': 'X',
    'mapreduce.job.am.node-label-expression': 'Y',
    'mapreduce.reduce.node-label-expression': '',
  };
  const { id } = await cluster.json(...WORDCOUNT, ...defined(labels), 'source', 'three');
  expect(await partitionsOf(id)).toEqual({ master: ['Y'], maps: ['X'], reduces: [''] });
  expect(await cluster.succeed('explain', id)).toMatch(
    /Maps: +"X", from the application .*\n +Reduces: +the default partition, .*\(mapreduce\.reduce\.node-label/,
  );
  expect(readOutput(at('three'))).toEqual(expectedOutput([TEXT], 1));
});

test.each([1, 2, 3, 4])('wordcount equals an independent count, for seed %i', async (seed) => {
  const random = Random.of(seed);
  const texts = writeRandomInput(at(`in-${seed}`), random, 4000);
  const reduces = random.integer(1, 5);
  const splitBytes = random.integer(8000, 30_000);
  const settings = { 'mapreduce.job.reduces': reduces, 'mapreduce.input.fileinputformat.split.maxsize': splitBytes };
  await cluster.succeed(...WORDCOUNT, ...defined(settings), `in-${seed}`, `new/out-${seed}`);
  expect(readOutput(at(`new/out-${seed}`))).toEqual(expectedOutput(texts, reduces));
});

test('a streaming job equals its pipeline, and gets its files, keys and counters', async () => {
  cluster.write({
    [at('words.sh')]: '#!/bin/sh\necho "reporter:counter:Mine,$my_name,$STEP" >&2\ntr " " "\\n" | sed "s/$/\t1/"\n',
    [at('sum.awk')]:
      '$1 != last { if (NR > 1) print last "\\t" sum; sum = 0 } { last = $1; sum += $2 } END { if (NR) print last "\\t" sum }',
  });
  const { counters } = await cluster.json(
    ...[
      'jar',
      'hadoop-streaming-3.4.1.jar',
      '-D',
      'my.name=maps',
      '-files',
      'words.sh#split,sum.awk',
      '-cmdenv',
      'STEP=5',
    ],
    ...[
      '-input',
      'source',
      '-output',
      'streamed',
      '-mapper',
      'split',
      '-combiner',
      'awk -f sum.awk',
      '-reducer',
      'awk -f sum.awk',
    ],
  );
  const pipeline = 'cat source/* | sh words.sh 2>/dev/null | LC_ALL=C sort | awk -f sum.awk';
  const piped = execFileSync('bash', ['-c', pipeline], { cwd: cluster.root, encoding: 'latin1' });
  expect(readOutput(at('streamed'))).toEqual({ _SUCCESS: '', 'part-00000': piped });
  expect(counters.Mine).toEqual({ maps: 10 });
});

test.each(['SSD', 'DISK'])('map outputs go to the %s that the job asks for', async (type) => {
  // The reducer starts once every map has ended, and their outputs stay until the job does.
  const find = `cat >/dev/null; find "$1" -name file.out -path "*\${mapreduce_job_id#job_}*"`;
  cluster.write({ [at('find.sh')]: find });
  const settings = defined({ 'mapreduce.job.local-storage-type': type });
  await cluster.succeed(...stream(type, ...settings, '-files', 'find.sh', '-reducer', `bash find.sh ${cluster.home}`));
  const disks = readFileSync(at(`${type}/part-00000`), 'utf8').match(/\w+(?=\/local\/)/g);
  expect(disks).toEqual(Array(2).fill(`${type.toLowerCase()}1`));
});

test('an attempt that hangs is timed out, and the next one finishes the job', async () => {
  const mapper = `bash -c '[[ $mapreduce_task_attempt_id = *_0 ]] && cat && exec sleep 60; cat'`;
  const settings = defined({ 'mapreduce.task.timeout': 3000, 'mapreduce.job.maps': 1 });
  const { status, stderr } = await cluster.heddle(
    ...stream('hung', ...settings, '-mapper', mapper, '-reducer', 'NONE'),
  );
  expect(status, stderr).toBe(0);
  expect(stderr).toMatch(/^Map 0, attempt 1, failed on n\d with exit code -105: .*mapreduce.task.timeout/m);
  const failed = await cluster.succeed('logs', /application_\d+_\d+/.exec(stderr)[0], '--failed');
  expect(new Set(failed.match(/_m_\d+_\d+/g))).toEqual(new Set(['_m_000000_0']));
  // The first attempt had read all its input.
  expect(stderr).not.toMatch(/map 100%.*failed on/s);
  expect(readOutput(at('hung'))).toEqual({ _SUCCESS: '', 'part-00000': TEXT.replaceAll('\n', '\t\n') });
});

test('an input that the client sees and a node does not fails the job, and says so', async () => {
  // Each process has its own folder at this path.
  const input = '/proc/self/cwd/source/text';
  const { status, stderr } = await cluster.heddle(...WORDCOUNT, '-D', 'mapreduce.map.maxattempts=1', input, 'unseen');
  expect(status).toBe(1);
  const [, why] = stderr.split(/^Job job_\S+ failed with state FAILED due to: /m);
  expect(stderr).not.toContain('map 100%');
  expect(why).toContain(input);
  expect(why).toMatch(/cannot see/);
  expect(existsSync(at('unseen/_SUCCESS'))).toBe(false);
});

test('sleep runs its maps and reduces, and Ctrl-C kills it', async () => {
  const { id, name } = await cluster.json('jar', 'tests.jar', 'sleep', '-m', '2', '-r', '1', '-mt', '1', '-rt', '1');
  const tags = (await cluster.json('container', '-list', id)).map(({ tag }) => /_([mr])_/.exec(tag)?.[1] ?? []);
  expect([name, tags.flat().sort()]).toEqual(['Sleep job', ['m', 'm', 'r']]);

  const { child, output, result } = cluster.start(['jar', 'tests.jar', 'sleep', '-mt', '20000']);
  await expect.poll(() => output.stderr).toMatch(/ map [1-9]\d?% reduce 0%/);
  child.kill('SIGINT');
  expect(await result).toMatchObject({ status: 130, stderr: expect.stringContaining('failed with state KILLED') });
});
