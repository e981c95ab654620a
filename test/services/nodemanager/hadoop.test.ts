import { mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { issueToken } from '../../../lib/auth/tokens.ts';
import { launchSpecOf } from '../../../lib/hadoop/launch-context.ts';
import * as yarn from '../../../lib/hadoop/messages.ts';
import { toHadoopContainerId } from '../../../lib/hadoop/records.ts';
import { readTokenFile, writeTokenFile } from '../../../lib/hadoop/token-file.ts';
import { containerToken } from '../../../lib/hadoop/tokens.ts';
import { connectIpc } from '../../lib/hadoop/ipc-client.ts';
import { application, KEY, masterOf, startOf } from './grants.ts';
import { zipOf } from './localization/archives.ts';
import { runningRig } from './rig.ts';

const ON = { 'heddle.hadoop.enabled': 'true', 'heddle.hadoop.nodemanager.address': '127.0.0.1:0' };

const pairs = (record) => Object.entries(record).map(([key, value]) => ({ key, value }));
const contextOf = ({ command = 'true', environment = {}, resources = {}, tokens }) =>
  yarn.ContainerLaunchContext.create({
    command: [command].flat(),
    environment: pairs(environment),
    localResources: pairs(resources),
    tokens,
  });

function requestOf(context, fields) {
  const { grant } = startOf('', fields);
  const request = { containerLaunchContext: contextOf(context), containerToken: containerToken(grant, 'n1:1') };
  return { id: grant.containerId, hadoopId: toHadoopContainerId(grant.containerId), request };
}

async function connect(rig, applicationId = application()) {
  const token = issueToken(KEY, masterOf(applicationId));
  const client = await connectIpc(rig.description.hadoopAddress, { token });
  onTestFinished(() => client.close());
  const node = client.stub(yarn.ContainerProtocolDefinition);
  const start = (...starts) => node.startContainers({ startContainerRequest: starts.map(({ request }) => request) });
  const run = async (context) => {
    const container = requestOf(context);
    expect((await start(container)).failedRequests).toEqual([]);
    return rig.ending(container);
  };
  return { node, start, run };
}

function resourceOf(rig, name, content, fields) {
  const file = join(rig.home, name);
  if (content) writeFileSync(file, content);
  const { size, mtimeMs } = statSync(file, { bigint: true });
  const resource = { scheme: 'file', port: -1, file };
  return { resource, size: Number(size), timestamp: Number(mtimeMs), type: 'FILE', ...fields };
}

/** A Java installation whose `java` prints its arguments. */
function javaHome(rig, version) {
  const home = join(rig.home, `jdk ${version}`);
  mkdirSync(join(home, 'bin'), { recursive: true });
  writeFileSync(join(home, 'bin/java'), '#!/bin/sh\nprintf "%s\\n" "$@"\n', { mode: 0o755 });
  writeFileSync(join(home, 'release'), `JAVA_VERSION="${version}"\n`);
  return home;
}

test('a container is started once, watched and stopped, by its own application alone', async () => {
  const rig = await runningRig(ON);
  const { node, start } = await connect(rig);
  const [good, forged] = [requestOf({ command: 'echo \\$\\$; exec sleep 30' }), requestOf({})];
  const remote = requestOf({ resources: { a: { resource: { scheme: 'hdfs', host: 'nn', port: 8020, file: '/a' } } } });
  forged.request.containerToken.password = Buffer.from('guess');
  expect(await start(forged, good, remote)).toMatchObject({
    succeededRequests: [good.hadoopId],
    failedRequests: [
      { containerId: forged.hadoopId, exception: { className: expect.stringMatching(/^org\.apache\.hadoop\./) } },
      { containerId: remote.hadoopId, exception: { message: expect.stringContaining('"hdfs://nn:8020/a"') } },
    ],
  });
  const running = await rig.status(good.id, 'RUNNING');
  const [pid] = await rig.pids(running);
  expect((await start(good)).succeededRequests).toEqual([good.hadoopId]);

  const ids = { containerId: [good.hadoopId] };
  const stranger = (await connect(rig, application(2))).node;
  expect(await stranger.stopContainers(ids)).toMatchObject({ succeededRequests: [], failedRequests: [{}] });
  expect(await stranger.getContainerStatuses(ids)).toMatchObject({ status: [], failedRequests: [{}] });
  expect(await node.getContainerStatuses({ containerId: [good.hadoopId, forged.hadoopId] })).toMatchObject({
    status: [{ containerId: good.hadoopId, state: 'C_RUNNING', exitStatus: -1000, capability: { memory: 128 } }],
    failedRequests: [{ containerId: forged.hadoopId }],
  });

  expect((await node.stopContainers(ids)).succeededRequests).toEqual([good.hadoopId]);
  expect(await rig.ending(good)).toMatchObject({ exitStatus: -105, stdout: `${pid}\n` });
  rig.order('forget', good.id);
  await expect
    .poll(async () => (await node.getContainerStatuses(ids)).status)
    .toMatchObject([{ state: 'C_COMPLETE', exitStatus: -105, diagnostics: '' }]);
});

test('a start that fails as a whole has started nothing', async () => {
  const { node, start } = await connect(await runningRig(ON));
  const good = requestOf({});
  await expect(start(good, { request: {} })).rejects.toMatchObject({
    message: expect.stringContaining('token is missing'),
  });
  expect(await node.getContainerStatuses({ containerId: [good.hadoopId] })).toMatchObject({ status: [] });
});

test('a node listens only when asked to, and keeps its port across a restart', async () => {
  const rig = await runningRig();
  expect(rig.description.hadoopAddress).toBeUndefined();
  Object.assign(rig.settings, ON);
  const restart = async () => {
    await rig.node.stop();
    await rig.startNode();
    return rig.description.hadoopAddress;
  };
  const address = await restart();
  expect(address).toMatch(/^127\.0\.0\.1:[1-9]/);
  expect(await restart()).toBe(address);
});

test("a command as Spark escapes it arrives intact, with the Java that is on the node's PATH", async () => {
  onTestFinished(() => vi.unstubAllEnvs());
  const rig = await runningRig(ON);
  const home = javaHome(rig, '17.0.9');
  mkdirSync(join(rig.home, 'programs'));
  symlinkSync(join(home, 'bin/java'), join(rig.home, 'programs/java'));
  vi.stubEnv('JAVA_HOME', undefined).stubEnv('PATH', `${rig.home}/programs:${process.env.PATH}`);
  await rig.node.stop();
  await rig.startNode();
  const { run } = await connect(rig);
  const { stdout, workDirectory, logDirectory } = await run({
    command: [
      '{{JAVA_HOME}}/bin/java',
      '<ADD_OPENS> -Djava.io.tmpdir={{PWD}}/tmp',
      String.raw`'a \$HOME \"q\"' 'it'\''s' '-Dlogs=<LOG_DIR>' \"{{PWD}}\" '$CONTAINER_ID' a<CPS>b {{OPTIONS}}`,
      '1>',
      '<LOG_DIR>/stdout',
    ],
    environment: { OPTIONS: "-x '-y z'" },
  });
  expect(stdout.trimEnd().split('\n')).toEqual([
    '--add-opens=java.base/java.lang=ALL-UNNAMED',
    `-Djava.io.tmpdir=${workDirectory}/tmp`,
    'a $HOME "q"',
    "it's",
    `-Dlogs=${logDirectory}`,
    workDirectory,
    expect.stringMatching(/^container_/),
    'a:b',
    '-x',
    '-y z',
  ]);
  const environment = { JAVA_HOME: javaHome(rig, '1.8.0_392').replace(/["$]/g, '\\$&') };
  expect((await run({ command: 'echo a <ADD_OPENS>', environment })).stdout).toBe('a\n');
});

test("values are read by bash in the order that they need, under the node's variables", async () => {
  const rig = await runningRig(ON);
  const { run } = await connect(rig);
  const { stdout, id, workDirectory, logDirectory } = await run({
    command: 'env',
    environment: {
      CLASSPATH: '{{PWD}}<CPS>{{LIBS}}/*',
      LIBS: '$ROOT/lib',
      ROOT: '$(echo /opt)',
      PATH: '$PATH:/more',
      JSON: String.raw`{\"a\":{\"b\":\"\$1\"}}`,
      LOGS: '<LOG_DIR>',
      CONTAINER_ID: 'mine',
    },
  });
  const [host, port] = rig.description.httpAddress.split(':');
  expect(Object.fromEntries(stdout.split('\n').map((line) => line.split(/=(.*)/)))).toMatchObject({
    CLASSPATH: `${workDirectory}:/opt/lib/*`,
    PATH: `${process.env.PATH}:/more`,
    JSON: '{"a":{"b":"$1"}}',
    LOGS: logDirectory,
    CONTAINER_ID: id,
    HADOOP_TOKEN_FILE_LOCATION: `${workDirectory}/container_tokens`,
    NM_HOST: host,
    NM_HTTP_PORT: port,
    NM_PORT: rig.description.hadoopAddress.split(':')[1],
    SPARK_LOCAL_IP: '127.0.0.1',
    USER: 'ada',
  });
  const unbalanced = await run({ command: 'echo ran', environment: { SIZE: '5"' } });
  expect(unbalanced).toMatchObject({ exitStatus: 2, stdout: '', diagnostics: expect.stringContaining('matching') });
});

test("the token file is private, and only an AppMaster's gains the attempt's token", async () => {
  const rig = await runningRig({ ...ON, 'yarn.nodemanager.delete.debug-delay-sec': '600' });
  const { run } = await connect(rig);
  const secrets = new Map([['all bytes', Buffer.from(Array.from({ length: 256 }, (_, byte) => byte))]]);
  const tokens = writeTokenFile({ tokens: new Map(), secrets });
  const fileOf = ({ workDirectory }) => join(workDirectory, 'container_tokens');
  const task = await run({ tokens });
  expect(readFileSync(fileOf(task))).toEqual(tokens);
  expect(statSync(fileOf(task)).mode & 0o777).toBe(0o600);
  expect(readFileSync(fileOf(await run({}))).toString('hex')).toBe('48445453000000');

  const spec = { ...launchSpecOf(contextOf({ tokens })), literalEnvironment: { HEDDLE_TOKEN: 'who.proof' } };
  const master = readTokenFile(readFileSync(fileOf(await rig.run(spec, { isAppMaster: true }))));
  expect(master.secrets).toEqual(secrets);
  expect([...master.tokens.values()]).toEqual([
    { identifier: Buffer.from('who'), password: Buffer.from('proof'), kind: 'YARN_AM_RM_TOKEN', service: '' },
  ]);
});

test('resources are linked by key, unpacked by their source names, and checked against their sizes and times', async () => {
  const rig = await runningRig(ON);
  const { run } = await connect(rig);
  const archive = await zipOf([
    { name: 'lib/a.jar', content: 'a' },
    { name: 'x/lib/b.class', content: 'b' },
  ]);
  const resources = {
    './conf/job.xml': resourceOf(rig, 'a b%20.xml', 'xml'),
    __spark_libs__: resourceOf(rig, 'libs.zip', archive, { type: 'ARCHIVE' }),
    'pyspark.zip': resourceOf(rig, 'py.zip', archive),
    'plain.zip': resourceOf(rig, 'plain', 'text', { type: 'ARCHIVE' }),
    'job.jar': resourceOf(rig, 'job.jar', archive, { type: 'PATTERN', pattern: '(?:classes/|lib/).*' }),
    whole: resourceOf(rig, 'job.jar', undefined, { type: 'ARCHIVE' }),
  };
  const { stdout } = await run({ command: 'find -L * -type f | LC_ALL=C sort', resources });
  expect(stdout.trimEnd().split('\n')).toEqual([
    '__spark_libs__/lib/a.jar',
    '__spark_libs__/x/lib/b.class',
    'conf/job.xml',
    'container_tokens',
    'job.jar/job.jar',
    'job.jar/lib/a.jar',
    'plain.zip',
    'pyspark.zip',
    'whole/lib/a.jar',
    'whole/x/lib/b.class',
  ]);
  const where = { command: 'readlink __spark_libs__', resources };
  expect((await run(where)).stdout).toBe((await run(where)).stdout);

  const file = resources['pyspark.zip'];
  for (const change of [{ timestamp: file.timestamp + 1 }, { size: 1 }]) {
    const { exitStatus, diagnostics } = await run({ resources: { a: { ...file, ...change } } });
    expect([exitStatus, diagnostics]).toEqual([-1, expect.stringContaining('no longer has the size and time')]);
  }
  const long = await zipOf([{ name: 'a'.repeat(60), content: '' }]);
  const slow = resourceOf(rig, 'slow.jar', long, { type: 'PATTERN', pattern: '(a+)+b' });
  expect((await run({ resources: { slow } })).diagnostics).toContain('takes too long to match');
});

test.each([
  [{ resources: { '../a': { resource: { file: '/a' } } } }, 'relative path'],
  [{ resources: { '/a': { resource: { file: '/a' } } } }, 'relative path'],
  [{ resources: { container_tokens: { resource: { file: '/a' } } } }, 'token file'],
  [{ resources: { a: { resource: { scheme: 's3a', host: 'bucket', file: '/a' } } } }, '"s3a://bucket/a"'],
  [{ resources: { a: { resource: { file: '/a.jar' }, type: 'PATTERN', pattern: 'a)(' } } }, 'no regular expression'],
  [{ tokens: Buffer.from('secret') }, 'not a Hadoop token file'],
])('the context %j is refused', (context, message) => {
  expect(() => launchSpecOf(contextOf(context))).toThrow(message);
});

test('LOCAL_STORAGE_TYPE=SSD leaves only SSDs in LOCAL_DIRS, where the node has one', async () => {
  const rig = await runningRig(ON);
  const context = { command: 'printenv LOCAL_DIRS_STORAGE_TYPES', environment: { LOCAL_STORAGE_TYPE: 'SSD' } };
  expect((await (await connect(rig)).run(context)).stdout).toBe('DISK\n');
  await rig.node.stop();
  rig.settings['yarn.nodemanager.local-dirs'] = `${rig.home}/a,[SSD]${rig.home}/b,[SSD]${rig.home}/c`;
  await rig.startNode();
  expect((await (await connect(rig)).run(context)).stdout).toBe('SSD,SSD\n');
});
