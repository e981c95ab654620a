import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { systemClock as clock } from '../../../../lib/system/clock.ts';
import { FileCache } from '../../../../services/nodemanager/localization/cache.ts';

test("a full disk clears that directory's unused files, and no others", async () => {
  const home = mkdtempSync(join(tmpdir(), 'heddle-cache-'));
  const remove = (directory) => rmSync(directory, { recursive: true, force: true });
  onTestFinished(() => remove(home));
  const [full, other] = ['full', 'other'].map((name) => join(home, name));
  const cache = new FileCache({ localDirectories: [full, other], targetBytes: 1000, clock, remove });
  const acquire = (key, root, fill = async () => 1) => {
    const wanted = { key, userDirectories: [join(root, 'usercache/ada')], fill, isIntact: async () => true };
    return cache.acquire(`container of ${key}`, wanted, new AbortController().signal);
  };
  const keysIn = (root) => readdirSync(join(root, 'usercache/ada/filecache')).map((name) => name.split('.')[0]);
  await Promise.all([acquire('busy', full), acquire('idle', full), acquire('elsewhere', other)]);
  for (const key of ['idle', 'elsewhere']) cache.release(`container of ${key}`);

  const noSpace = Object.assign(new Error('no space'), { code: 'ENOSPC' });
  await expect(acquire('large', full, () => Promise.reject(noSpace))).rejects.toBe(noSpace);
  await expect.poll(() => [full, other].map(keysIn)).toEqual([['busy'], ['elsewhere']]);
});

test.each([
  ['goes to the next directory when one is full', ['ENOSPC', 'EDQUOT'], ['a', 'b', 'c'], 'c'],
  ['fails when all are full', ['ENOSPC', 'ENOSPC', 'ENOSPC'], ['a', 'b', 'c'], 'ENOSPC'],
  ['is not repeated for another fault', ['ARCHIVE_TOO_LARGE'], ['a'], 'ARCHIVE_TOO_LARGE'],
])('a shared fetch %s', async (_, codes, expectedTries, outcome) => {
  const home = mkdtempSync(join(tmpdir(), 'heddle-cache-'));
  const remove = (directory) => rmSync(directory, { recursive: true, force: true });
  onTestFinished(() => remove(home));
  const localDirectories = ['a', 'b', 'c'].map((name) => join(home, name));
  const cache = new FileCache({ localDirectories, targetBytes: 1000, clock, remove });
  const rootOf = (directory) => directory.slice(home.length).split('/')[1];
  const tries = [];
  const fill = async (directory) => {
    const code = codes[tries.push(rootOf(directory)) - 1];
    if (code) throw Object.assign(new Error(code), { code });
    return 1;
  };
  const userDirectories = localDirectories.map((root) => join(root, 'usercache/ada'));
  const wanted = { key: 'large', userDirectories, fill, isIntact: async () => true };
  const acquire = (id) => cache.acquire(id, wanted, new AbortController().signal).then(rootOf, ({ code }) => code);
  expect(await Promise.all(['one', 'two'].map(acquire))).toEqual([outcome, outcome]);
  expect(tries).toEqual(expectedTries);
});
