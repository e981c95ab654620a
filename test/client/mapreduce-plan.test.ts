import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, describe, expect, test } from 'vitest';
import { listInput } from '../../client/mapreduce/input.ts';
import { makeOutputParent } from '../../client/mapreduce/paths.ts';
import { prepareJob } from '../../client/mapreduce/plan.ts';
import { splitsOf } from '../../client/mapreduce/splits.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { Sandbox } from '../cluster/harness.ts';

const INPUT = 'mapreduce.input.fileinputformat';
const names = [
  'in/a.txt',
  'in/b.log',
  'in/c.gz',
  'in/_SUCCESS',
  'in/.a.crc',
  'in/_temporary/x',
  'tree/top',
  'tree/deep/leaf',
];
const odd = ['odd/a,b [1].txt', 'odd/(x) 1%.txt', 'packed/a.bz2', 'loop/file', 'run [1] {a,b}/x.txt'];
const sandbox = new Sandbox(Object.fromEntries([...names, ...odd].map((name) => [name, 'text'])));
afterAll(() => sandbox.stop());
const at = (name) => join(sandbox.folder, name);
symlinkSync(at('loop'), at('loop/again'));
mkdirSync(at('latin'));
writeFileSync(Buffer.concat([Buffer.from(at('latin/caf')), Buffer.of(0xe9)]), 'text');

const list = async (inputs, settings = {}) =>
  (await listInput(inputs, Configuration.of(settings))).map(({ path }) => relative(sandbox.folder, path));

describe('input', () => {
  test.each([
    ['a folder, without hidden names', [at('in')], ['in/a.txt', 'in/b.log', 'in/c.gz']],
    ['a star', [at('in/*')], ['in/a.txt', 'in/b.log', 'in/c.gz']],
    ['a pattern that matches a folder', [at('t?ee/d*')], ['tree/deep/leaf']],
    ['a class', [at('in/[^a].*')], ['in/b.log', 'in/c.gz']],
    ['a list with braces in it', [`${at('in/*.{txt,gz}')},${at('tree/top')}`], ['in/a.txt', 'in/c.gz', 'tree/top']],
    ['a file twice', [at('tree/top'), at('tree/top')], ['tree/top', 'tree/top']],
    ['a name that looks like a list and a pattern', [at(odd[0])], [odd[0]]],
    ['a pattern in a folder whose name looks like one', [at('run [1] {a,b}/*.txt')], [odd[4]]],
    ['plain parentheses', [at('odd/(x)*')], [odd[1]]],
    ['URIs', [pathToFileURL(at(odd[1])).href, `file:${at('in/?.log')}`], [odd[1], 'in/b.log']],
  ])('%s', async (_, inputs, files) => expect(await list(inputs)).toEqual(files));

  test('a folder inside a folder is read or skipped only on request', async () => {
    await expect(list([at('tree')])).rejects.toThrow(/Not a file: .*deep.*input.dir.recursive=true/);
    const recursive = { [`${INPUT}.input.dir.recursive`]: 'true' };
    expect(await list([at('tree')], recursive)).toEqual(['tree/deep/leaf', 'tree/top']);
    expect(await list([at('tree')], { [`${INPUT}.input.dir.nonrecursive.ignore.subdirs`]: 'true' })).toEqual([
      'tree/top',
    ]);
    await expect(list([at('loop')], recursive)).rejects.toThrow('links to a folder that holds it');
  });

  test.each([
    [at('none'), 'INPUT_MISSING'],
    [`${at('in')},${at('none')}`, 'INPUT_MISSING'],
    [at('in/*.csv'), 'INPUT_UNMATCHED'],
    [at('in/_SUCCESS'), 'INPUT_HIDDEN'],
    [at('packed'), 'INPUT_CODEC_UNSUPPORTED'],
    [at('latin'), 'INPUT_NAME_NOT_TEXT'],
    [at('latin/*'), 'INPUT_NAME_NOT_TEXT'],
    ['/dev/null', 'INPUT_REFUSED'],
    ['hdfs:///data', 'PATH_NOT_LOCAL'],
    ['file://elsewhere/data', 'PATH_NOT_LOCAL'],
    ['', 'PATH_EMPTY'],
  ])('refusal %#', (input, code) => expect(list([input])).rejects.toMatchObject({ reason: { code } }));
});

test("an output's parents are made, by two jobs at once, or else it is refused", async () => {
  await Promise.all([makeOutputParent(at('made/a/b/one')), makeOutputParent(at('made/a/b/two'))]);
  expect(readdirSync(at('made/a'), { recursive: true })).toEqual(['b']);
  symlinkSync(at('gone'), at('dangling'));
  for (const path of ['/proc/none/out', at('dangling/out')]) {
    await expect(makeOutputParent(path)).rejects.toMatchObject({ reason: { code: 'OUTPUT_REFUSED' } });
  }
});

describe('splits', () => {
  const MIB = 2 ** 20;
  const [least, most] = [`${INPUT}.split.minsize`, `${INPUT}.split.maxsize`];
  test.each([
    ['new', [70 * MIB], {}, [32 * MIB, 32 * MIB, 6 * MIB]],
    ['new', [110], { [most]: '100' }, [110]],
    ['new', [111], { [most]: '100' }, [100, 11]],
    ['new', [300], { [most]: '100', [least]: '200' }, [200, 100]],
    ['new', [5, 0, 9], { [most]: '9223372036854775807' }, [9, 5, 0]],
    ['old', [101], {}, [51, 50]],
    ['old', [100], { [most]: '10' }, [50, 50]],
    ['old', [60, 30], { 'mapred.map.tasks': '3' }, [30, 30, 30]],
    ['old', [100], { 'fs.local.block.size': '40' }, [40, 40, 20]],
    ['old', [0], {}, [0]],
  ])('the %s API cuts %j under %j into %j', (api, sizes, settings, expected) => {
    const files = sizes.map((bytes) => ({ path: '', bytes, isGzip: false }));
    expect(splitsOf(files, api, Configuration.of(settings)).map(({ bytes }) => bytes)).toEqual(expected);
  });

  test('gzip is never cut, and a size that is too small is refused', () => {
    const cut = (isGzip) => splitsOf([{ path: '', bytes: 1e12, isGzip }], 'new', Configuration.of({ [most]: '1' }));
    expect(cut(true)).toEqual([{ file: 0, start: 0, bytes: 1e12, isGzip: true }]);
    expect(() => cut(false)).toThrow(least);
  });
});

test('a plan has every given key, expanded, and preparing it writes nothing', async () => {
  const request = {
    program: { $case: 'wordCount', value: {} },
    data: { inputs: [at('in')], output: at('new/out') },
    files: [],
  };
  const settings = { mine: '${mapred.reduce.tasks}!', 'mapred.reduce.tasks': '3', 'mapreduce.job.tags': 'a,b' };
  const { plan, submission } = await prepareJob(request, Configuration.of(settings));
  expect(plan.job).toEqual({ mapCount: 3, reduceCount: 3, outputDirectory: at('new/out') });
  expect(plan.configuration).toMatchObject({ mine: '3!', 'mapreduce.job.reduces': '3', 'mapreduce.job.maps': '3' });
  expect(submission).toMatchObject({ tags: ['a', 'b'], job: { files: [{ name: 'job.plan' }] } });
  expect(readdirSync(sandbox.folder)).not.toContain('new');
});
