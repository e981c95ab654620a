// A real NodeManager, fetching from a server that the test can hold up.
import { createHash, randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FilesDefinition } from '../../../../lib/protocol/messages.ts';
import { createRig, HOLD, release } from '../rig.ts';
import { tarOf } from './archives.ts';

const TARGET = 'yarn.nodemanager.localizer.cache.target-size-mb';

async function setUp(settings = {}) {
  const rig = await createRig(settings);
  const contents = new Map();
  const files = {
    /** Each request, as "name offset". */
    fetches: [],
    /** Holds up each file after its first half. */
    gate: Promise.resolve(),
    shut() {
      files.gate = new Promise((resolve) => {
        files.open = resolve;
      });
    },
    add(name, content = randomBytes(400_000)) {
      const sha256 = createHash('sha256').update(content).digest('hex');
      contents.set(sha256, content);
      return { name, sha256, bytes: content.length };
    },
    serve: () =>
      rig.operations.serve(FilesDefinition, {
        async *fetch({ file, offset }) {
          files.fetches.push(`${file.name} ${offset}`);
          const [content, half] = [contents.get(file.sha256), Math.max(offset, file.bytes >> 1)];
          yield { data: content.subarray(offset, half) };
          await files.gate;
          yield { data: content.subarray(half) };
        },
      }),
    contents,
  };
  files.serve();
  const cache = join(rig.home, 'nodes/n1/local/usercache/ada/filecache');
  const entries = () => (existsSync(cache) ? readdirSync(cache) : []);
  const cached = (...all) => all.filter(({ sha256 }) => entries().some((each) => each.startsWith(sha256)));
  return { rig, files, cache, entries, cached };
}

const job = (command, ...files) => ({ command, files });
const stop = (rig, { id }) => rig.order('stop', { containerId: id, exitStatus: -106, diagnostics: 'stopped' });

test('containers share one fetch, and one that is stopped meanwhile never starts', async () => {
  const { rig, files } = await setUp();
  await rig.startNode();
  const file = files.add('a', Buffer.from('hello'));
  files.shut();
  const containers = [];
  for (let count = 0; count < 4; count++) containers.push(await rig.start(job('cat a', file)));
  stop(rig, containers[0]);
  expect(await rig.ending(containers[0])).toMatchObject({ exitStatus: -106 });
  expect(await rig.run('echo no files')).toMatchObject({ stdout: 'no files\n' });
  files.open();
  for (const each of containers.slice(1))
    expect(await rig.ending(each)).toMatchObject({ exitStatus: 0, stdout: 'hello' });
  expect([files.fetches, rig.stdout(containers[0])]).toEqual([['a 0'], '']);
});

test('while its files are fetched, a container ignores a thread dump and ends on a shutdown', async () => {
  const { rig, files } = await setUp();
  await rig.startNode();
  files.shut();
  const container = await rig.start(job('echo began', files.add('a')));
  for (const command of ['OUTPUT_THREAD_DUMP', 'GRACEFUL_SHUTDOWN'])
    rig.order('signal', { containerId: container.id, command });
  expect(await rig.ending(container)).toMatchObject({ exitStatus: 143, stdout: '' });
});

test('a fetch that nobody wants any more leaves nothing behind', async () => {
  const { rig, files, entries } = await setUp();
  await rig.startNode();
  files.shut();
  const container = await rig.start(job('true', files.add('a')));
  await expect.poll(() => [files.fetches.length, entries().length]).toEqual([1, 1]);
  stop(rig, container);
  await expect.poll(entries).toEqual([]);
});

test('a fetch goes on where it was once the ResourceManager is back', async () => {
  const { rig, files, cache, entries } = await setUp();
  await rig.startNode();
  files.shut();
  const container = await rig.start(job('wc -c < a', files.add('a')));
  await expect.poll(() => statSync(join(cache, entries()[0], 'content')).size).toBe(200_000);
  rig.server.close();
  files.open();
  await rig.listen({ port: rig.port });
  files.serve();
  expect((await rig.ending(container)).stdout.trim()).toBe('400000');
  expect(files.fetches).toEqual(['a 0', 'a 200000']);
});

test('a container whose NodeManager dies while it waits is aborted, and the part that came is removed', async () => {
  const { rig, files, entries } = await setUp();
  const kill = await rig.spawnNode();
  files.shut();
  const container = await rig.start(job('echo ran', files.add('a')));
  await expect.poll(() => [files.fetches.length, entries().length]).toEqual([1, 1]);
  await kill();
  await rig.startNode();
  expect(await rig.ending(container)).toMatchObject({ exitStatus: -100, stdout: '' });
  await expect.poll(entries).toEqual([]);
  expect(readdirSync(join(rig.home, 'nodes/n1/state/leases'))).toEqual([]);
});

