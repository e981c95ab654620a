import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { processesIn } from '../../chaos/processes.ts';

function startChaos(...args) {
  const child = spawn(process.execPath, ['--import', 'tsx', 'chaos/main.ts', ...args]);
  const run = { child, output: '', status: once(child, 'close').then(([status]) => status) };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (run.output += text));
  onTestFinished(async () => {
    child.kill();
    await run.status;
  });
  return run;
}

function expectNothingLeft({ output }) {
  const [, root] = /^Seed \d+, in (.*)$/m.exec(output);
  expect([processesIn(root), existsSync(root)]).toEqual([[], false]);
}

test('ten kills and pauses, one of which loses a node, do no harm', async () => {
  const run = startChaos('--faults', '10', '--seed', '55');
  expect(await run.status, run.output).toBe(0);
  expect(run.output).toMatch(/^[1-9] absences? long enough/m);
  expectNothingLeft(run);
});

test('Ctrl-C in the middle of a run leaves nothing behind', async () => {
  const run = startChaos('--seed', '55');
  await expect.poll(() => run.output).toContain('fault 1:');
  run.child.kill('SIGINT');
  expect(await run.status, run.output).toBe(130);
  expectNothingLeft(run);
});
