// The README's and Getting started's commands, as bash reads them from the page.
import { execFile } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { EXECUTABLE } from '../../client/start-cluster.ts';
import { Sandbox } from '../cluster/harness.ts';
import { shellBlocks } from './markdown.ts';

/** The installed command, but that `up` takes free ports in place of the usual two. */
const HEDDLE = `#!/bin/sh
[ "$1" = up ] && set -- "$@" -D yarn.resourcemanager.address=127.0.0.1:0 -D yarn.resourcemanager.webapp.address=127.0.0.1:0
exec "$NODE" "$EXECUTABLE" "$@"
`;

/** A reader's shell, in a folder that has the examples. `type` gives what a script prints, and fails if a line does. */
function terminal() {
  const sandbox = new Sandbox();
  onTestFinished(() => sandbox.stop());
  const bin = join(sandbox.root, 'bin');
  mkdirSync(bin);
  writeFileSync(join(bin, 'heddle'), HEDDLE, { mode: 0o755 });
  symlinkSync(resolve('examples'), join(sandbox.root, 'examples'));
  const env = { ...sandbox.environment, PATH: `${bin}:${process.env.PATH}`, NODE: process.execPath, EXECUTABLE };
  const type = async (script) =>
    (await promisify(execFile)('bash', ['-ec', script], { cwd: sandbox.root, env })).stdout;
  return { sandbox, type };
}

test("the README's two commands run ten tasks on the nodes labelled X", async () => {
  const { Run, ...others } = shellBlocks('README.md');
  // test/install and test/compose run these.
  expect(Object.keys(others)).toEqual(['Install', 'With Docker Compose']);
  const output = await terminal().type(Run.join(''));
  const tasks = [...output.matchAll(/^task (\d) ran on n[12]$/gm)].map(([, index]) => index);
  expect(tasks.sort().join('')).toBe('0123456789');
});

test('Getting started does what it says', async () => {
  const { sandbox, type } = terminal();
  const blocks = Object.values(shellBlocks('docs/getting-started.md')).flat();
  const [start, plainJob, gpuJob, waitingJob, explain, dashboard, stop, ...others] = blocks;
  expect(others).toEqual([]);

  expect(await type(start)).toContain('Total Nodes:3');
  expect(await type(plainJob)).toMatch(/^(task [0-3] ran on cpu[12]\n){4}$/);
  // Once from the job, and once from its log.
  expect((await type(gpuJob)).match(/^gpu1 gave me GPU [01]$/gm)).toHaveLength(2);
  await type(waitingJob);
  await expect.poll(() => type(explain), { interval: 300 }).toMatch(/Partition gpu is full.*Held by application_/s);
  expect(await type(dashboard)).toMatch(/http:\/\/127\.0\.0\.1:\d+\/\S+\n$/);
  await type(stop);
  expect(sandbox.processes()).toEqual([]);
});
