import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { HADOOP_POLICY, HEDDLE_POLICY } from '../../../lib/policy.ts';
import { allQueues, findQueue, labelsNamedBy } from '../../../lib/queues/placement.ts';
import { readSchedulerConfig } from '../../../lib/queues/scheduler-config.ts';
import { canAccess, hasCeiling } from '../../../lib/queues/shares.ts';
import { children, configOf, configurationOf, HALVES } from './trees.ts';

const COMPAT = { 'heddle.compat': 'hadoop' };
const NESTED = { ...HALVES, ...children('root.a', { a1: 50, a2: 50 }) };
const AMOUNTS = children('root', { a: '[memory=4096,vcores=4]', b: '[memory=2Gi]' });

const read = (values, policy = HEDDLE_POLICY) => readSchedulerConfig(configurationOf(values), policy);
const codes = ({ problems }, severity) =>
  problems.filter((found) => found.severity === severity).map(({ code }) => code);
const queue = (name, ...parts) => findQueue(configOf(...parts), name);

describe("Hadoop's own cases", () => {
  test('capacities multiply down the tree', () => {
    const config = configOf(
      COMPAT,
      children('root', { a: 10, b: 20, c: 70 }),
      children('root.b', { b1: 50, b2: 50 }),
      children('root.c', { c1: 50, c2: 50 }),
      children('root.c.c1', { c11: 55, c12: 45 }),
      { 'root.a.maximum-capacity': 15, 'root.b.b1.maximum-capacity': 85, 'root.c.maximum-capacity': 70 },
      { 'root.c.c1.maximum-capacity': 55, 'root.c.c1.c12.maximum-capacity': 70 },
    );
    expect(['a', 'b1', 'c12'].map((name) => findQueue(config, name).partitions.get(''))).toMatchObject([
      { absoluteCapacity: 0.1, absoluteMaximumCapacity: 0.15 },
      { absoluteCapacity: 0.1, absoluteMaximumCapacity: 0.85 },
      { absoluteCapacity: 0.1575, absoluteMaximumCapacity: 0.2695 },
    ]);
  });

  test('labels are inherited, narrowed or blanked', () => {
    const config = configOf(COMPAT, NESTED, {
      'root.a.accessible-node-labels': 'red, blue',
      'root.a.a2.accessible-node-labels': 'red',
      'root.b.accessible-node-labels': ' ',
    });
    const labels = ['a1', 'a2', 'b'].map((name) => [...findQueue(config, name).accessibleLabels]);
    expect(labels).toEqual([['red', 'blue'], ['red'], []]);
    expect(labelsNamedBy(config)).toEqual(['blue', 'red']);
  });

  test('percentages must sum to 100 on each label, but weights need not', () => {
    const tree = (unit) => ({
      ...children('root', { a: `100${unit}` }),
      ...{ 'root.@x.capacity': 100, 'root.@y.capacity': 100, 'root.@z.capacity': 100 },
      ...{ 'root.a.@x.capacity': `100${unit}`, 'root.a.@y.capacity': `100${unit}`, 'root.a.@z.capacity': `70${unit}` },
    });
    expect(() => configOf(COMPAT, tree(''))).toThrow("root's children in partition z sum to 70");
    const { partitions } = queue('a', COMPAT, tree('w'));
    expect([...partitions.values()].map((partition) => partition.absoluteCapacity)).toEqual([1, 1, 1, 1]);
  });

  test('thirds pass to two decimals, but not to one', () => {
    const thirds = (third) => children('root', { a: third, b: third, c: third });
    expect(queue('c', COMPAT, thirds(33.33)).partitions.get('').absoluteCapacity).toBe(0.3333);
    expect(() => configOf(COMPAT, thirds(33.3))).toThrow('sum to 99.9 (a 33.3, b 33.3, c 33.3)');
  });
});

