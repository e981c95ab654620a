import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { NodeDescription } from '../../../lib/protocol/messages.ts';
import { NEVER_FULL } from '../../../services/nodemanager/core/fullness.ts';
import { NodeCore } from '../../../services/nodemanager/core/node.ts';
import { startOf } from './grants.ts';
import { createRig, HOLD, isRunning, release, runningRig } from './rig.ts';

const note = (text) => `printf ${text} >"$HEDDLE_NOTE.new"; mv "$HEDDLE_NOTE.new" "$HEDDLE_NOTE"`;
const taking = (command, fields = {}) => ({ command, takesNotes: true, ...fields });
const textOf = (status) => status.note && Buffer.from(status.note).toString('latin1');
const notesHeard = (rig) => rig.heardOf('status').flatMap((status) => textOf(status) ?? []);

test('each change is sent once, the last with the ending, and only that one is journalled', async () => {
  const rig = await runningRig();
  const container = await rig.start(taking(`${note('first')}; ${HOLD}; echo $HEDDLE_RESOURCEMANAGER; ${note('last')}`));
  await expect.poll(() => notesHeard(rig)).toEqual(['first']);
  release(container);
  const ending = await rig.ending(container);
  expect([textOf(ending), ending.stdout]).toEqual(['last', `127.0.0.1:${rig.port}\n`]);
  expect(notesHeard(rig).filter((text) => text !== 'last')).toEqual(['first']);
  const state = `${rig.home}/nodes/n1/state`;
  expect(readFileSync(`${state}/journal`, 'utf8').match(/"note":"[^"]*"/g)).toEqual([`"note":"${btoa('last')}"`]);
  expect(readdirSync(`${state}/running`)).toEqual([]);
  expect((await rig.run('echo "[$HEDDLE_NOTE$HEDDLE_MAPREDUCE]"')).stdout).toBe('[]\n');
});

test('a link, a pipe, a folder and an oversized file are no notes', async () => {
  const rig = await runningRig();
  const commands = ['echo x >x; ln -s "$PWD/x"', 'mkfifo', 'mkdir', 'head -c 32769 /dev/zero >'];
  for (const command of commands) {
    const { exitStatus, note } = await rig.run(taking(`${command} "$HEDDLE_NOTE"`));
    expect([exitStatus, note]).toEqual([0, undefined]);
  }
  expect((await rig.run(taking('head -c 32768 /dev/zero >"$HEDDLE_NOTE"'))).note).toHaveLength(32768);
});

test('last notes outlast the daemon, whether their containers ended before it died or after', async () => {
  const rig = await createRig();
  const kill = await rig.spawnNode();
  const before = await rig.run(taking(note("'\\377\\000'")));
  const after = await rig.start(taking(`echo $$; ${HOLD}; ${note('unseen')}`));
  const [pid] = await rig.pids(after);
  await kill();
  release(after);
  await expect.poll(() => isRunning(pid)).toBe(false);
  await rig.startNode();
  expect([textOf(await rig.ending(before)), textOf(await rig.ending(after))]).toEqual(['\xff\0', 'unseen']);
});

test('a silent container times out, and one that keeps changing its note does not', async () => {
  const rig = await runningRig();
  const limit = { silenceLimitMs: 1500, tag: 'attempt_1' };
  const [silent, lively] = await Promise.all([
    rig.run(taking(`${note('once')}; ${HOLD}`, limit)),
    rig.run(taking(`until ((SECONDS > 2)); do ${note('$((++i))')}; sleep 0.1; done`, limit)),
  ]);
  expect([silent.exitStatus, textOf(silent), lively.exitStatus]).toEqual([-105, 'once', 0]);
  expect(silent.diagnostics).toMatch(/^AttemptID:attempt_1 Timed out after 1.5 secs\n/);
});

test('its scratch files go from every disk, and what it leaves for others stays', async () => {
  const rig = await runningRig({ 'yarn.nodemanager.local-dirs': '${heddle.home}/a,${heddle.home}/b' });
  const command = 'IFS=,; for each in $LOCAL_DIRS; do mkdir -p "$each"/{output,$CONTAINER_ID/x}; echo "$each"; done';
  const directories = (await rig.run(taking(command))).stdout.trim().split('\n');
  await expect.poll(() => directories.map((each) => readdirSync(each))).toEqual([['output'], ['output']]);
});

function coreRunning(...specs) {
  const directories = { localDirectories: [{ path: '/a' }], logDirectories: [{ path: '/logs' }] };
  const description = NodeDescription.create({ name: 'n1', ...directories });
  const core = new NodeCore(description, { localMs: 0, logsMs: 0 }, NEVER_FULL, []);
  const ids = specs.map((spec) => {
    const start = startOf(spec);
    core.startForResourceManager(start, 0);
    core.launch(start.grant.containerId, 0);
    return start.grant.containerId;
  });
  return { core, ids };
}

test("a node's own pause times out nobody, and an outage queues only the latest note", () => {
  const { core, ids } = coreRunning(taking('', { silenceLimitMs: 1000 }));
  const look = (text, canReport, nowMs) => core.noted(ids[0], Buffer.from(text), canReport, nowMs);
  expect([look('a', false, 250), look('b', false, 500), look('b', false, 3_600_000)]).toEqual([[], [], []]);
  expect(look('b', true, 3_600_250).map(({ status }) => textOf(status))).toEqual(['b']);
  expect(look('b', true, 3_600_750).map(({ kind }) => kind)).toEqual(['save', 'kill']);
});

test('a disk that was full excuses a task that takes notes, even once there is room again, and no other', () => {
  const { core, ids } = coreRunning(taking(''), '');
  const check = (freeBytes) =>
    core.recordDisks(new Map([['/a', { kind: 'measured', freeBytes, totalBytes: 99, refusedWrite: !freeBytes }]]), 0);
  check(0);
  check(50);
  const failure = { exitCode: 1, stderrTail: '', outputBytes: 0, finishedMs: 0 };
  const statusOf = (id) => core.ended(id, failure, 0).find(({ kind }) => kind === 'report').status.exitStatus;
  expect(ids.map(statusOf)).toEqual([-101, 1]);
});
