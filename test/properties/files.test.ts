// Parsers of files: configuration, queues, cluster.yaml, host lists and workloads.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { readClusterYaml } from '../../cli/local/cluster-yaml.ts';
import { readWorkload } from '../../cli/simulate/read-workload.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { loadConfiguration } from '../../lib/config/load.ts';
import { schedulerConfigOf } from '../../lib/queues/scheduler-config.ts';
import { readHostLists } from '../../services/resourcemanager/host-files.ts';
import { expectPrompt, expectTotal, textsLike } from './inputs.ts';

const folder = mkdtempSync(join(tmpdir(), 'heddle-properties-'));
afterAll(() => rmSync(folder, { recursive: true }));

const fromFile = (read) => (text) => {
  const path = join(folder, 'input');
  writeFileSync(path, text);
  return read(path);
};

const XML = `<?xml version="1.0"?>
<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
  <property><name>a</name><value>\${b}&amp;<![CDATA[<]]></value><final>true</final></property>
  <xi:include href="absent.xml"><xi:fallback><property name="b" value="1"/></xi:fallback></xi:include>
</configuration>`;

function readXml(path) {
  const configuration = loadConfiguration({ folder: path, environment: {} });
  return configuration.names().map((name) => configuration.text(name));
}

const QUEUES = `root.queues a,b
root.a.capacity 60
root.a.accessible-node-labels X
root.a.accessible-node-labels.X.capacity 100
root.a.default-node-label-expression X
root.a.user-settings.ann.weight 0.5
root.accessible-node-labels.X.capacity 100
root.b.capacity 40
root.b.queues c
root.b.c.capacity 100
root.b.c.maximum-allocation memory-mb=2048,vcores=2
queue-mappings u:ann:a,g:staff:b.c,u:%user:%primary_group`;

/** Each line is a key and its value, so that mutations fall on those and not on XML. */
function readQueues(text) {
  const pairs = text.split('\n').map((line) => line.split(' '));
  const settings = pairs.map(([name, ...value]) => [`yarn.scheduler.capacity.${name}`, value.join(' ')]);
  return Boolean(schedulerConfigOf(Configuration.of(Object.fromEntries(settings))));
}

const CLUSTER = `labels: { X: exclusive, Y: shared }
nodes:
  - &first { name: n, count: 2, label: X, rack: /r1, memory: 8 GB, disks: [SSD, DISK] }
  - <<: *first
    name: g
    resources: { gpu: 2 }
    attributes: { os: debian }
`;

const SLS = `{ "num.nodes": 2, "num.racks": 1 } // the cluster
{ "am.type": "mapreduce", "job.start.ms": 0, "job.queue.name": "a", "job.user": "ann", "job.count": 2,
  "job.tasks": [{ "count": 2, "container.host": "/r1/n1", "container.start.ms": 5, "container.end.ms": 900,
    "container.memory-mb": 1024, "container.priority": 20, "container.type": "map" }] }`;

const APPS = `{"apps":{"app":[{"id":"application_1_0001","user":"ann","queue":"a","priority":0,"startedTime":1000,
"launchTime":2000,"elapsedTime":60000,"memorySeconds":400000,"vcoreSeconds":200,"appNodeLabelExpression":"X"}]}}`;

const DAY = readFileSync('examples/rehearsal/day.yaml', 'utf8').replace(/ *#.*/g, '');

const readHosts = (path) => readHostLists(Configuration.of({ 'yarn.resourcemanager.nodes.exclude-path': path }));
const readJobs = (path) => readWorkload(path, 1).jobs.slice(0, 5);

test.each([
  ['an XML file', fromFile(readXml), XML, 200],
  ['a queue file', readQueues, QUEUES, 400],
  ['cluster.yaml', fromFile((path) => readClusterYaml(path, [])), CLUSTER, 200],
  ['a host list', fromFile(readHosts), 'n1, n2:8041 # old\nn3\n', 50],
  [
    'a host list in XML',
    fromFile(readHosts),
    '<hosts><host><name>n1,n2</name><timeout>5</timeout></host></hosts>',
    100,
  ],
  ['a YAML workload', fromFile(readJobs), DAY, 100],
  ['an SLS trace', fromFile(readJobs), SLS, 200],
  ['a reply of /apps', fromFile(readJobs), APPS, 200],
])('%s is read or refused, promptly', (_, read, example, runs) => {
  expect(read(example)).toBeTruthy();
  expectTotal(read, textsLike([example]), runs);
  expectPrompt(read, example, ['1', ' ', '\\"'], 6);
});

test('a file of old Mac line ends is read promptly', () => {
  expectPrompt(fromFile(readHosts), 'n1', ['\r']);
});
