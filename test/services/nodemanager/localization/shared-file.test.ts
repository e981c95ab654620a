import { execFileSync } from 'node:child_process';
import { utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runningRig } from '../rig.ts';

test('a file or archive that is named by its path is copied by the node, if it is as the job says', async () => {
  const rig = await runningRig();
  const [path, archive, pipe] = ['a.txt', 'kit.tgz', 'pipe'].map((name) => join(rig.home, name));
  const run = (command, file) => rig.run({ command, files: [{ name: 'in', ...file }] });
  writeFileSync(path, 'first');
  utimesSync(path, 1000, 1000);
  execFileSync('tar', ['czf', archive, '-C', rig.home, 'a.txt']);
  execFileSync('mkfifo', [pipe]);

  expect((await run('cat in', { path, bytes: 5, modifiedMs: 1_000_000 })).stdout).toBe('first');
  expect((await run('cat in/a.txt', { path: archive, archiveName: 'kit.tgz' })).stdout).toBe('first');
  writeFileSync(path, 'other');
  expect((await run('cat in', { path })).stdout).toBe('other');
  for (const [file, why] of [
    [{ path, modifiedMs: 1_000_000 }, 'no longer has the size and time'],
    [{ path, bytes: 6 }, 'no longer has the size and time'],
    [{ path: pipe }, 'is not a regular file'],
    [{ path: `${path}.missing` }, 'is not a regular file'],
    [{ path: 'a.txt' }, 'must be absolute'],
  ])
    expect(await run('true', file)).toMatchObject({ exitStatus: -1, diagnostics: expect.stringContaining(why) });
});
