import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { readClusterYaml } from '../../../cli/local/cluster-yaml.ts';

const folder = mkdtempSync(join(tmpdir(), 'heddle-test-'));
afterAll(() => rmSync(folder, { recursive: true }));

function read(content, knownLabels = []) {
  writeFileSync(join(folder, 'cluster.yaml'), content);
  return readClusterYaml(join(folder, 'cluster.yaml'), knownLabels);
}

const CLEAN = `labels: { X: exclusive, Y: shared }
nodes:
  - { name: n1, label: X, memory: 10240, vcores: 10, disks: [SSD, DISK] }
  - { name: gpu1, label: Y, resources: { gpu: 2 }, attributes: { os: debian, cuda: 12.10 } }
  - { name: w, count: 2 }
`;

test('reads labels and nodes, numbers the counted ones, and keeps text that looks like a number', () => {
  expect(read(CLEAN)).toEqual({
    labels: [
      { name: 'X', exclusive: true },
      { name: 'Y', exclusive: false },
    ],
    nodes: [
      { name: 'n1', label: 'X', memory: 10240, vcores: 10, disks: ['SSD', 'DISK'] },
      { name: 'gpu1', label: 'Y', resources: { gpu: 2 }, attributes: { os: 'debian', cuda: '12.10' } },
      { name: 'w1' },
      { name: 'w2' },
    ],
  });
});

test.each([
  ['a byte order mark and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
  ['UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
  ['other letter case', CLEAN.replace('nodes', 'Nodes').replace('vcores', 'vCores').replace('SSD', 'ssd')],
  ['a unit', CLEAN.replace('10240', '10 GB')],
  ["YARN's word for shared", CLEAN.replace('shared', 'Non-Exclusive')],
  ['a field left blank', CLEAN.replace('count: 2', 'count: 2, label: ')],
  ['a merge key', CLEAN.replace('name: w, count: 2', '<<: { count: 2 }, name: w')],
])('%s reads like the clean file', (_, content) => {
  expect(read(content)).toEqual(read(CLEAN));
});

test('a file of comments leaves everything to `up`', () => {
  expect(read('# nothing yet\n')).toEqual({ labels: [], nodes: undefined });
});

test('a node may use a label that only the queues name', () => {
  expect(read('labels: { X: shared }\nnodes: [{ name: a, label: gpu }]', ['gpu']).nodes[0].label).toBe('gpu');
});

test.each([
  ['nodes:\n  - { name: a\n  - { name: b }', ':3: This is not valid YAML.'],
  ['nodes:\n\t- name: a', ':2: This is not valid YAML. Tabs'],
  ['nodes: []\nnodes: []', ':2: This is not valid YAML. Map keys must be unique'],
  ['nodes: *missing', 'This is not valid YAML.'],
  ['- name: a', ':1: The file must be a map with labels and nodes.'],
  ['node: []', ':1: There is no field "node" here. Did you mean "nodes"?'],
  ['nodes:\n  - n1', ':2: An entry of nodes is "n1", but must be a map such as { name: n1 }.'],
  ['nodes:\n  - label: X', ':2: name must be a name made of'],
  ['nodes:\n  - name: ../up', ':2: name is "../up", but must be'],
  ['nodes:\n  - name: ResourceManager', 'other than resourcemanager'],
  ['nodes:\n  - name: a\n    memory: lots', ':3: memory is "lots", but must be a size in MB'],
  ['nodes:\n  - name: a\n    memory: 8.192', ':3: memory is "8.192"'],
  ['nodes:\n  - name: a\n    vcores: 0', ':3: vcores is "0", but must be a whole number from 1'],
  ['nodes:\n  - name: a\n    disks:\n      - SSD\n      - NVME', ':5: An entry of disks is "NVME", but must be'],
  ['nodes:\n  - name: a\n    resources: { memory: 1 }', ':3: resources.memory is "memory", but must be a type other'],
  ['labels: { X: private }', ':1: labels.X is "private", but must be exclusive or shared.'],
  ['labels: { gpu: shared }\nnodes:\n  - { name: a, label: GPU }', ':3: There is no label "GPU". Did you mean "gpu"?'],
  ['nodes:\n  - { name: w, count: 2 }\n  - { name: W2 }', ':3: An earlier node is also called "W2".'],
  ['nodes:\n  - { name: a, count: 150 }\n  - { name: b, count: 150 }', ':1: This makes 300 nodes.'],
])('%j is refused with its line', (content, message) => {
  expect(() => read(content)).toThrow(message);
});

test('every fault is listed at once', () => {
  expect(() => read('nodes:\n  - { name: a, memory: x }\n  - { name: b, cpus: 2 }')).toThrow(
    /:2: memory.*\n.*:3: .*cpus/,
  );
});
