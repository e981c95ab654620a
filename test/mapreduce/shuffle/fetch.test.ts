// A real NodeManager serves real files. The rig stands in for the ResourceManager.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import {
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { issueToken } from '../../../lib/auth/tokens.ts';
import { Configuration } from '../../../lib/config/configuration.ts';
import { formatTaskAttemptId } from '../../../lib/ids.ts';
import { mapIndexFile, mapOutputFile } from '../../../lib/mapreduce/layout.ts';
import { MapOutputIndex, OutputsDefinition, ShuffleDefinition } from '../../../lib/protocol/messages.ts';
import { RpcChannel } from '../../../lib/rpc/client.ts';
import { fetchPartition } from '../../../mapreduce/shuffle/fetch.ts';
import { applicationPath } from '../../../services/nodemanager/core/directories.ts';
import { application, KEY, masterOf, SECRET } from '../../services/nodemanager/grants.ts';
import { createRig } from '../../services/nodemanager/rig.ts';

const APP = application();
const taskOf = (subject) => ({ role: 'task', user: 'ada', groups: [], subject });
const id = (task, attempt = 0) => formatTaskAttemptId({ applicationId: APP, task, attempt });
const refusal = (code) => ({ reason: expect.objectContaining({ code }) });

async function startRig() {
  const rig = await createRig({
    'yarn.nodemanager.recovery.supervised': 'true',
    'yarn.nodemanager.local-dirs': '${heddle.home}/a,[SSD]${heddle.home}/b',
    'heddle.faults.enabled': 'true',
  });
  await rig.startNode();
  return rig;
}

/** Returns the path of file.out. */
function writeOutput(rig, attemptId, parts, disk = 'a') {
  const directory = join(rig.home, disk, applicationPath('ada', APP));
  const path = join(directory, mapOutputFile(attemptId));
  const buffers = parts.map((part) => Buffer.from(part));
  const partitions = buffers.map((data, index) => ({
    offset: Buffer.concat(buffers.slice(0, index)).length,
    bytes: data.length,
    crc32: crc32(data),
  }));
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, Buffer.concat(buffers));
  writeFileSync(join(directory, mapIndexFile(attemptId)), MapOutputIndex.encode({ partitions }).finish());
  return path;
}

function ask(rig, attemptIds, { principal = taskOf(APP), partition = 0 } = {}) {
  const channel = new RpcChannel('NodeManager', rig.description.address);
  onTestFinished(() => channel.close());
  return channel.stub(ShuffleDefinition, issueToken(KEY, principal)).fetchMapOutputs({ attemptIds, partition });
}

async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

/** A reducer of partition 1. `tell` is the ResourceManager's news. */
function reduce(rig, mapCount, { settings = {}, ...options } = {}) {
  const updates = [];
  rig.operations.serve(OutputsDefinition, {
    async *watchOutputs(_request, _principal, signal) {
      for (let sent = 0; ; await pause(5, undefined, { signal })) while (sent < updates.length) yield updates[sent++];
    },
  });
  const folder = join(rig.home, 'reducer');
  mkdirSync(folder, { recursive: true });
  const seen = { unfetchable: [], everUnfetchable: [], totals: undefined, log: [] };
  const segments = fetchPartition({
    resourceManager: `127.0.0.1:${rig.port}`,
    token: issueToken(SECRET, taskOf(APP)),
    configuration: Configuration.of(settings),
    mapCount,
    partition: 1,
    place: (attemptId) => join(folder, attemptId),
    progress: (totals) => Object.assign(seen, { totals }),
    unfetchable: (ids) => Object.assign(seen, { unfetchable: ids }).everUnfetchable.push(...ids),
    log: (line) => seen.log.push(line),
    ...options,
  });
  const tell = (tags, { name = 'n1', address = rig.description.address } = {}) =>
    updates.push({
      nodes: [{ name, address, token: issueToken(KEY, taskOf(APP)), state: 'RUNNING' }],
      outputs: tags.map((tag) => ({ tag, node: name })),
    });
  const contents = async () => (await segments).map(({ path }) => readFileSync(path, 'latin1'));
  return { seen, segments, contents, tell, files: () => readdirSync(folder).sort() };
}

test('a partition comes from every disk, a full one too, in the order of its maps', async () => {
  const rig = await startRig();
  const admin = rig.client({ role: 'admin', user: 'root', groups: [] });
  await admin.changeFaults({ change: { $case: 'inject', value: { kind: 'DISK_FULL', disk: 'SSD' } } });
  const parts = Array.from({ length: 45 }, (_, map) => randomBytes(map === 7 ? 1_000_000 : map));
  for (const [map, part] of parts.entries()) writeOutput(rig, id(map), ['before', part, 'after'], 'ab'[map % 2]);
  const reducer = reduce(rig, parts.length);
  reducer.tell(parts.map((_, map) => id(map)).reverse());
  expect(await reducer.contents()).toEqual(parts.slice(1).map((part) => part.toString('latin1')));
  expect(reducer.seen.totals).toEqual({ maps: 45, bytes: Buffer.concat(parts).length, failures: 0 });
});

