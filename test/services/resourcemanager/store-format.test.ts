// format-1/ holds the state directory of a ResourceManager that was killed, and a backup taken just before.
// Every release must open both. Never write them again: a new format gets a folder of its own.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openLmdb } from '../../../services/resourcemanager/store/open-lmdb.ts';
import { records } from '../../../services/resourcemanager/store/records.ts';
import { readNow } from '../../../services/resourcemanager/store/store.ts';
import { Sandbox } from '../../cluster/harness.ts';

const fixture = (name) => join(import.meta.dirname, 'format-1', name);

async function contentOf(directory) {
  const store = await openLmdb(directory);
  const tables = Object.entries(records).map(([name, table]) => [name, readNow(store, table.under())]);
  const keys = store.scan('').map(({ key }) => key);
  await store.close();
  const text = (...path) => readFileSync(join(directory, ...path), 'utf8');
  const files = Object.fromEntries(readdirSync(join(directory, 'files')).map((name) => [name, text('files', name)]));
  return JSON.parse(JSON.stringify({ keys, ...Object.fromEntries(tables), files, secret: text('secret') }));
}

test.each([
  ['store', 0, (_sandbox, directory) => execFileSync('tar', ['-xzf', fixture('state.tar.gz'), '-C', directory])],
  ['backup', expect.any(Number), (sandbox) => sandbox.succeed('restore', fixture('cluster.backup'))],
])('a %s of format 1 is read whole, and a ResourceManager serves it', async (_name, epoch, place) => {
  const sandbox = new Sandbox();
  onTestFinished(() => sandbox.stop());
  const directory = join(sandbox.home, 'resourcemanager');
  mkdirSync(directory, { recursive: true });
  await place(sandbox, directory);
  const expected = JSON.parse(readFileSync(fixture('content.json'), 'utf8'));
  // Later releases may add fields, but not lose or change one.
  expect(await contentOf(directory)).toMatchObject({ ...expected, cluster: [{ ...expected.cluster[0], epoch }] });

  const anyPorts = ['address', 'webapp.address'].map((key) => `-Dyarn.resourcemanager.${key}=127.0.0.1:0`);
  const { output } = sandbox.start(['resourcemanager', ...anyPorts]);
  await expect.poll(() => output.stdout).toMatch(/"rpc":"[^"]+"/);
  const address = `-Dyarn.resourcemanager.address=${/"rpc":"([^"]+)"/.exec(output.stdout)[1]}`;
  const applications = await sandbox.json('application', '-list', '-appStates', 'ALL', address);
  expect(Object.fromEntries(applications.map(({ name, finalStatus }) => [name, finalStatus]))).toEqual({
    succeeded: 'SUCCEEDED',
    failed: 'FAILED',
    running: 'UNDEFINED',
  });
  expect(await sandbox.json('container', '-list', expected.applications[0].id, address)).toHaveLength(3);
  expect(await sandbox.succeed('cluster', '--list-node-labels', address)).toContain('gpu');
});
