import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

/** A folder that lasts as long as the test. */
export function folderWith(files) {
  const folder = mkdtempSync(join(tmpdir(), 'heddle-config-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export const property = (name, value, more = '') =>
  `<property><name>${name}</name><value>${value}</value>${more}</property>`;

/** The first element is on line 2. */
export const xml = (...elements) => ['<configuration>', ...elements, '</configuration>\n'].join('\n');

export const xmlOf = (values) => xml(...Object.entries(values).map(([name, value]) => property(name, value)));

/** Spells out short keys: `root.a.@X.capacity` is queue a's capacity on the label X. */
export function schedulerValues(short) {
  const spelt = (name) =>
    /^(yarn|heddle|mapred)/.test(name)
      ? name
      : `yarn.scheduler.capacity.${name.replace('@', 'accessible-node-labels.')}`;
  return Object.fromEntries(Object.entries(short).map(([name, value]) => [spelt(name), String(value)]));
}
