import { randomBytes } from 'node:crypto';
import {
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { archiveFormat } from '../../../../lib/job/files.ts';
import { unpack } from '../../../../services/nodemanager/localization/unpack.ts';
import { tarOf, zipOf } from './archives.ts';

const tgzOf = async (entries) => gzipSync(await tarOf(entries));

/** Whatever happens, nothing beside the archive's own directory may change. */
async function unpacked(archive, bytes, limits = { bytes: 2 ** 20, entries: 20 }) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'heddle-unpack-')));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [path, root, neighbour] = ['archive', 'root', 'neighbour'].map((name) => join(folder, name));
  writeFileSync(path, await (typeof bytes === 'function' ? bytes(neighbour) : bytes));
  writeFileSync(neighbour, 'mine');
  try {
    await unpack(path, archiveFormat(archive), { archive, root, limits, cancelled: new AbortController().signal });
    return root;
  } finally {
    expect(readdirSync(folder).sort()).toEqual(['archive', 'neighbour', 'root']);
    expect([readFileSync(neighbour, 'utf8'), statSync(neighbour).nlink]).toEqual(['mine', 1]);
  }
}

const FORMATS = [
  ['a.zip', zipOf],
  ['a.JAR', zipOf],
  ['a.tar', tarOf],
  ['a.Tar.Gz', tgzOf],
  ['a.tgz', tgzOf],
  ['unzipped-by-a-browser.tgz', tarOf],
];

test.each(FORMATS)('%s keeps content, executable bits, folders and links', async (name, build) => {
  const [data, odd] = [randomBytes(300_000), `lib/é "$x" ${'long'.repeat(40)}`];
  const entries = [
    { name: 'bin/run', content: 'echo', mode: 0o4755 },
    { name: odd, content: data },
    { name: 'empty/' },
    { name: 'nothing' },
    { name: 'lib/run', symlink: '../bin/run' },
  ];
  const root = await unpacked(name, build(entries));
  expect(readFileSync(join(root, odd)).equals(data)).toBe(true);
  expect(['bin/run', odd].map((path) => statSync(join(root, path)).mode & 0o7777)).toEqual([0o500, 0o400]);
  expect(readdirSync(root).sort()).toEqual(['bin', 'empty', 'lib', 'nothing']);
  expect(readlinkSync(join(root, 'lib/run'))).toBe('../bin/run');
});

test('in a tar, a later entry replaces an earlier one, and hard links work', async () => {
  const entries = [{ name: './' }, { name: './a', content: '1' }, { name: './a', content: '2' }];
  const root = await unpacked(
    'a.tar',
    tarOf([...entries, { name: 'b', hardLink: './a' }, { name: 'a', hardLink: 'a' }]),
  );
  expect(['a', 'b'].map((name) => readFileSync(join(root, name), 'utf8'))).toEqual(['2', '2']);
});

test("a zip's large entries arrive whole, stored or deflated", async () => {
  const content = randomBytes(700_000).toString('hex');
  const entries = [true, false].map((compress) => ({ name: String(compress), content, compress }));
  const root = await unpacked('a.zip', await zipOf(entries), { bytes: 2 ** 22, entries: 2 });
  expect(entries.map(({ name }) => readFileSync(join(root, name), 'utf8') === content)).toEqual([true, true]);
});

test('a path may have 4096 bytes, and no more', async () => {
  const withName = (name) => unpacked('a.tar', tarOf([{ name: './'.repeat(2047) + name }]));
  expect(readdirSync(await withName('ab'))).toEqual(['ab']);
  await expect(withName('abc')).rejects.toThrow('more than 4096 bytes');
});

test('a chain of links cannot climb out', async () => {
  const entries = [
    { name: 'here', symlink: '.' },
    { name: 'up', symlink: 'here/..' },
  ];
  const root = await unpacked('a.tar', tarOf(entries));
  expect(realpathSync.native(join(root, 'up'))).toBe(root);
});

