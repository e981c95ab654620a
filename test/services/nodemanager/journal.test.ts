import { mkdirSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { silentLog } from '../../../lib/log.ts';
import { Journal } from '../../../services/nodemanager/state/journal.ts';

function open(log = silentLog) {
  const directory = mkdtempSync(join(tmpdir(), 'heddle-journal-'));
  const path = join(directory, 'journal');
  const journal = new Journal(path, log);
  onTestFinished(() => {
    journal.close();
    rmSync(directory, { recursive: true });
  });
  const save = (id) => journal.set(id, { kind: 'application', id });
  return { path, journal, save, savedIds: () => [...new Journal(path, silentLog).values()].map(({ id }) => id) };
}

test('the journal stays small however much passes through it', () => {
  const { path, journal, save, savedIds } = open();
  for (let index = 1; index <= 30_000; index++) {
    save(`${index}`);
    journal.delete(`${index - 2}`);
  }
  expect(savedIds()).toEqual(['29999', '30000']);
  expect(statSync(path).size).toBeLessThanOrEqual(2 ** 20);
});

test('long records that short ones have replaced do not pile up', () => {
  const { path, journal, save, savedIds } = open();
  for (let index = 0; index < 2000; index++) {
    journal.set(`${index}`, { kind: 'application', id: `${index}`, user: 'x'.repeat(2000) });
    save(`${index}`);
  }
  expect(savedIds()).toHaveLength(2000);
  expect(statSync(path).size).toBeLessThanOrEqual(2 ** 20);
});

test('what could not be written is logged once, and saved when the disk works again', () => {
  const error = vi.fn();
  const { path, save, savedIds } = open({ ...silentLog, error });
  mkdirSync(path);
  save('a');
  save('b');
  rmSync(path, { recursive: true });
  save('c');
  expect([savedIds(), error.mock.calls.length]).toEqual([['a', 'b', 'c'], 1]);
});
