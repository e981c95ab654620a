import { spawn } from 'node:child_process';
import { expect, test } from 'vitest';
import { Missing } from '../../bench/measure.ts';
import { talkTo } from '../../bench/peers/driver.ts';
import { withScratch } from '../../bench/scratch.ts';

const peer = (script) => spawn('sh', ['-c', `echo a banner; echo started; ${script}`]);

test("a peer's answer is its milliseconds, and one that dies is missing, with its last words", () =>
  withScratch(async (scratch) => {
    const driver = await talkTo(peer('read _; echo 1.5E3; read _; echo no memory >&2'), scratch);
    expect(await driver.time('job')).toBe(1500);
    await expect(driver.time('job')).rejects.toEqual(new Missing('no memory'));
  }));

test('a peer that hangs is stopped, and is missing', () =>
  withScratch(async (scratch) => {
    const silent = spawn('sh', ['-c', 'read _']);
    await expect(talkTo(silent, scratch, 50)).rejects.toEqual(new Missing('It gave no answer in 0.05 s.'));
    expect(silent.signalCode).toBe('SIGKILL');
  }));