test.each([
  ['a path with ..', () => [{ name: 'a/../../neighbour', content: 'x' }], /lies outside/],
  ['an absolute path', (neighbour) => [{ name: neighbour, content: 'x' }], /lies outside/],
  ['a link upwards', () => [{ name: 'a/up', symlink: '../..' }], /leads outside/],
  ['an absolute link', (neighbour) => [{ name: 'a', symlink: neighbour }], /leads outside/],
  ['a hard link outwards', () => [{ name: 'a', hardLink: '../neighbour' }], /leads outside/],
  ['a hard link to nothing', () => [{ name: 'a', hardLink: 'b' }], /no earlier file/],
  [
    'a link beneath a link',
    () => [
      { name: 'a', symlink: '.' },
      { name: 'a/b', symlink: '..' },
    ],
    /EEXIST/,
  ],
  ['a file beneath a file', () => [{ name: 'a' }, { name: 'a/b' }], /Cannot unpack "a.tar"/],
  ['a padded name', () => [{ name: `${'./'.repeat(2048)}a` }], /more than 4096 bytes/],
  ['a name of long letters', () => [{ name: 'é/'.repeat(1400) }], /more than 4096 bytes/],
  ['a padded link', () => [{ name: 'a', symlink: './'.repeat(100_000) }], /"a" has a name or link target of more/],
  ['a padded hard link', () => [{ name: 'a' }, { name: 'b', hardLink: `${'./'.repeat(2048)}a` }], /4096 bytes/],
  ['a pipe', () => [{ name: 'a', type: 'fifo' }], /neither a plain file/],
  ['too many implied folders', () => [{ name: `${'a/'.repeat(30)}b` }], /more than 20 entries/],
])('a tar with %s is refused', async (_, entries, message) => {
  await expect(unpacked('a.tar', (neighbour) => tarOf(entries(neighbour)))).rejects.toThrow(message);
});

const edited = (bytes, from, to) => Buffer.from(bytes.toString('latin1').replaceAll(from, to), 'latin1');

test.each([
  ['../', 'xx/neighbour', /lies outside/],
  ['..\\', 'xx/neighbour', /lies outside/],
  ['yy/', 'a', /"a" does not match its checksum/],
])('a zip with %s put in is refused', async (replacement, name, message) => {
  const zip = await zipOf([{ name, content: 'xx/', compress: false }]);
  await expect(unpacked('a.zip', edited(zip, 'xx/', replacement))).rejects.toThrow(message);
});

test.each(FORMATS.slice(1, 4))('%s is refused when too large, cut short or not an archive', async (name, build) => {
  const large = ['a', 'b'].map((each) => ({ name: each, content: Buffer.alloc(600_000) }));
  await expect(unpacked(name, build(large))).rejects.toThrow(/more than 1 MB.*max-unpacked-mb/);
  const many = Array.from({ length: 21 }, (_, index) => ({ name: `f${index}` }));
  await expect(unpacked(name, build(many))).rejects.toThrow(/more than 20 entries.*max-entries/);
  await unpacked(name, build(many.slice(1)));
  await unpacked(name, build([{ name: 'a', content: Buffer.alloc(2 ** 20 - 4096) }]));
  const whole = await build([{ name: 'a', content: randomBytes(200_000) }]);
  for (const bytes of [whole.subarray(0, 100_000), whole.subarray(0, 100), 'plain text\n'.repeat(99), '']) {
    await expect(unpacked(name, bytes)).rejects.toMatchObject({ reason: { code: 'ARCHIVE_UNREADABLE' } });
  }
});

test('padding that unpacks to no file is bounded too', async () => {
  await expect(unpacked('a.tgz', gzipSync(Buffer.alloc(4 * 2 ** 20)))).rejects.toThrow(/more than 1 MB/);
});

const many = (entryOf) => tarOf([{ name: 'a' }, ...Array.from({ length: 300 }, (_, index) => entryOf(`e${index}`))]);

test.each([
  ['symbolic links', (name) => ({ name, symlink: 'a' })],
  ['hard links', (name) => ({ name, hardLink: 'a' })],
  ['folders', (name) => ({ name: `${name}/` })],
  ['empty files', (name) => ({ name })],
])('%s count towards the unpacked size', async (_, entryOf) => {
  await expect(unpacked('a.tar', many(entryOf), { bytes: 2 ** 20, entries: 1000 })).rejects.toThrow(/max-unpacked-mb/);
});

test.each([
  ['names', (name) => ({ name: './'.repeat(2000) + name })],
  ['link targets', (name) => ({ name, symlink: './'.repeat(2000) })],
])('the total length of %s is bounded', async (_, entryOf) => {
  const refused = unpacked('a.tar', many(entryOf), { bytes: 2 ** 30, entries: 1000 });
  await expect(refused).rejects.toThrow(/names and link targets.*more than 1 MB.*max-entries/);
});
