// Each verdict and figure for compat mode here is one that Hadoop 3.4.1 gave.
import { expect, test } from 'vitest';
import { HADOOP_POLICY, HEDDLE_POLICY } from '../../lib/policy.ts';
import { readSchedulerConfig } from '../../lib/queues/scheduler-config.ts';
import { sharesOf } from '../../lib/queues/shares.ts';
import { resource } from '../../lib/resources.ts';
import { children, configurationOf } from '../lib/queues/trees.ts';

const AMOUNT = '[memory=4096,vcores=4]';
const nested = (capacity) => ({ ...children('root', { p: capacity }), ...children('root.p', { a: capacity }) });
const read = (values, policy) => readSchedulerConfig(configurationOf(values), policy);
const errors = (values, policy) => read(values, policy).problems.filter(({ severity }) => severity === 'error');

test.each([
  [{ ...nested(100), 'root.p.maximum-capacity': 50 }, 12288],
  [nested(AMOUNT), 16384],
])('a maximum above 100 loads in compat mode alone: %j', (tree, ceilingMb) => {
  const values = { ...tree, 'root.p.a.maximum-capacity': 150 };
  const shares = sharesOf(read(values, HADOOP_POLICY).config, '', resource(16384, 16), HADOOP_POLICY);
  expect(shares.get('root.p.a').ceiling.memoryMb).toBe(ceilingMb);
  expect(errors(values, HEDDLE_POLICY)).toMatchObject([{ code: 'BAD_VALUE', hadoopRefuses: false }]);
});

test.each([HADOOP_POLICY, HEDDLE_POLICY])('a maximum above 100 on a label is refused in $name mode', (policy) => {
  const values = {
    ...children('root', { a: AMOUNT }),
    'root.a.@X.capacity': AMOUNT,
    'root.a.@X.maximum-capacity': 150,
  };
  expect(errors(values, policy)).toMatchObject([{ code: 'BAD_VALUE', hadoopRefuses: true }]);
});

test.each([
  { 'root.p.a.@X.capacity': 100 },
  { 'root.p.a.@X.capacity': AMOUNT },
  { 'root.p.a.@X.maximum-capacity': 50 },
])('in a queue of amounts, a label that the parent lacks is an old form: %j', (stray) => {
  const values = { ...nested(AMOUNT), ...stray };
  expect(errors(values, HADOOP_POLICY)).toMatchObject([{ code: 'STRAY_LABEL' }]);
  expect(errors(values, HEDDLE_POLICY)).toEqual([]);
});

test('in a queue of weights, a label that the parent lacks loads', () => {
  expect(errors({ ...nested('1w'), 'root.p.a.@X.capacity': 100 }, HADOOP_POLICY)).toEqual([]);
});