test('the least recently used goes first, and never one in use, across a restart too', async () => {
  const { rig, files, cached } = await setUp({ [TARGET]: '1' });
  const [held, a, b, c] = ['held', 'a', 'b', 'c'].map((name) => files.add(name, randomBytes(300_000)));
  const kill = await rig.spawnNode();
  const holder = await rig.start(job(`echo $$; ${HOLD}; wc -c < held`, held));
  await rig.pids(holder);
  for (const file of [a, b, a]) await rig.run(job('true', file));
  await rig.run('true');
  await kill();
  await rig.startNode();
  await rig.run(job('true', c));
  await expect.poll(() => cached(held, a, b, c)).toEqual([held, a, c]);
  await rig.run(job('true', a));
  expect(files.fetches).toEqual(['held 0', 'a 0', 'b 0', 'c 0']);

  const large = files.add('large', randomBytes(2_000_000));
  expect(await rig.run(job('test -s large', large))).toMatchObject({ exitStatus: 0 });
  await expect.poll(() => cached(held, a, c, large)).toEqual([held]);
  release(holder);
  expect((await rig.ending(holder)).stdout).toMatch(/300000\n$/);
});

test('a cached file that has been lost is fetched again, and a wrong one is never cached', async () => {
  const { rig, files, cache, entries } = await setUp();
  await rig.startNode();
  const file = files.add('a', Buffer.from('right'));
  files.contents.set(file.sha256, Buffer.from('wrong'));
  expect(await rig.run(job('cat a', file))).toMatchObject({
    exitStatus: -1,
    diagnostics: expect.stringMatching(/damaged/),
  });
  files.contents.set(file.sha256, Buffer.from('right'));
  expect(await rig.run(job('cat a', file))).toMatchObject({ stdout: 'right' });
  await expect.poll(entries).toHaveLength(1);
  rmSync(join(cache, entries()[0], 'content'));
  expect(await rig.run(job('cat a', file))).toMatchObject({ stdout: 'right' });
  await expect.poll(entries).toHaveLength(1);
});

test('a directory that cannot be written is DISKS_FAILED, until it can be', async () => {
  const { rig, files, cache } = await setUp();
  await rig.startNode();
  await mkdir(join(cache, '..'), { recursive: true });
  writeFileSync(cache, '');
  const file = files.add('a');
  expect(await rig.run(job('true', file))).toMatchObject({
    exitStatus: -101,
    diagnostics: expect.stringMatching(/ENOTDIR/),
  });
  rmSync(cache);
  expect(await rig.run(job('true', file))).toMatchObject({ exitStatus: 0 });
});

test('local directories share one copy, and users do not', async () => {
  const { rig, files } = await setUp();
  rig.settings['yarn.nodemanager.local-dirs'] = ['one', 'two'].map((name) => join(rig.home, name)).join(',');
  await rig.startNode();
  const file = files.add('a', Buffer.from('hello'));
  const [first, second] = [await rig.run(job('cat a', file)), await rig.start(job(`echo $$; ${HOLD}`, file))];
  await rig.pids(second);
  const link = join(second.workDirectory, 'a');
  expect([readFileSync(link, 'utf8'), statSync(link).mode & 0o777, files.fetches.length]).toEqual(['hello', 0o500, 1]);
  expect(realpathSync(link).split('/usercache/')[0]).toBe(first.workDirectory.split('/usercache/')[0]);
  await rig.run(job('true', file), { user: 'bob' });
  expect(files.fetches).toHaveLength(2);
});

test.each([
  [{ name: '../a' }, /cannot be named/],
  [{ sha256: '../a' }, /SHA-256/],
  [{ archiveName: 'a.zip' }, /Cannot unpack "a.zip"/],
])("a file with %j is the container's own failure", async (change, message) => {
  const { rig, files, entries } = await setUp();
  await rig.startNode();
  const { exitStatus, diagnostics } = await rig.run(job('true', { ...files.add('a'), ...change }));
  expect([exitStatus, diagnostics]).toEqual([-1, expect.stringMatching(message)]);
  await expect.poll(entries).toEqual([]);
});

const TOOLS = [
  { name: 'lib/a', content: 'right' },
  { name: 'b', symlink: 'lib/a' },
];

test('an archive is read-only, and is fetched again after a task changes it all the same', async () => {
  const { rig, files, entries } = await setUp();
  await rig.startNode();
  const archive = { ...files.add('ar', await tarOf(TOOLS)), archiveName: 'ar.tar' };
  const isAsSent = async () => {
    const { stdout } = await rig.run(job('cat ar/b; ls ar/; ls -ld ar/ ar/lib | cut -c1-4', archive));
    expect(stdout).toBe('rightb\nlib\ndr-x\ndr-x\n');
  };
  const changes = ['rm -rf ar/*', 'echo -n wrong > ar/b', 'touch ar/new', 'mv ar/lib ar/old', 'ln -sf lib ar/b'];
  for (const change of changes) {
    await rig.run(job(`chmod u+w ar/ ar/lib ar/b; ${change}; chmod u-w ar/b`, archive));
    await isAsSent();
  }
  await rig.run(job('chmod u+w ar/lib; mkdir ar/lib/__pycache__', archive));
  await isAsSent();
  expect(files.fetches).toHaveLength(changes.length + 1);
  await expect.poll(entries).toHaveLength(1);
});

test('a read-only archive can be removed from the cache', async () => {
  const { rig, files, entries } = await setUp({ [TARGET]: '0' });
  await rig.startNode();
  const archive = { ...files.add('ar', await tarOf(TOOLS)), archiveName: 'ar.tar' };
  expect(await rig.run(job('cat ar/b', archive))).toMatchObject({ stdout: 'right' });
  await expect.poll(entries).toEqual([]);
});
