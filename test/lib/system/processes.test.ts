import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import {
  findProcess,
  isAlive,
  isGroupAlive,
  PS_COLUMNS,
  PS_ENVIRONMENT,
  parseProcess,
} from '../../../lib/system/processes.ts';

test('ps describes a process as /proc does', () => {
  const line = spawnSync('ps', ['-o', PS_COLUMNS, '-p', `${process.pid}`], { env: PS_ENVIRONMENT }).stdout.toString();
  const { birth, session, ...facts } = findProcess(process.pid);
  expect(parseProcess(line)).toMatchObject(facts);
  expect(Math.abs(parseProcess(line).birth - performance.timeOrigin)).toBeLessThan(10_000);
});

test('a process name cannot pass for other fields', () => {
  const line = '7 (a) Z 1 1 1 (b) S 2 3 4 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 555 0 0\n';
  expect(parseProcess(line)).toEqual({ pid: 7, parent: 2, group: 3, session: 4, birth: 555, isZombie: false });
});

test('a zombie, and a pid with another birth, are not alive', async () => {
  // The outer sleep never collects the inner one.
  const parent = spawn('bash', ['--norc', '-c', 'set -m; sleep 50 & echo $!; exec sleep 50']);
  onTestFinished(() => void parent.kill());
  const child = findProcess(Number(await once(parent.stdout, 'data')));
  const namesake = { ...child, birth: child.birth - 1 };
  expect([child, namesake].flatMap((each) => [isAlive(each), isGroupAlive(each)])).toEqual([true, true, false, false]);
  await expect.poll(() => spawnSync('ps', ['-o', 'comm=', '-p', `${parent.pid}`]).stdout.toString()).toContain('sleep');
  process.kill(child.pid);
  await expect.poll(() => findProcess(child.pid)?.isZombie).toBe(true);
  expect([isAlive(child), isGroupAlive(child)]).toEqual([false, false]);
});
