import { spawnSync } from 'node:child_process';
import { join, resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { examine } from '../../cli/check/examine.ts';
import { folderWith, schedulerValues, xmlOf } from '../lib/config/files.ts';
import { children, HALVES } from '../lib/queues/trees.ts';

const ROOT = resolve(import.meta.dirname, '../..');
const PREFIX = 'yarn.scheduler.capacity.';

const queuesWith = (...parts) =>
  folderWith({ 'capacity-scheduler.xml': xmlOf(schedulerValues(Object.assign({}, ...parts))) });

function check(...args) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [join(ROOT, 'dist/heddle.js'), 'check', ...args], {
    encoding: 'utf8',
  });
  return { status, stdout, stderr, json: () => JSON.parse(stdout) };
}

describe('the command', () => {
  test("prints the example's shares, its mode and Hadoop's verdict", () => {
    const { status, stdout } = check(join(ROOT, 'examples/labels'));
    expect(stdout).toMatch(/root\.A +40% \/ 100% +100% \/ 100% +50% \/ 100% +defaults to X/);
    expect(stdout).toMatch(/root\.B +30% \/ 100% +- +50% \/ 100%/);
    expect(stdout).toMatch(/is valid in heddle mode.*\nHadoop 3.4 would accept it/);
    expect(status).toBe(0);
  });

  test('names the keys in which Hadoop would misread a storage tag or an expression', () => {
    const directories = 'yarn.nodemanager.local-dirs';
    const label = 'yarn.resourcemanager.node-labels.am.default-node-label-expression';
    const misread = (values) => check(folderWith({ 'yarn-site.xml': xmlOf(values) }), '--json').json().hadoopMisreads;
    expect(misread({ [directories]: '/a, [SSD]/b', [label]: '!X' })).toEqual([directories, label]);
    expect(misread({ [directories]: '/a,/b[1]', [label]: 'X' })).toEqual([]);
  });

  test('gives shares in percent, and loads an old form only by default', () => {
    const folder = queuesWith(HALVES, {
      'root.a.@X.capacity': 100,
      'root.a.maximum-capacity': 57,
      'root.ordering-policy': 'fair',
    });
    const report = check(folder, '--json').json();
    expect(report).toMatchObject({ valid: true, mode: 'heddle', hadoopRefuses: true });
    expect(report.queues).toMatchObject([
      { path: 'root', leaf: false },
      { path: 'root.a', leaf: true, partitions: { '': { absoluteCapacity: 50, absoluteMaximumCapacity: 57 } } },
      { path: 'root.b', leaf: true, partitions: { X: { absoluteCapacity: 0, absoluteMaximumCapacity: 0 } } },
    ]);
    const strict = check(folder, '-json', '-D', 'heddle.compat=hadoop');
    expect([strict.status, strict.json()]).toMatchObject([1, { valid: false, mode: 'hadoop' }]);
  });

  test('lists every problem of every file, with its line', () => {
    const folder = folderWith({
      'core-site.xml': '<configuration>\n<property>',
      'yarn-site.xml': xmlOf({
        'yarn.nodemanager.resource.memory-mb': '8G',
        'yarn.nodemanager.local-dirs': '[NVME]/a',
      }),
      'capacity-scheduler.xml': xmlOf(schedulerValues({ ...HALVES, 'root.b.capacity': 60 })),
    });
    const { status, json } = check(folder, '--json');
    const at = (name, line, key) => ({ severity: 'error', file: join(folder, name), line, key });
    expect(json().problems).toMatchObject([
      at('capacity-scheduler.xml', 3, `${PREFIX}root.a.capacity`),
      at('core-site.xml', 2, ''),
      at('yarn-site.xml', 2, 'yarn.nodemanager.resource.memory-mb'),
      at('yarn-site.xml', 3, 'yarn.nodemanager.local-dirs'),
    ]);
    expect(status).toBe(1);
  });

  test('says what changes between two folders', () => {
    const folders = [queuesWith(HALVES), queuesWith(children('root', { a: 70, c: 30 }))];
    const { stdout, status } = check(...folders);
    expect(stdout).toContain(`${PREFIX}root.a.capacity: "50" -> "70"`);
    expect(stdout).toMatch(/root\.a +\(no label\) +50% \/ 100% +70% \/ 100%/);
    expect(stdout).toMatch(/once no application is left in root.b.\nHadoop 3.4 would refuse the refresh/);
    expect(status).toBe(0);
    expect(check(...folders, '--json').json().changes).toMatchObject({
      addedQueues: ['root.c'],
      removedQueues: ['root.b'],
    });
  });

  test('refuses a folder that is not there', () => {
    const { status, stderr } = check(join(folderWith({}), 'gone'));
    expect([status === 0, stderr]).toEqual([false, expect.stringContaining('There is no folder or file')]);
  });
});

