import { renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startOf } from './grants.ts';
import { HOLD, release, runningRig } from './rig.ts';

const logsOf = (rig, { id }, request = {}) =>
  rig.client({ role: 'admin', user: 'rm', groups: [] }).readLogs({ containerId: id, ...request });

async function read(...args) {
  const chunks = [];
  for await (const { file, offset, data } of logsOf(...args)) chunks.push([file, offset, Buffer.from(data).toString()]);
  return chunks;
}

test('logs are read whole, by file, from an offset or the end, and up to a limit', async () => {
  const rig = await runningRig();
  const done = await rig.run('printf 0123456789; printf gc ><LOG_DIR>/gc.log');
  rig.order('forget', done.id);
  expect(await read(rig, done)).toEqual([
    ['gc.log', 0, 'gc'],
    ['stderr', 0, ''],
    ['stdout', 0, '0123456789'],
  ]);
  const stdout = (offset, maxBytes) => read(rig, done, { files: ['stdout'], offsets: { stdout: offset }, maxBytes });
  expect(await stdout(2, 3)).toEqual([['stdout', 2, '234']]);
  expect(await stdout(-4)).toEqual([['stdout', 6, '6789']]);
  expect(await stdout(-99, 0)).toEqual([['stdout', 0, '']]);
  expect(await stdout(99)).toEqual([['stdout', 99, '']]);
});

test('following sends output as it is written, and ends with the container', async () => {
  const rig = await runningRig();
  const container = await rig.start(`echo first; ${HOLD}; echo last; echo new ><LOG_DIR>/late`);
  const text = {};
  for await (const { file, data } of logsOf(rig, container, { follow: true })) {
    if (!text.stdout) release(container);
    text[file] = (text[file] ?? '') + Buffer.from(data);
  }
  expect(text).toEqual({ stdout: 'first\nlast\n', late: 'new\n' });
  expect(await read(rig, container, { follow: true, files: ['late'] })).toEqual([['late', 0, 'new\n']]);
});

test('a large log arrives complete and in order while it grows', async () => {
  const rig = await runningRig();
  const container = await rig.start('head -c 20000000 /dev/zero');
  let bytes = 0;
  for await (const { offset, data } of logsOf(rig, container, { follow: true })) {
    expect(offset).toBe(bytes);
    bytes += data.length;
  }
  expect(bytes).toBe(20_000_000);
});

test('nothing outside the log directory can be read', async () => {
  const rig = await runningRig();
  writeFileSync(`${rig.home}/private`, 'secret');
  const done = await rig.run({
    command: 'cd <LOG_DIR>; ln -s "$P" link; mkfifo pipe; rm stderr; ln -s "$P" stderr; false',
    literalEnvironment: { P: `${rig.home}/private` },
  });
  const refused = (code) => ({ reason: { code } });
  expect(done.diagnostics).not.toContain('secret');
  expect(await read(rig, done)).toEqual([
    ['stderr', 0, ''],
    ['stdout', 0, ''],
  ]);
  for (const file of ['link', 'pipe', '../../../../../private', `${rig.home}/private`, '']) {
    await expect(read(rig, done, { files: [file] })).rejects.toMatchObject(refused('NO_SUCH_LOG_FILE'));
    await expect(read(rig, done, { files: [file], follow: true })).rejects.toMatchObject(refused('NO_SUCH_LOG_FILE'));
  }
  await expect(read(rig, { id: '../..' })).rejects.toMatchObject(refused('MALFORMED_ID'));
  await expect(read(rig, { id: startOf('').grant.containerId })).rejects.toMatchObject(refused('NO_LOGS_ON_NODE'));
  renameSync(done.logDirectory, `${done.logDirectory}.moved`);
  symlinkSync(rig.home, done.logDirectory);
  await expect(read(rig, done)).rejects.toMatchObject(refused('NO_LOGS_ON_NODE'));
});
