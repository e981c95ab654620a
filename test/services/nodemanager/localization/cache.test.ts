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
