import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { EXECUTABLE } from '../../client/start-cluster.ts';
import { heldPort, Sandbox } from './harness.ts';

test('a daemon whose log is on a full disk serves, and stops when told to', async () => {
  const sandbox = new Sandbox();
  const { port, release } = await heldPort();
  await release();
  const addresses = ['address=127.0.0.1:0', `webapp.address=127.0.0.1:${port}`].map(
    (each) => `-Dyarn.resourcemanager.${each}`,
  );
  const full = openSync('/dev/full', 'w');
  const daemon = spawn(process.execPath, [EXECUTABLE, 'resourcemanager', ...addresses], {
    env: sandbox.environment,
    stdio: ['ignore', full, 'ignore'],
  });
  closeSync(full);
  const exited = once(daemon, 'exit');
  onTestFinished(async () => {
    daemon.kill('SIGKILL');
    await exited;
    await sandbox.stop();
  });
  await expect.poll(async () => (await fetch(`http://127.0.0.1:${port}/health`)).status).toBe(200);
  daemon.kill('SIGTERM');
  expect(await exited).toEqual([0, null]);
});
