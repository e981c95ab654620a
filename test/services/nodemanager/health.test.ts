import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ScriptOutput } from '../../../services/nodemanager/health/script-output.ts';
import { createRig, isRunning } from './rig.ts';

/** A node with these scripts, by name. It registers only once each has run, unless `settings` say otherwise. */
async function rigWith(scripts, settings = {}) {
  const rig = await createRig();
  const health = {
    scripts: Object.keys(scripts).join(),
    'run-before-startup': 'true',
    'interval-ms': '20',
    ...settings,
  };
  rig.writeScript = (name, text, mode = 0o755) => {
    writeFileSync(join(rig.home, 'draft'), text.startsWith('#!') ? text : `#!/bin/sh\ncd "\${0%/*}"\n${text}\n`, {
      mode,
    });
    renameSync(join(rig.home, 'draft'), join(rig.home, name));
  };
  for (const [name, text] of Object.entries(scripts)) {
    rig.writeScript(name, text);
    health[`${name}.path`] = join(rig.home, name);
  }
  for (const [key, value] of Object.entries(health)) rig.settings[`yarn.nodemanager.health-checker.${key}`] = value;
  return rig;
}

async function pidIn(rig, file) {
  const read = () => (existsSync(join(rig.home, file)) ? Number(readFileSync(join(rig.home, file), 'utf8')) : 0);
  await expect.poll(read).toBeGreaterThan(0);
  return read();
}

test.each([
  ['an ERROR line', 'echo checked; echo "ERROR GPU 0 is stuck"', 'checked\nERROR GPU 0 is stuck'],
  ['an ERROR line with no line break', 'printf "ok\\r\\nERROR"', 'ok\r\nERROR'],
  ['ERROR inside a line', 'echo "no ERROR"', ''],
  ['ERROR on stderr', 'echo ERROR >&2', ''],
  ['ERROR, and a non-zero exit', 'echo ERROR; exit 1', ''],
  ['ERROR after megabytes', 'seq 500000; echo ERROR late; seq 5000', 'ERROR late'],
  ['its arguments and its node', 'echo "ERROR $NM_HOST $1|$2"', 'ERROR n1 -a|b c'],
  ['an interpreter that is missing', '#!/no/such/sh\necho ok\n', expect.stringContaining('could not be run')],
])('the first report of a script with %s', async (_name, script, report) => {
  const rig = await rigWith({ script }, { 'script.opts': '-a,b c', 'interval-ms': '0' });
  await rig.startNode();
  expect(rig.heardOf('describe')[0].healthReport).toEqual(report);
});

test('an ERROR line is found wherever the pipe splits it, and only at the start of a line', () => {
  const reportOf = (...pieces) => {
    const output = new ScriptOutput();
    for (const piece of pieces) output.add(piece);
    return output.report;
  };
  expect(reportOf('ok\nER', 'ROR x', '\n')).toBe('ok\nERROR x');
  expect(reportOf('x'.repeat(5000), 'ERROR\n')).toBe('');
  expect(reportOf('ERROR ', 'x'.repeat(100_000))).toHaveLength(1024);
});

test("scripts' reports are joined, each change is sent once, and the node recovers", async () => {
  const rig = await rigWith({ gpu: 'echo ERROR gpu', net: 'cat net.txt' });
  await rig.startNode();
  writeFileSync(join(rig.home, 'net.txt'), 'ERROR net');
  await expect.poll(() => rig.description.healthReport).toBe('ERROR gpu;ERROR net');
  rig.writeScript('gpu', 'true');
  await expect.poll(() => rig.description.healthReport).toBe('ERROR net');
  rmSync(join(rig.home, 'net.txt'));
  await expect.poll(() => rig.description.healthReport).toBe('');
  expect(rig.heardOf('describe')).toHaveLength(4);
});

test('a script that is missing or not executable is skipped', async () => {
  const rig = await rigWith({ gone: 'echo ERROR', plain: '' });
  rmSync(join(rig.home, 'gone'));
  rig.writeScript('plain', 'echo ERROR', 0o644);
  await rig.startNode();
  expect(rig.description.healthReport).toBe('');
});

test.each([
  ['hangs', 'sleep 30 & echo $! >pid; wait'],
  ['leaves a child that holds its output', 'sleep 30 & echo $! >pid'],
  ['prints without end', 'yes & echo $! >pid; wait'],
])('a script that %s times out, and is killed with its group', async (_name, script) => {
  const rig = await rigWith({ script }, { 'script.timeout-ms': '700', 'script.interval-ms': '0' });
  await rig.startNode();
  expect(rig.description.healthReport).toBe('Node health script timed out');
  const pid = await pidIn(rig, 'pid');
  await expect.poll(() => isRunning(pid)).toBe(false);
});

test('a hung script holds up neither containers, nor other scripts, nor stopping', async () => {
  const rig = await rigWith(
    { hung: 'sleep 30 & echo $! >pid; wait', other: 'echo ERROR' },
    { 'run-before-startup': 'false' },
  );
  await rig.startNode();
  const pid = await pidIn(rig, 'pid');
  expect(await rig.run('echo ran')).toMatchObject({ exitStatus: 0, stdout: 'ran\n' });
  await expect.poll(() => rig.description.healthReport).toBe('ERROR');
  await rig.node.stop();
  await expect.poll(() => isRunning(pid)).toBe(false);
});

test('a hung script ends with a daemon that is killed', async () => {
  const rig = await rigWith({ hung: 'sleep 50 & echo $! >pid; wait' }, { 'run-before-startup': 'false' });
  const kill = await rig.spawnNode();
  const pid = await pidIn(rig, 'pid');
  await kill();
  await expect.poll(() => isRunning(pid)).toBe(false);
});

test('a fifth script is refused', async () => {
  const rig = await rigWith({}, { scripts: 'a,b,c,d,e' });
  await expect(rig.startNode()).rejects.toThrow('at most 4 names');
});
