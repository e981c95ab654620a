import { writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { expect, test, vi } from 'vitest';
import { Configuration } from '../../../lib/config/configuration.ts';
import { silentLog } from '../../../lib/log.ts';
import { quoted } from '../../../lib/reasons/wording.ts';
import { readSettings } from '../../../services/nodemanager/settings.ts';
import { application, EPOCH, KEY, masterOf, SECRET, startOf } from './grants.ts';
import { createRig, HOLD, runningRig } from './rig.ts';

const LOCAL = 'yarn.nodemanager.local-dirs';
const described = (settings) =>
  readSettings(Configuration.of({ 'heddle.home': '/h', 'heddle.nodemanager.name': 'n1', ...settings })).description;

test('a node describes itself from its keys', () => {
  expect(
    described({
      [LOCAL]: ' [ssd] /a/ ,\r\n/b c,[ DISK ]file:///d%20e,[]/f, [SSD]file:/g,',
      'yarn.nodemanager.node-labels.provider.configured-node-partition': ' X ',
      'heddle.nodemanager.attributes': 'os = debian, a=b',
      'yarn.nodemanager.resource.memory-mb': '2048',
      'yarn.nodemanager.resource-type.yarn.io/gpu': '2',
      'yarn.nodemanager.resource-type.vssd': '0',
    }),
  ).toMatchObject({
    label: 'X',
    rack: '/default-rack',
    attributes: { os: 'debian', a: 'b' },
    resource: { memoryMb: 2048, vcores: availableParallelism(), named: { gpu: 2 } },
    localDirectories: [
      { path: '/a', type: 'SSD' },
      { path: '/b c', type: 'DISK' },
      { path: '/d e', type: 'DISK' },
      { path: '/f', type: 'DISK' },
      { path: '/g', type: 'SSD' },
    ],
    logDirectories: [{ path: '/h/nodes/n1/logs', type: 'DISK' }],
  });
});

test.each(['[NVME]/d', '[SSD/d', 'SSD]/d', '[SSD][DISK]/d', '[SSD]', 'hdfs://x/d'])(
  'the directory entry %s is refused by name',
  (entry) => expect(() => described({ [LOCAL]: `/fine,${entry}` })).toThrow(`${LOCAL} has the entry "${entry}"`),
);

test.each([
  [LOCAL, ' , '],
  ['heddle.nodemanager.name', '../n1'],
  ['heddle.nodemanager.attributes', 'debian'],
  ['yarn.nodemanager.resource.memory-mb', '0'],
  ['yarn.nodemanager.resource-type.gpu', 'two'],
  ['yarn.nodemanager.resource-type.vcores', '2'],
  ['yarn.nodemanager.node-labels.provider.configured-node-partition', 'X,Y'],
])('%s=%s is refused, naming the key', (key, value) => expect(() => described({ [key]: value })).toThrow(key));

test('until it is registered, a node is unhealthy and asks callers to retry', async () => {
  const rig = await createRig();
  rig.answersSync = false;
  const node = await rig.openNode();
  await expect.poll(() => rig.heard.map(({ $case }) => $case)).toEqual(['describe', 'synced']);
  expect([node.rpc, node.web]).toEqual([rig.description.address, `http://${rig.description.httpAddress}`]);
  expect((await rig.health()).status).toBe(503);
  await expect(rig.client(masterOf(application())).startContainers({})).rejects.toMatchObject({
    reason: { code: 'NODE_NOT_REGISTERED', retryable: true },
  });
  rig.order('registered', { keys: [{ id: 0, key: KEY }], warnings: [] });
  await node.registered;
  expect((await rig.health()).status).toBe(200);
});

test("only tokens made with the node's own key, for the right role, are let in", async () => {
  const rig = await runningRig();
  const master = masterOf(application());
  await expect(rig.client(master, SECRET).startContainers({})).rejects.toMatchObject({ reason: { code: 'BAD_TOKEN' } });
  await expect(rig.client({ ...master, role: 'user' }).stopContainers({})).rejects.toMatchObject({
    reason: { code: 'ROLE_DENIED' },
  });
  const [good, foreign] = [startOf('true'), startOf('true', { applicationId: application(2) })];
  const { refusals } = await rig.client(master).startContainers({ containers: [foreign, {}, good] });
  expect(Object.entries(refusals).map(([id, { code }]) => [id, code])).toEqual([
    [foreign.grant.containerId, 'OTHER_APPLICATIONS_CONTAINER'],
    ['', 'MALFORMED_ID'],
  ]);
  expect((await rig.status(good.grant.containerId, 'COMPLETE')).exitStatus).toBe(0);
});

test('a node waits for an absent ResourceManager, saying so once', async () => {
  const rig = await createRig();
  rig.server.close();
  const warn = vi.fn();
  const node = await rig.openNode({ log: { ...silentLog, warn } });
  const sinceMs = Date.now();
  // Long enough for three tries.
  await expect.poll(() => warn.mock.calls.length > 0 && Date.now() - sinceMs > 300).toBe(true);
  expect(await (await fetch(`${node.web}/health`)).text()).toContain('Cannot reach the ResourceManager');
  await rig.listen({ port: rig.port });
  await node.registered;
  expect(warn).toHaveBeenCalledOnce();
});

test('a restarted ResourceManager gets the full state, and its old grants are void', async () => {
  const rig = await runningRig();
  const [running, done] = [await rig.start(HOLD), await rig.run('exit 2')];
  rig.server.close();
  await rig.listen({ port: rig.port, epoch: EPOCH + 1 });
  await expect.poll(() => [rig.sessions, rig.heard.at(-1)?.$case]).toEqual([2, 'synced']);
  expect(rig.heardOf('status').map(({ grant, state }) => [grant.containerId, state])).toEqual([
    [running.id, 'RUNNING'],
    [done.id, 'COMPLETE'],
  ]);
  const { refusals } = await rig.client(masterOf(application())).startContainers({ containers: [startOf('true')] });
  expect(Object.values(refusals)).toMatchObject([{ code: 'GRANT_FROM_OLD_EPOCH' }]);
});

test('a node that is refused for good ends with the reason', async () => {
  const rig = await createRig();
  const node = await rig.openNode({ token: 'not.ours' });
  await expect(node.ended).rejects.toMatchObject({ reason: { code: 'BAD_TOKEN' } });
  await expect(node.registered).rejects.toMatchObject({ reason: { code: 'BAD_TOKEN' } });
});

test('a busy port or an unusable directory is named, and nothing stays open', async () => {
  const rig = await createRig();
  const failsWith = (key, value) =>
    expect(rig.openNode({ configuration: rig.configuration.with({ [key]: value }) })).rejects.toMatchObject({
      reason: { key },
    });
  writeFileSync(`${rig.home}/file`, '');
  await failsWith('yarn.nodemanager.address', `127.0.0.1:${rig.port}`);
  await failsWith('yarn.nodemanager.webapp.address', `127.0.0.1:${rig.port}`);
  await failsWith('yarn.nodemanager.log-dirs', `${rig.home}/file/logs`);
  await failsWith('yarn.nodemanager.recovery.dir', `${rig.home}/file`);
  await rig.startNode();
});

test.each([
  ...['/x\n/y', '[SSD]/x [DISK]/y', '/x /y', '/x;/y', '/x; [SSD]/y', '/x:/y', '/x file:/y'].map((each) => [
    each,
    'commas',
  ]),
  ...['/x[SSD]', '/x [ssd]', '(SSD)/x', '{DISK}/x'].map((each) => [each, 'square brackets']),
  ...['"/x"', "'[SSD]/x'", '[SSD]"/x y"'].map((each) => [each, 'Remove them']),
  ['[SSD]~/x', 'full path'],
  ['[SSD]/fine/', 'already lists as DISK'],
])('the directory entry %j is refused, with its fix', (entry, fix) => {
  const read = () => described({ [LOCAL]: `/fine,${entry}` });
  expect(read).toThrow(`${LOCAL} has the entry ${quoted(entry)}`);
  expect(read).toThrow(fix);
});

test.each(['/My Disk/a b', '/data[1]/x', '/a (old)/x~', "/o'neil/a;b", '/by-path/pci-0:1f/x'])(
  '%j is a path',
  (path) => {
    expect(described({ [LOCAL]: `${path},${path}` }).localDirectories).toEqual([{ path, type: 'DISK' }]);
  },
);