test('with no queues written, default has all of every partition and no limits', () => {
  const reading = read({ 'heddle.node-labels': 'X', 'root.default.ordering-policy': 'fair' });
  const [, only, ...others] = allQueues(reading.config);
  expect([reading.problems, others]).toEqual([[], []]);
  expect(only).toMatchObject({ path: 'root.default', userLimitFactor: -1, masterFraction: 1, ordering: 'fair' });
  expect([canAccess(only, 'any'), hasCeiling(only, 'any'), only.maximumAllocation.size]).toEqual([true, true, 0]);
});

describe('inheritance', () => {
  test('a default label passes only to a queue with all of the labels of its parent', () => {
    const values = { ...NESTED, 'root.a.accessible-node-labels': 'X,Y', 'root.a.default-node-label-expression': ' X ' };
    const labelWith = (more) => queue('a1', values, more).defaultLabelExpression;
    expect(labelWith({})).toBe('X');
    expect(labelWith({ 'root.a.a1.accessible-node-labels': 'X' })).toBe('');
    expect(labelWith({ 'root.a.a1.default-node-label-expression': ' ' })).toBe('');
  });

  test("the AM fraction comes from the label, the queue or the cluster, and never the parent's", () => {
    const config = configOf(NESTED, {
      'maximum-am-resource-percent': 0.2,
      'root.a.maximum-am-resource-percent': 0.9,
      'root.b.maximum-am-resource-percent': 0.3,
      'root.b.@X.capacity': 100,
      'root.b.@X.maximum-am-resource-percent': 0.4,
    });
    const fraction = (name, label) => findQueue(config, name).partitions.get(label).masterFraction;
    expect([fraction('a1', ''), fraction('b', ''), fraction('b', 'X')]).toEqual([0.2, 0.3, 0.4]);
  });

  test('state, preemption, user weights and the largest container come from above', () => {
    const leaf = queue('a1', NESTED, {
      'root.a.state': 'stopped',
      'root.disable_preemption': true,
      'root.a.user-settings.jo.smith.weight': 0.5,
      'yarn.scheduler.maximum-allocation-vcores': 8,
      'yarn.resource-types.gpu.maximum-allocation': 2,
      'root.a.maximum-allocation': 'memory-mb=4Gi',
      'root.a.maximum-allocation-vcores': 1,
    });
    expect(leaf).toMatchObject({ stopped: true, preemptionDisabled: true, userWeights: new Map([['jo.smith', 0.5]]) });
    expect(Object.fromEntries(leaf.maximumAllocation)).toEqual({
      'memory-mb': { amount: 4096, key: 'yarn.scheduler.capacity.root.a.maximum-allocation' },
      vcores: { amount: 8, key: 'yarn.scheduler.maximum-allocation-vcores' },
      gpu: { amount: 2, key: 'yarn.resource-types.gpu.maximum-allocation' },
    });
  });

  test.each([
    [
      [100, -1, -1, -1],
      [100, 100],
    ],
    [
      [100, 60, -1, -1],
      [100, 60],
    ],
    [
      [100, 60, 30, -1],
      [30, 30],
    ],
    [
      [100, -1, 200, -1],
      [200, 200],
    ],
    [
      [100, -1, 0, -1],
      [0, 0],
    ],
    [
      [100, 60, -1, 0],
      [100, 100],
    ],
  ])('lifetimes of %j above and below come to %j', ([parentMaximum, parentDefault, maximum, usual], expected) => {
    const leaf = queue('a', HALVES, {
      'root.maximum-application-lifetime': parentMaximum,
      'root.default-application-lifetime': parentDefault,
      'root.a.maximum-application-lifetime': maximum,
      'root.a.default-application-lifetime': usual,
    });
    expect([leaf.maximumLifetimeSeconds, leaf.defaultLifetimeSeconds]).toEqual(expected);
  });
});

test('application limits are read for the cluster, queues and users', () => {
  const config = configOf(HALVES, {
    'global-queue-max-application': 7,
    'root.b.maximum-applications': 0,
    'user.max-parallel-apps': 2,
    'user.jo.smith.max-parallel-apps': 3,
  });
  expect(config.root.children.map((child) => child.maximumApplications)).toEqual([7, 0]);
  expect(config.maxParallelApplications).toEqual({ usual: 2, byUser: new Map([['jo.smith', 3]]) });
});

