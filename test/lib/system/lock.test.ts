import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { lockDirectory } from '../../../lib/system/lock.ts';

test.each([1, 200])('a directory with a name of %d characters has one holder at a time', async (length) => {
  const root = mkdtempSync(join(tmpdir(), 'heddle-lock-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const directory = join(root, 'd'.repeat(length));
  const release = await lockDirectory(directory);
  expect(await lockDirectory(directory)).toBeUndefined();
  release();
  expect(readdirSync(directory)).toEqual([]);
  const winners = (await Promise.all([1, 2, 3].map(() => lockDirectory(directory)))).filter(Boolean);
  expect(winners).toHaveLength(1);
  winners[0]();
});
