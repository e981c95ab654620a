import { expect, test } from 'vitest';
import { Keyring } from '../../../lib/auth/keyring.ts';
import { NodeDescription } from '../../../lib/protocol/messages.ts';
import { resource } from '../../../lib/resources.ts';
import { MOST_FINISHED_APPLICATIONS } from '../../../services/nodemanager/core/applications.ts';
import { NEVER_FULL } from '../../../services/nodemanager/core/fullness.ts';
import { NodeCore } from '../../../services/nodemanager/core/node.ts';
import { MOST_SPENT_IDS, SpentIds } from '../../../services/nodemanager/core/spent.ts';
import { application, EPOCH, KEY, masterOf, startOf } from './grants.ts';

const APP = application();
const DISKS = [
  { path: '/a', type: 'DISK' },
  { path: '/b', type: 'SSD' },
  { path: '/c', type: 'SSD' },
];
const SUCCESS = { exitCode: 0, stderrTail: '', outputBytes: 0, finishedMs: 0 };

function newCore(retention = { localMs: 0, logsMs: 5000 }) {
  const description = NodeDescription.create({
    name: 'n1',
    resource: resource(1024, 4, { gpu: 2 }),
    localDirectories: DISKS.slice(0, 2),
    logDirectories: [{ path: '/logs' }],
  });
  return new NodeCore(description, retention, NEVER_FULL, []);
}

const start = (core, given, nowMs = 100) => [
  ...core.startForMaster(
    given,
    masterOf(APP),
    { node: 'n1', keys: new Keyring([{ id: 0, key: KEY }]), epoch: EPOCH },
    nowMs,
  ),
  ...core.launch(idOf(given), nowMs),
];
const idOf = ({ grant }) => grant.containerId;
const kinds = (effects) => effects.map(({ kind }) => kind);
const reported = (effects) => effects.find(({ kind }) => kind === 'report').status;
const removed = (effects) => effects.flatMap(({ directories }) => directories ?? []);
const refusal = (code) => expect.objectContaining({ reason: expect.objectContaining({ code }) });

function altered(fields) {
  const given = startOf('');
  return { ...given, grant: { ...given.grant, ...fields } };
}

test.each([
  ['GRANT_UNSIGNED', altered({ signature: '' })],
  ['GRANT_UNSIGNED', altered({ resource: resource(9999, 1) })],
  ['GRANT_FOR_OTHER_NODE', startOf('', { node: 'n2' })],
  ['GRANT_EXPIRED', startOf('', { expiresMs: 100 })],
  ['GRANT_FROM_OLD_EPOCH', startOf('', { epoch: EPOCH - 1 })],
  ['GRANT_USER_INVALID', startOf('', { user: '../root' })],
  ['MASTER_CONTAINER', startOf('', { isAppMaster: true })],
  ['OTHER_APPLICATIONS_CONTAINER', startOf('', { applicationId: application(2) })],
  ['GPUS_BUSY', startOf('', { resource: resource(1, 1, { gpu: 3 }) })],
])('a start is refused with %s, and leaves no trace', (code, given) => {
  const core = newCore();
  expect(() => start(core, given)).toThrow(refusal(code));
  expect(core.fullState().map(({ $case }) => $case)).toEqual(['describe', 'synced']);
});

test('a container is saved before it is launched, and a repeated start does nothing at any stage', () => {
  const [core, given] = [newCore(), startOf('', { expiresMs: 200 })];
  expect(kinds(start(core, given))).toEqual(['save', 'save', 'prepare', 'save', 'report', 'launch']);
  expect(start(core, given, 300)).toEqual([]);
  expect(kinds(core.ended(idOf(given), SUCCESS, 300))).toEqual(['save', 'report', 'remove']);
  expect(start(core, given, 300)).toEqual([]);
  core.containers.forget(idOf(given), 300);
  expect([start(core, given, 400), core.startForResourceManager(given, 400)]).toEqual([[], []]);
});

test('a stop that overtakes its start gets no status, and the start is refused', () => {
  const [core, given] = [newCore(), startOf('')];
  const stop = { containerId: idOf(given), exitStatus: -100, diagnostics: '' };
  expect(kinds(core.stopForResourceManager(stop, 0))).toEqual(['save']);
  expect(() => start(core, given)).toThrow(refusal('GRANT_TAKEN_BACK'));
  expect(core.startForResourceManager(given, 0)).toEqual([]);
});

test('the first stop decides the exit status', () => {
  const [core, given] = [newCore(), startOf('')];
  const containerId = idOf(given);
  start(core, given);
  expect(kinds(core.stopForResourceManager({ containerId, exitStatus: -102, diagnostics: 'why' }, 0))).toContain(
    'kill',
  );
  expect(core.stopForMaster(containerId, masterOf(APP))).toEqual([]);
  expect(reported(core.ended(containerId, SUCCESS, 0))).toMatchObject({ exitStatus: -102, diagnostics: 'why' });
});