test.each(['yarn.resourcemanager.node-labels', 'yarn.node-labels'])("%s gives the AppMasters' label", (prefix) => {
  expect(configOf({ [`${prefix}.am.default-node-label-expression`]: 'CORE' }).masterLabelExpression).toBe('CORE');
});

test.each([
  ['NO_QUEUES', { 'root.a.capacity': 100 }],
  ['BAD_QUEUE_NAME', { 'root.queues': 'root.a' }],
  ['QUEUE_LISTED_TWICE', { ...HALVES, 'root.queues': 'a,b,a' }],
  ['BAD_VALUE', { ...HALVES, 'root.a.capacity': '50%' }],
  ['BAD_VALUE', { ...HALVES, 'queue-mappings': 'x:jo:a' }],
  ['BAD_VALUE', { ...HALVES, 'root.a.ordering-policy': 'lifo' }],
  ['CAPACITY_SUM', { ...HALVES, 'root.@X.capacity': 100 }],
  ['CAPACITY_SUM', { ...HALVES, 'root.a.queues': 'a1' }],
  ['CAPACITY_UNDER_NOTHING', { ...NESTED, 'root.a.capacity': 0, 'root.b.capacity': 100 }],
  ['MIXED_CAPACITY_FORMS', { ...HALVES, 'root.b.capacity': '1w' }],
  ['MIXED_CAPACITY_FORMS', { ...AMOUNTS, ...children('root.a', { a1: 100 }) }],
  ['CHILDREN_EXCEED_PARENT', { ...AMOUNTS, ...children('root.a', { a1: '[memory=8192]' }) }],
  ['AMOUNT_EXCEEDS', { ...AMOUNTS, 'root.a.maximum-capacity': '[memory=1024]' }],
  ['AMOUNT_EXCEEDS', { 'yarn.scheduler.maximum-allocation-mb': 512 }],
  ['AMOUNT_EXCEEDS', { ...HALVES, 'yarn.scheduler.maximum-allocation-mb': 2048, 'root.a.maximum-allocation-mb': 4096 }],
  ['AMOUNT_EXCEEDS', { ...HALVES, 'root.maximum-application-lifetime': 5, 'root.a.default-application-lifetime': 6 }],
  [
    'LABELS_BEYOND_PARENT',
    { ...NESTED, 'root.a.accessible-node-labels': 'X', 'root.a.a1.accessible-node-labels': '*' },
  ],
  [
    'DEFAULT_LABEL_NOT_ACCESSIBLE',
    { ...HALVES, 'root.a.accessible-node-labels': 'X', 'root.a.default-node-label-expression': 'X||Y' },
  ],
  ['EXPRESSION_NEVER_MATCHES', { ...HALVES, 'root.a.default-node-label-expression': 'X && Y' }],
  ['RUNNING_UNDER_STOPPED', { ...HALVES, 'root.state': 'STOPPED', 'root.a.state': 'RUNNING' }],
  ['USER_WEIGHT_TOO_HIGH', { ...HALVES, 'root.a.user-settings.jo.weight': 1.5 }],
])('%s is the one error in %j', (code, values) => {
  const reading = read(values);
  expect([reading.config, codes(reading, 'error')]).toEqual([undefined, [code]]);
});