test('altered, cut and missing outputs are reported and leave no file, and later attempts stand in', async () => {
  const rig = await startRig();
  writeFileSync(writeOutput(rig, id(0), ['', 'zero']), 'zerO');
  truncateSync(writeOutput(rig, id(1), ['', 'one']), 2);
  writeOutput(rig, id(3), ['', 'three']);
  const reducer = reduce(rig, 4);
  reducer.tell([0, 1, 2, 3].map((map) => id(map)));
  await expect.poll(() => reducer.seen.unfetchable).toEqual([id(0), id(1), id(2)]);
  expect(reducer.seen.log.join('\n')).toMatch(/size and checksum.*\n.*shorter than its index.*\nNo local directory/);
  for (const [map, text] of ['zero', 'one', 'two'].entries()) writeOutput(rig, id(map, 1), ['', text]);
  reducer.tell([0, 1, 2].map((map) => id(map, 1)));
  expect(await reducer.contents()).toEqual(['zero', 'one', 'two', 'three']);
  expect([reducer.seen.unfetchable, reducer.files()]).toEqual([[], [id(0, 1), id(1, 1), id(2, 1), id(3)]]);
});

test('a restart of the NodeManager, and a break with the ResourceManager, cost no map', async () => {
  const rig = await startRig();
  writeOutput(rig, id(0), ['', 'kept']);
  await rig.node.stop();
  const reducer = reduce(rig, 1);
  reducer.tell([id(0)]);
  await expect.poll(() => reducer.seen.totals.failures).toBeGreaterThan(2);
  rig.server.hangUp();
  await rig.startNode();
  reducer.tell([]);
  expect([await reducer.contents(), reducer.seen.everUnfetchable]).toEqual([['kept'], []]);
});

test('a node that takes the connection and says nothing is given up', async () => {
  const rig = await startRig();
  const sockets = [];
  const frozen = createServer((socket) => sockets.push(socket));
  await once(frozen.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    frozen.close();
    for (const socket of sockets) socket.destroy();
  });
  const settings = {
    'mapreduce.reduce.shuffle.read.timeout': '400',
    'mapreduce.reduce.shuffle.fetch.retry.timeout-ms': '500',
  };
  const reducer = reduce(rig, 1, { settings });
  reducer.tell([id(0)], { name: 'frozen', address: `127.0.0.1:${frozen.address().port}` });
  await expect.poll(() => reducer.seen.unfetchable).toEqual([id(0)]);
  writeOutput(rig, id(0, 1), ['', 'again']);
  reducer.tell([id(0, 1)]);
  expect(await reducer.contents()).toEqual(['again']);
});

test("the reducer's own disk, or a refused token, fails the reducer and no map", async () => {
  const rig = await startRig();
  writeOutput(rig, id(0), ['', 'data']);
  const reducer = reduce(rig, 1, { place: () => join(rig.home, 'gone', 'file') });
  reducer.tell([id(0)]);
  await expect(reducer.segments).rejects.toMatchObject({ code: 'ENOENT' });
  expect(reducer.seen.everUnfetchable).toEqual([]);
  await expect(reduce(rig, 1, { token: 'a.b' }).segments).rejects.toMatchObject(refusal('BAD_TOKEN'));
});

test("a task's token reaches its own application's map outputs, and nothing else", async () => {
  const rig = await startRig();
  writeOutput(rig, id(0), ['private']);
  const refused = (call, code) => expect(call).rejects.toMatchObject(refusal(code));
  await refused(all(ask(rig, [id(0)], { principal: taskOf(application(2)) })), 'NOT_OWN_MAP');
  await refused(all(ask(rig, [id(0)], { principal: masterOf(APP) })), 'ROLE_DENIED');
  await refused(rig.client(taskOf(APP)).startContainers({}), 'ROLE_DENIED');
  for (const bad of ['', '..', `${id(0)}/..`, `${id(0)}\n`, id(0).replace('_m_', '_r_')])
    await refused(all(ask(rig, [bad])), 'NOT_OWN_MAP');
});

test('links, pipes, bad indexes and partitions that do not exist are problems, and the rest still come', async () => {
  const rig = await startRig();
  const [file, folder, pipe, garbled] = [0, 1, 2, 3, 4].map((map) => writeOutput(rig, id(map), ['data']));
  for (const [index, path] of [file, dirname(folder)].entries()) {
    renameSync(path, join(rig.home, `moved${index}`));
    symlinkSync(join(rig.home, `moved${index}`), path);
  }
  rmSync(pipe);
  execFileSync('mkfifo', [pipe]);
  writeFileSync(`${garbled}.index`, Buffer.alloc(9, 0xff));
  const outcomes = async (...args) =>
    (await all(ask(rig, ...args))).map(({ problem, data }) => problem?.code ?? `${data}`);
  expect(await outcomes([0, 1, 2, 3, 4].map((map) => id(map)))).toEqual([
    ...Array(4).fill('MAP_OUTPUT_UNREADABLE'),
    'data',
  ]);
  for (const partition of [-1, 1]) expect(await outcomes([id(4)], { partition })).toEqual(['MAP_OUTPUT_UNREADABLE']);
});

test('slow readers hold up nobody, and the node reads little ahead of them', async () => {
  const rig = await startRig();
  const data = Buffer.alloc(32 * 2 ** 20);
  const path = writeOutput(rig, id(0), [data]);
  const slow = [0, 1, 2].map(() => ask(rig, [id(0)])[Symbol.asyncIterator]());
  await Promise.all(slow.map((reader) => reader.next()));
  expect((await all(ask(rig, [id(0)]))).at(-1).end.bytes).toBe(data.length);
  // What still comes was read before now.
  truncateSync(path, 0);
  const rest = await all(slow[0]);
  expect(rest.at(-1).problem.code).toBe('MAP_OUTPUT_UNREADABLE');
  expect(Buffer.concat(rest.map((chunk) => chunk.data)).length).toBeLessThan(data.length / 4);
});