test("an AppMaster stops only its own application's tasks", () => {
  const [core, master, task] = [newCore(), startOf('', { isAppMaster: true }), startOf('')];
  core.startForResourceManager(master, 0);
  start(core, task);
  expect(() => core.stopForMaster(idOf(master), masterOf(APP))).toThrow(refusal('MASTER_CONTAINER'));
  expect(() => core.stopForMaster(idOf(task), masterOf(application(2)))).toThrow(
    refusal('OTHER_APPLICATIONS_CONTAINER'),
  );
  expect(() => core.stopForMaster(idOf(startOf('')), masterOf(APP))).toThrow(refusal('CONTAINER_NOT_ON_NODE'));
});

test('a stopping node starts nothing, and an order that it cannot obey costs no attempt', () => {
  const core = newCore();
  core.drain();
  expect(() => start(core, startOf(''))).toThrow(refusal('NODE_STOPPING'));
  expect(reported(core.startForResourceManager(startOf(''), 0))).toMatchObject({ state: 'COMPLETE', exitStatus: -100 });
});

test("a finished application's directories go once its containers have, and its logs later", () => {
  const [core, given] = [newCore(), startOf('')];
  const { workDirectory } = reported(start(core, given));
  expect(kinds(core.finishApplication(APP, 1000))).toEqual(['save', 'save', 'kill']);
  expect(() => start(core, startOf(''))).toThrow(refusal('APPLICATION_OVER'));
  const effects = core.ended(idOf(given), SUCCESS, 1100);
  expect(reported(effects).exitStatus).toBe(-107);
  expect(removed(effects)).toEqual([
    workDirectory,
    ...['/a', '/b'].map((root) => `${root}/usercache/ada/appcache/${APP}`),
  ]);
  expect(effects.at(-1)).toEqual({ kind: 'remind', applicationId: APP, atMs: 6000 });
  const later = core.tidy(APP, 6000);
  expect(removed(later)).toContain(`/logs/${APP}`);
  expect(core.tidy(APP, later.at(-1).atMs).at(-1)).toEqual({ kind: 'erase', id: APP });
});

test.each([
  [2000, 3],
  [Number.POSITIVE_INFINITY, 1],
])('a debug delay of %d ms keeps work directories', (localMs, removedAtLast) => {
  const [core, given] = [newCore({ localMs, logsMs: 5000 }), startOf('')];
  start(core, given);
  expect(removed([...core.ended(idOf(given), SUCCESS, 0), ...core.finishApplication(APP, 0)])).toEqual([]);
  expect(removed(core.tidy(APP, 1e12))).toHaveLength(removedAtLast);
});

test('GPUs come back when their container ends', () => {
  const core = newCore();
  const [first, second, third] = [1, 2, 3].map(() => startOf('', { resource: resource(1, 1, { gpu: 1 }) }));
  const gpusOf = (given) => start(core, given).at(-1).launch.gpus;
  expect([gpusOf(first), gpusOf(second)]).toEqual([[0], [1]]);
  core.ended(idOf(first), SUCCESS, 0);
  expect(gpusOf(third)).toEqual([0]);
});

test('a container that is stopped during the check of the disks never runs', () => {
  const [core, given] = [newCore(), startOf('')];
  core.startForResourceManager(given, 0);
  core.stopForMaster(idOf(given), masterOf(APP));
  const [abandon, ...rest] = core.launch(idOf(given), 0);
  expect([abandon.kind, rest]).toEqual(['abandon', []]);
  const effects = core.ended(idOf(given), abandon.ending, 0);
  expect([reported(effects).exitStatus, removed(effects)]).toEqual([-105, []]);
});

test('spent ids and finished applications are bounded', () => {
  const spentUntil = (id, untilMs) => ({ kind: 'spent', id: `${id}`, ran: true, untilMs });
  const spent = new SpentIds(Array.from({ length: MOST_SPENT_IDS }, (_, id) => spentUntil(id, id + 1)));
  expect(spent.add(spentUntil('a', 1e9), 0).slice(1)).toEqual([{ kind: 'erase', id: '0' }]);
  expect(spent.add(spentUntil('b', 1e9), 10).slice(1)).toHaveLength(9);
  const core = newCore();
  for (let index = 1; index <= MOST_FINISHED_APPLICATIONS; index++) core.finishApplication(application(index), 0);
  expect(core.finishApplication(application(0), 0)).toContainEqual({ kind: 'erase', id: APP });
});