test.each([
  ['ORDERING_FOR_OTHER_KIND', { 'root.ordering-policy': 'fair' }],
  ['ORDERING_FOR_OTHER_KIND', { 'root.a.ordering-policy': 'priority-utilization' }],
  ['LABEL_WITHOUT_QUEUE', { 'root.@default.capacity': -1, 'root.@default.maximum-capacity': -1 }],
  ['LABEL_WITHOUT_QUEUE', { 'root.gone.@X.capacity': 100 }],
  ['MINUS_ONE_CAPACITY', { 'root.a.@X.capacity': 50, 'root.b.@X.capacity': 50, 'root.a.@X.maximum-capacity': -1 }],
  ['MIXED_CAPACITY_FORMS', { ...AMOUNTS, ...children('root.a', { a1: '[memory=0,vcores=0]' }) }],
  [
    'MIXED_CAPACITY_FORMS',
    {
      ...AMOUNTS,
      'root.a.@X.capacity': '[memory=1024]',
      'root.b.@X.maximum-capacity': '[memory=1024]',
      'root.b.accessible-node-labels': ' ',
    },
  ],
  [
    'DEFAULT_LABEL_IS_EXPRESSION',
    {
      'root.a.accessible-node-labels': 'X',
      'root.a.@X.capacity': 100,
      'root.b.accessible-node-labels': ' ',
      'root.a.default-node-label-expression': '!X',
    },
  ],
  ['INEXACT_VALUE', { 'root.a.state': 'RUNNING ' }],
  ['INEXACT_VALUE', { 'root.a.ordering-policy': 'FAIR' }],
])("%s is a warning, and under Hadoop's rules an error, in %j", (code, values) => {
  const [ours, theirs] = [HEDDLE_POLICY, HADOOP_POLICY].map((policy) => read({ ...HALVES, ...values }, policy));
  expect(ours).toMatchObject({ config: {}, problems: [{ severity: 'warning', code, hadoopRefuses: true }] });
  expect([theirs.config, codes(theirs, 'error')]).toEqual([undefined, [code]]);
});

test.each([
  ['LABELS_WITHOUT_GUARANTEE', { 'root.a.@X.capacity': 100 }],
  ['CAPACITY_ABOVE_MAXIMUM', { 'root.a.maximum-capacity': 40 }],
  ['AUTO_CREATION_IGNORED', { 'root.auto-queue-creation-v2.enabled': true }],
  ['PRIORITY_ACL_IGNORED', { 'root.a.acl_application_max_priority': '[user=jo max_priority=2]' }],
  ['IGNORED_ON_PARENT', { 'root.user-limit-factor': 2 }],
  ['IGNORED_ON_ROOT', { 'root.capacity': 90 }],
  ['MASTER_FRACTION_ABOVE_ONE', { 'maximum-am-resource-percent': 50 }],
  ['MAPPING_TARGET_MISSING', { 'queue-mappings': 'u:jo:c' }],
])('%s is only a warning in either mode', (code, values) => {
  expect(read({ ...HALVES, ...values }, HADOOP_POLICY)).toMatchObject({
    config: {},
    problems: [{ severity: 'warning', code }],
  });
});

test('every error is reported at once', () => {
  const values = { ...NESTED, 'root.b.capacity': 40, 'root.a.a1.capacity': 'half', 'root.b.state': 'PAUSED' };
  expect(() => configOf(values)).toThrow(/3 errors:\n.*a1.capacity.*\n.*b.state.*\n.*sum to 90/);
});

test('any value of any key gives either a tree with sane shares or an error', () => {
  const keys = [...read({ ...NESTED, 'root.a.@X.capacity': 100 }).keysRead];
  const values = [
    '',
    ' ',
    '-1',
    '0',
    '50',
    '1e9',
    '0w',
    '2w',
    '[memory=0]',
    '[gpu=1]',
    '*',
    'X',
    'constructor',
    'a,b',
    '${a}',
  ];
  const changes = fc.dictionary(fc.constantFrom(...keys), fc.oneof(fc.constantFrom(...values), fc.string()), {
    maxKeys: 2,
  });
  const isSane = fc.property(changes, fc.boolean(), (changed, isLegacy) => {
    const reading = read({ ...NESTED, 'legacy-queue-mode.enabled': isLegacy, ...changed });
    expect(codes(reading, 'error').length > 0).toBe(reading.config === undefined);
    const partitions = reading.config ? allQueues(reading.config).flatMap((each) => [...each.partitions.values()]) : [];
    const fractions = partitions.flatMap((each) => [each.absoluteCapacity, each.absoluteMaximumCapacity]);
    expect(fractions.filter((fraction) => !(fraction >= 0 && fraction <= 1))).toEqual([]);
  });
  fc.assert(isSane, { seed: 2, numRuns: 500 });
});
