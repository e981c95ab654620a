import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { planCluster } from '../../../cli/local/plan.ts';
import { address } from '../../../lib/config/key.ts';
import { ALL_KEYS } from '../../../lib/config/keys/all.ts';
import { nodeManagerKeys } from '../../../lib/config/keys/nodemanager.ts';
import { loadConfiguration } from '../../../lib/config/load.ts';
import { readSettings } from '../../../services/nodemanager/settings.ts';
import { hadoopXml, Sandbox } from '../../cluster/harness.ts';

function plan(files, settings = {}) {
  const sandbox = new Sandbox(files);
  onTestFinished(() => sandbox.stop());
  const { home, folder } = sandbox;
  const planned = planCluster(home, folder, settings);
  const configurationOf = (node) => loadConfiguration({ folder, overrides: node.overrides });
  return { ...planned, folder, configurationOf };
}

const GPU_QUEUES = hadoopXml({
  'yarn.scheduler.capacity.root.queues': 'default',
  'yarn.scheduler.capacity.root.default.capacity': '100',
  'yarn.scheduler.capacity.root.accessible-node-labels.gpu.capacity': '100',
  'yarn.scheduler.capacity.root.default.accessible-node-labels.gpu.capacity': '100',
});

test('without cluster.yaml, each partition that the queues name gets two nodes', () => {
  const { nodes, resourceManager } = plan({ 'capacity-scheduler.xml': GPU_QUEUES });
  expect(nodes.map(({ name, label }) => `${name}=${label}`)).toEqual(['n1=gpu', 'n2=gpu', 'n3=', 'n4=']);
  expect(resourceManager['heddle.node-labels.assumed']).toBe('gpu');
});

test('labels come from the queues, the nodes and cluster.yaml, which alone says that one is shared', () => {
  const labelsOf = (yaml) => plan({ 'capacity-scheduler.xml': GPU_QUEUES, 'cluster.yaml': yaml }).resourceManager;
  expect(labelsOf('labels: { gpu: shared, big: exclusive }')).toMatchObject({
    'heddle.node-labels': 'gpu(exclusive=false),big',
    'heddle.node-labels.assumed': '',
  });
  expect(labelsOf('nodes: [{ name: a, label: big }]')).toMatchObject({
    'heddle.node-labels': '',
    'heddle.node-labels.assumed': 'gpu,big',
  });
});

// This fails when a new key of these kinds is declared and `up` does not replace it.
test('no address, directory or script of a production folder reaches a daemon', () => {
  const namesAPlace = /(host|hostname|home|\bdirs?|path|file|script|endpoints?|url)$/;
  // `up` turns high availability off, and nothing else reads etcd's keys.
  const isInUse = ({ name }) => !name.startsWith('heddle.etcd.');
  const keys = ALL_KEYS.filter(isInUse).filter((key) => key.type === address || namesAPlace.test(key.name));
  const production = hadoopXml(Object.fromEntries(keys.map(({ name }) => [name, 'production.invalid:1'])));
  const final = production.replaceAll('</value>', '</value><final>true</final>');
  const { nodes, resourceManager, folder } = plan({ 'yarn-site.xml': final });
  const reached = (overrides, isRead) => {
    const configuration = loadConfiguration({ folder, overrides });
    return keys.map(({ name }) => name).filter((name) => isRead(name) && /production/.test(configuration.text(name)));
  };
  expect(reached(nodes[0].overrides, () => true)).toEqual([]);
  expect(reached(resourceManager, (name) => !name.includes('.nodemanager.'))).toEqual([]);
});

test("a folder's health scripts never run, but one whose path is given with -D does", () => {
  const health = (values) =>
    Object.fromEntries(
      Object.entries(values).map(([name, value]) => [`yarn.nodemanager.health-checker.${name}`, value]),
    );
  const site = hadoopXml(
    health({ scripts: 'script,gpu', 'script.path': '/real/a', 'script.opts': '--real', 'gpu.path': '/real/b' }),
  );
  const commandsUnder = (settings) => {
    const { nodes, configurationOf } = plan({ 'yarn-site.xml': site }, health(settings));
    return readSettings(configurationOf(nodes[0])).healthScripts.map((script) => [script.path, ...script.arguments]);
  };
  expect(commandsUnder({})).toEqual([]);
  expect(commandsUnder({ scripts: 'gpu' })).toEqual([]);
  expect(commandsUnder({ 'script.path': '/mine' })).toEqual([['/mine']]);
  expect(commandsUnder({ 'disk.path': '/mine', 'disk.opts': '-a,b c' })).toEqual([['/mine', '-a', 'b c']]);
});

test("a node's size is cluster.yaml's, else the configuration's, else 8192 MB and 8 vcores", () => {
  const { nodes, configurationOf } = plan({
    'yarn-site.xml': hadoopXml({ 'yarn.nodemanager.resource.memory-mb': '2048' }),
    'cluster.yaml': 'nodes: [{ name: a, memory: 512, vcores: 1 }, { name: b }]',
  });
  const sizeOf = (node) =>
    [nodeManagerKeys.memoryMb, nodeManagerKeys.vcores].map((key) => configurationOf(node).get(key));
  expect(nodes.map(sizeOf)).toEqual([
    [512, 1],
    [2048, 8],
  ]);
  expect(plan({}).nodes[0].overrides[nodeManagerKeys.memoryMb.name]).toBe('8192');
});

test('disks are numbered within their type', () => {
  const { nodes, directory, configurationOf } = plan({
    'cluster.yaml': 'nodes: [{ name: a, disks: [SSD, DISK, SSD] }]',
  });
  expect(configurationOf(nodes[0]).get(nodeManagerKeys.localDirectories)).toEqual([
    { type: 'SSD', path: join(directory, 'nodes/a/ssd1/local') },
    { type: 'DISK', path: join(directory, 'nodes/a/disk1/local') },
    { type: 'SSD', path: join(directory, 'nodes/a/ssd2/local') },
  ]);
});

test('warns of doubtful configuration, and of a folder that has none', () => {
  const twice = GPU_QUEUES.replace(
    '</configuration>',
    `${GPU_QUEUES.split('\n')[2].replace('100', '100.0')}</configuration>`,
  );
  expect(plan({ 'capacity-scheduler.xml': twice }).warnings).toContainEqual(
    expect.stringMatching(/\.xml:6: .*also set/),
  );
  expect(plan({}).warnings).toEqual([expect.stringContaining('cluster.yaml')]);
  expect(plan({}, { 'heddle.compatt': 'hadoop' }).warnings).toContainEqual(expect.stringContaining('heddle.compatt'));
});

test('-D may not set what keeps nodes apart', () => {
  expect(() => plan({}, { 'yarn.nodemanager.local-dirs': '/scratch' })).toThrow(
    'sets yarn.nodemanager.local-dirs itself',
  );
});

test('a home whose path would split a list of directories is refused', () => {
  expect(() => planCluster('/data/a,b', undefined, {})).toThrow('has a comma');
});
