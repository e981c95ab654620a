import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createRig, NODE_TOKEN } from '../services/nodemanager/rig.ts';
import { Sandbox } from './harness.ts';

test('SIGTERM ends a NodeManager whose disk check hangs, after it has taken its leave', async () => {
  const [rig, sandbox] = [await createRig(), new Sandbox()];
  const hung = join(sandbox.root, 'hung');
  mkdirSync(hung);
  execFileSync('mkfifo', [join(hung, '.heddle-disk-check')]);
  const settings = {
    ...rig.settings,
    'yarn.nodemanager.local-dirs': `${hung},${sandbox.root}/good`,
    'heddle.nodemanager.disk-health-checker.timeout-ms': '400',
  };
  const definitions = Object.entries(settings).flatMap((pair) => ['-D', pair.join('=')]);
  const { child, result } = sandbox.start(['nodemanager', ...definitions], { HEDDLE_TOKEN: NODE_TOKEN });
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await sandbox.stop();
  });
  await expect.poll(() => rig.description?.localDirectories[0].problem.code).toBe('DISK_HUNG');
  child.kill('SIGTERM');
  expect([(await result).signal, rig.heardOf('shutdown')]).toEqual(['SIGTERM', [{}]]);
});
