import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { KEYS_PAGE, keysPage } from '../../docs/generate-keys.ts';
import { ALL_KEYS } from '../../lib/config/keys/all.ts';

test('the page of keys is what the code declares', () => {
  expect(readFileSync(KEYS_PAGE, 'utf8'), 'run `npm run docs:keys`').toBe(keysPage());
});

test('every key has exactly one row', () => {
  const rows = keysPage().split('\n');
  const amiss = ALL_KEYS.filter(({ name }) => rows.filter((row) => row.startsWith(`| \`${name}\` |`)).length !== 1);
  expect(
    amiss.map(({ name }) => name),
    'give its group a section in docs/generate-keys.ts',
  ).toEqual([]);
});
