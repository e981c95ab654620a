import {
  chmodSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { compile } from '../../../lib/system/code-cache.ts';

const root = mkdtempSync(join(tmpdir(), 'heddle cache '));
const filename = join(root, 'script.js');
const slot = { directory: join(root, 'cache'), use: 'test', flags: [] };

beforeEach(() => {
  mkdirSync(root, { recursive: true });
  writeFileSync(filename, '"one"');
});
afterEach(() => {
  vi.restoreAllMocks();
  rmSync(root, { recursive: true });
});

function run(given = slot) {
  const { script, save } = compile(filename, given);
  const result = script.runInThisContext();
  save?.();
  return { result, wasCached: !save };
}

const cacheFile = () => join(slot.directory, readdirSync(slot.directory)[0]);

test('a second run is served from the cache', () => {
  expect(run()).toEqual({ result: 'one', wasCached: false });
  expect(run()).toEqual({ result: 'one', wasCached: true });
});

test('a source that changed, even to one as long, runs as it now is', () => {
  run();
  writeFileSync(filename, '"two"');
  expect(run()).toEqual({ result: 'two', wasCached: false });
  expect(run()).toEqual({ result: 'two', wasCached: true });
});

test('a source that is not ASCII keeps its text', () => {
  writeFileSync(filename, '"naïve →"');
  expect([run().result, run().result]).toEqual(['naïve →', 'naïve →']);
});

test.each([
  ['emptied', () => Buffer.alloc(0)],
  ['cut short', (bytes) => bytes.subarray(0, bytes.length / 2)],
  ['zeroed after its header', (bytes) => bytes.fill(0, 40, bytes.length - 4)],
])('a cache that was %s is replaced', (_, damage) => {
  run();
  writeFileSync(cacheFile(), damage(readFileSync(cacheFile())));
  expect(run()).toEqual({ result: 'one', wasCached: false });
  expect(run().wasCached).toBe(true);
});

test('uses and flags do not displace each other', () => {
  const slots = [slot, { ...slot, use: 'other' }, { ...slot, flags: ['--no-opt'] }];
  expect(slots.map((each) => run(each).wasCached)).toEqual([false, false, false]);
  expect(slots.map((each) => run(each).wasCached)).toEqual([true, true, true]);
});

test.each([
  ['that others may write to', () => chmodSync(slot.directory, 0o777)],
  ["that is another user's", () => vi.spyOn(process, 'geteuid').mockReturnValue(process.geteuid() + 1)],
  [
    'that is a link',
    () => {
      renameSync(slot.directory, join(root, 'elsewhere'));
      symlinkSync('elsewhere', slot.directory);
    },
  ],
])('a directory %s is neither read nor written', (_, spoil) => {
  run();
  spoil();
  expect(run()).toEqual({ result: 'one', wasCached: false });
  run({ ...slot, use: 'other' });
  expect(readdirSync(slot.directory)).toHaveLength(1);
});

test('a directory that cannot be made costs only the cache', () => {
  expect(run({ ...slot, directory: join(filename, 'cache') })).toEqual({ result: 'one', wasCached: false });
});

test('a save clears out files of over a week', () => {
  mkdirSync(slot.directory, { mode: 0o700 });
  for (const [name, days] of Object.entries({ old: 8, recent: 6 })) {
    const time = new Date(Date.now() - days * 86_400_000);
    writeFileSync(join(slot.directory, name), '');
    utimesSync(join(slot.directory, name), time, time);
  }
  run();
  expect(readdirSync(slot.directory).sort()).toEqual(['recent', expect.stringMatching(/^test-/)]);
});

test('a save clears out the oldest files beyond 64 MB', () => {
  mkdirSync(slot.directory, { mode: 0o700 });
  for (const [name, hours] of Object.entries({ a: 2, b: 3, c: 1 })) {
    const [path, time] = [join(slot.directory, name), new Date(Date.now() - hours * 3_600_000)];
    writeFileSync(path, '');
    truncateSync(path, 30 * 2 ** 20);
    utimesSync(path, time, time);
  }
  run();
  expect(readdirSync(slot.directory).sort()).toEqual(['a', 'c', expect.stringMatching(/^test-/)]);
});
