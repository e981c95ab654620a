// What `jar` and `streaming` settle before they need a cluster.
import { afterAll, expect, test } from 'vitest';
import { readOutput } from '../../chaos/word-count.ts';
import { commandWarnings } from '../../cli/mapreduce/command-checks.ts';
import { jobConfiguration } from '../../cli/mapreduce/generic-options.ts';
import { idleKeyWarnings } from '../../cli/mapreduce/key-checks.ts';
import { streaming } from '../../cli/mapreduce/streaming.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { hadoopXml, Sandbox } from '../cluster/harness.ts';

const sandbox = new Sandbox({
  in: 'text',
  'old/part-00000': 'precious',
  'mapred-site.xml': hadoopXml({
    'mapreduce.job.reduces': 3,
    'mapreduce.job.maps': 5,
    'mapreduce.map.java.opts': '-Xmx1g',
  }),
  'more.xml': hadoopXml({ 'mapreduce.job.maps': 7, 'mapreduce.framework.name': 'yarn' }),
});
afterAll(() => sandbox.stop());

const STREAM = 'streaming -input cluster/in -output out';

test.each([
  ['jar x.jar pi 1 1', 255, /no built-in job "pi".*wordcount.*sleep.*streaming/s],
  ['jar wordcount a b', 255, /jar's name comes first/],
  ['jar x.jar wordcount cluster/in', 2, /x.jar is not read.*Usage: wordcount/s],
  ['jar x.jar sleep', 2, /-mt/],
  ['jar x.jar sleep -m -1', 2, /whole number/],
  ['jar x.jar wordcount cluster/in cluster/old', 255, /Output directory .*old already exists/],
  ['jar x.jar wordcount -libjars a.jar cluster/in out', 255, /-libjars needs Java/],
  ['jar hadoop-streaming-3.4.1.jar -input cluster/in -output cluster/old', 4, /already exists/],
  ['streaming -input none -output out', 5, /Input path does not exist: .*none/],
  [`${STREAM} -files none`, 2, /no file "none"/],
  ['streaming -input cluster/in', 1, /output/],
  [`${STREAM} -inputformat a.SequenceFileInputFormat`, 1, /-inputformat a.SequenceFileInputFormat needs Java/],
  [`${STREAM} -mapper org.example.Mapper`, 1, /needs Java/],
  [`${STREAM} -fs hdfs://namenode`, 1, /no HDFS/],
  [`${STREAM} -D mapred.output.compress=true`, 3, /no compressed output/],
  [`${STREAM} -D mapreduce.partition.keycomparator.options=-k2`, 3, /keycomparator/],
  [`${STREAM} -D mapreduce.task.io.sort.mb=lots`, 3, /io.sort.mb/],
])('%s ends with %i', async (line, status, message) => {
  expect(await sandbox.heddle(...line.split(' '))).toMatchObject({ status, stderr: expect.stringMatching(message) });
  expect(readOutput(`${sandbox.folder}/old`)).toEqual({ 'part-00000': 'precious' });
});

const parse = (...args) => streaming.parse(['-input', 'a', '-output', 'b', ...args]);

test('quotes group the words of a command, and nothing else is special', () => {
  const { program, warnings } = parse('-mapper', ` awk  -F"'" '{ a | $1 }' "" \\n`, '-reducer', 'sort | uniq');
  expect(program.value.mapper).toEqual(['awk', "-F'", '{ a | $1 }', '', '\\n']);
  expect(warnings).toEqual([{ code: 'COMMAND_LOOKS_LIKE_SHELL', flag: '-reducer', word: '|' }]);
  expect(() => parse('-mapper', "grep it's")).toThrow('never closes');
});

test.each([
  [['-mapper', 'node build.js'], 1, [{ code: 'COMMAND_FILE_UNSENT', flag: '-mapper', word: 'build.js' }]],
  [['-reducer', './cli/main.ts'], 1, [{ code: 'COMMAND_FILE_UNSENT', flag: '-reducer' }]],
  [['-mapper', 'jq . ./package.json lib/ids.ts Dockerfile /bin/sh'], 1, []],
  [['-mapper', 'cat', '-combiner', 'cat', '-reducer', 'aggregate'], 0, [{ flag: '-combiner' }, { flag: '-reducer' }]],
  [['-reducer', 'NONE'], 0, []],
])('%j with %i reducers warns of what is not sent or not run', (args, reduceCount, warnings) => {
  const files = ['package.json', 'lib'].map((name) => ({ file: { name } }));
  const plan = { program: parse(...args).program, job: { reduceCount } };
  expect(commandWarnings({ plan, files })).toMatchObject(warnings);
});

test('older forms mean what the newer ones do', () => {
  const older = '-file x y -cacheFile z#w -cacheArchive t.zip -jobconf k=v=w -Dl=m -background -reducer NONE';
  expect(parse(...older.split(' '), '-mapper', 'org.apache.hadoop.mapred.lib.IdentityMapper')).toMatchObject({
    flags: { files: ['x', 'y', 'z#w'], archives: ['t.zip'], define: { k: 'v=w', l: 'm' }, detach: true },
    settings: { 'mapreduce.job.reduces': 0 },
    program: { value: { mapper: [], reducer: [] } },
  });
});

test('a -conf file adds to a folder, whose idle job keys are named', () => {
  const configuration = jobConfiguration({ conf: [sandbox.folder, `${sandbox.folder}/more.xml`] }, {});
  expect(['reduces', 'maps'].map((name) => configuration.text(`mapreduce.job.${name}`))).toEqual(['3', '7']);
  expect(idleKeyWarnings(configuration, [], 'streaming')).toMatchObject([{ keys: ['mapreduce.map.java.opts'] }]);
});

test("a -D key with no effect is named, but for one of a streaming job's own", () => {
  const define = { mine: '1', 'mapreduce.job.reduce': '2', 'mapred.map.tasks': '2', 'mapred.output.compress': 'false' };
  const idle = (program) =>
    idleKeyWarnings(Configuration.of(define), Object.keys(define), program).map(({ key }) => key);
  expect(idle('streaming')).toEqual(['mapreduce.job.reduce']);
  expect(idle('wordcount')).toEqual(['mine', 'mapreduce.job.reduce', 'mapred.map.tasks']);
});