describe('cluster.yaml', () => {
  const examined = (yaml) =>
    examine(
      folderWith({ 'cluster.yaml': yaml, 'yarn-site.xml': xmlOf(schedulerValues(children('root', { a: 100 }))) }),
    );

  test('has its faults listed with their lines', () => {
    expect(examined('nodes:\n  - { name: n1, memmory: 1 }\n  - { name: n2, vcores: many }\n').problems).toMatchObject([
      { severity: 'error', line: 2, hadoopRefuses: false },
      { severity: 'error', line: 3, hadoopRefuses: false },
    ]);
  });

  test('shows up a label of its own on which no queue has a share', () => {
    expect(examined('nodes:\n  - { name: n1, label: gpu }\n')).toMatchObject({
      partitions: ['', 'gpu'],
      problems: [{ code: 'LABELS_WITHOUT_GUARANTEE', key: `${PREFIX}root.a.accessible-node-labels.gpu.capacity` }],
    });
  });
});

describe('keys that nothing reads', () => {
  const LABELLED = {
    ...HALVES,
    'root.a.accessible-node-labels': 'X',
    'root.a.@X.capacity': 100,
    'root.b.accessible-node-labels': ' ',
  };
  const messagesFor = (values) => examine(queuesWith(LABELLED, values)).problems.map(({ message }) => message);

  test.each([
    ['root.a.maximum-capasity', 'root.a.maximum-capacity'],
    ['root.a.User_Limit_Factor', 'root.a.user-limit-factor'],
    ['root.a.@X.max-capacity', 'root.a.@X.maximum-capacity'],
    ['root.a.X.maximum-capacity', 'root.a.@X.maximum-capacity'],
    ['a.user-limit-factor', 'root.a.user-limit-factor'],
    ['scheduler.maximum-applications', 'maximum-applications'],
    ['yarn.schedular.capacity.root.a.state', 'root.a.state'],
    ['yarn.nodemanager.resource.memory', 'yarn.nodemanager.resource.memory-mb'],
    ['mapreduce.job.queuenane', 'mapreduce.job.queuename'],
    ['heddle.compatt', 'heddle.compat'],
    [
      'yarn.nodemanager.disk-health-checker.max-disk-utilization-percentage',
      'yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage',
    ],
  ])('%s is taken for %s', (written, meant) => {
    const [intended] = Object.keys(schedulerValues({ [meant]: '' }));
    expect(messagesFor({ [written]: 1 })).toEqual([expect.stringContaining(`Did you mean ${intended}?`)]);
  });

  test('the keys of a queue that is not listed draw one warning', () => {
    expect(messagesFor({ 'root.c.capacity': 10, 'root.c.state': 'RUNNING', 'root.A.priority': 1 })).toEqual([
      `There is no queue root.c, but 2 keys would configure it. List it in ${PREFIX}root.queues, or remove its keys.`,
      'There is no queue root.A, but 1 key would configure it. Did you mean root.a?',
    ]);
  });

  test("Hadoop's other keys are listed apart, and a key that serves as a variable is no mistake", () => {
    const values = { 'yarn.timeline-service.enabled': true, host: 'h', 'yarn.resourcemanager.hostname': '${host}' };
    expect(examine(folderWith({ 'yarn-site.xml': xmlOf(values) }))).toMatchObject({
      problems: [],
      ignoredKeys: [{ key: 'yarn.timeline-service.enabled', line: 2 }],
    });
  });

  test('a file with nearly the right name is pointed out', () => {
    const { problems } = examine(folderWith({ 'Capacity_Scheduler.xml': xmlOf({}) }));
    expect(problems.map(({ code }) => code)).toEqual(['NO_CONFIGURATION_FILES', 'MISNAMED_FILE']);
  });
});

test('a ResourceManager with no host is an error, for Hadoop too', () => {
  const values = {
    'yarn.resourcemanager.ha.enabled': true,
    'yarn.resourcemanager.ha.rm-ids': 'rm1,rm2',
    'yarn.resourcemanager.hostname.rm1': 'one',
  };
  const { stdout, stderr } = check(folderWith({ 'yarn-site.xml': xmlOf(values) }));
  expect(stdout + stderr).toMatch(/"rm2" has no host/);
  expect(stdout + stderr).toMatch(/Hadoop 3.4 would refuse it/);
});

test("Hadoop's RPC without trust in names is pointed out", () => {
  const problemsWith = (more) =>
    examine(folderWith({ 'yarn-site.xml': xmlOf({ 'heddle.hadoop.enabled': true, ...more }) })).problems;
  expect(problemsWith({})).toMatchObject([{ code: 'HADOOP_NEEDS_TRUST', severity: 'warning', line: 2 }]);
  expect(problemsWith({ 'heddle.security.trust-user-name': true })).toEqual([]);
});
