import { expect, test } from 'vitest';
import {
  fromHadoopContainerId,
  fromHadoopResource,
  nodeNamesOf,
  toHadoopContainerId,
  toHadoopResource,
} from '../../../lib/hadoop/records.ts';

test.each([
  ['container_1700000000000_0012_02_000034', '34'],
  ['container_e03_1700000000000_12345_01_000001', '3298534883329'],
  ['container_e9000_1700000000000_0001_01_000001', '9895604649984001'],
])('%s keeps its epoch above 40 bits', (text, number) => {
  expect(toHadoopContainerId(text).id).toBe(number);
  expect(fromHadoopContainerId(toHadoopContainerId(text))).toBe(text);
});

test('a resource keeps its named types, in whole units', () => {
  const size = { memoryMb: 1408, vcores: 2, named: { gpu: 1 } };
  expect(fromHadoopResource(toHadoopResource(size))).toEqual(size);
  const resourceValueMap = [
    { key: 'memory-mb', value: 2, units: 'Gi' },
    { key: 'vcores', value: 1500, units: 'm' },
    { key: 'licence', value: 3, units: 'k' },
    { key: 'fpga', value: 0 },
  ];
  expect(fromHadoopResource({ resourceValueMap })).toEqual({ memoryMb: 2048, vcores: 2, named: { licence: 3000 } });
  expect(() => fromHadoopResource({ resourceValueMap: [{ key: 'gpu', value: 1, units: 'x' }] })).toThrow('not a unit');
});

test('a host means all its nodes, a port one of them, and other text a name', () => {
  const nodes = Object.entries({ a: 'box:1', b: 'box:2', c: undefined }).map(([name, hadoopAddress]) => ({
    description: { name, hadoopAddress },
  }));
  expect(nodeNamesOf(nodes, { host: 'BOX', port: 0 })).toEqual(['a', 'b']);
  expect(nodeNamesOf(nodes, { host: 'box', port: 2 })).toEqual(['b']);
  expect(nodeNamesOf(nodes, { host: 'c', port: 0 })).toEqual(['c']);
});
