import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { globSync } from 'glob';
import { expect, test } from 'vitest';
import { anchorsOf, proseOf } from './markdown.ts';

const PAGES = globSync(['README.md', '{docs,deploy,examples}/**/*.md'], { ignore: '**/node_modules/**' });

const links = PAGES.flatMap((page) =>
  [...proseOf(page).matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
    page,
    target: path ? join(dirname(page), path) : page,
    anchor,
  })),
);

test('every relative link leads to a file, and to a heading if it names one', () => {
  const isBroken = ({ target, anchor }) => !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  expect(links.length).toBeGreaterThan(100);
  expect(links.filter(isBroken)).toEqual([]);
});

test('every page of the manual is listed in a README', () => {
  const linked = links.filter(({ page }) => page.endsWith('README.md')).map(({ target }) => target);
  expect(PAGES.filter((page) => page.startsWith('docs/') && !linked.includes(page))).toEqual([]);
});

test("the project's files that the manual names exist", () => {
  const inTopFolder = /^(bench|build|chaos|cli|client|deploy|examples|lib|parity|proto|services|sim|test|web)\//;
  const isMade = /^dist\/|\.cache$/;
  const named = PAGES.flatMap((page) => [...proseOf(page).matchAll(/`(\w+\/[\w./-]*)`/g)].map(([, path]) => path));
  const ours = named.filter((path) => (inTopFolder.test(path) || path.endsWith('.ts')) && !isMade.test(path));
  const roots = ['.', ...globSync('services/*')];
  expect(ours.filter((path) => !roots.some((root) => existsSync(join(root, path))))).toEqual([]);
});

test('the pages that messages and comments name exist', () => {
  const sources = globSync(['docker-compose.yml', '{cli,client,lib,services}/**/*.ts', '{deploy,examples}/**'], {
    nodir: true,
    ignore: '**/node_modules/**',
  });
  const named = sources.flatMap((file) => readFileSync(file, 'utf8').match(/docs\/[\w/-]+\.md/g) ?? []);
  expect(named).not.toEqual([]);
  expect(named.filter((page) => !existsSync(page))).toEqual([]);
});
