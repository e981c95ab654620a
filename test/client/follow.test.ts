import { EventEmitter, once } from 'node:events';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { HeddleClient } from '../../client/client.ts';
import { followJob } from '../../client/follow.ts';
import { OUTPUT_LIMITS } from '../../client/follow-output.ts';
import { ExitStatus } from '../../lib/protocol/exit-status.ts';
import {
  ApplicationReport,
  ApplicationsDefinition,
  ApplicationUpdate,
  ClusterDefinition,
  ClusterReport,
  ContainerReport,
  JobEvent,
  LogChunk,
  Submission,
} from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { Operations } from '../../lib/rpc/operations.ts';
import { RpcServer } from '../../lib/rpc/server.ts';

/** A real gRPC server whose one application does what the test says. */
class ScriptedResourceManager {
  application = ApplicationReport.create({ id: 'app', state: 'RUNNING' });
  containers = new Map();
  events = [];
  stdout = new Map();
  reads = [];
  node = 'up';
  port = 0;
  changes = new EventEmitter().setMaxListeners(0);
  getCluster = async () => {};
  submit = (_submission) => this.application;

  async start() {
    const handlers = {
      submit: (submission) => this.submit(submission),
      watch: (_request, _principal, signal) => this.watch(signal),
      readLogs: (request, _principal, signal) => this.readLogs(request, signal),
    };
    const operations = new Operations([ApplicationsDefinition, ClusterDefinition], () => ({
      user: 'root',
      groups: [],
      role: 'admin',
    }))
      .serve(ApplicationsDefinition, handlers)
      .serve(ClusterDefinition, { getCluster: () => this.getCluster().then(() => ClusterReport.create()) });
    this.server = new RpcServer(operations, pino({ level: 'silent' }));
    this.port = await this.server.listen({ address: { host: '127.0.0.1', port: this.port }, key: 'test' });
  }

  async *watch(signal) {
    for (let ended = false; !ended; ) {
      const changed = once(this.changes, 'change', { signal }).catch(() => {});
      const { application, events } = this;
      ended = application.state === 'FINISHED';
      yield ApplicationUpdate.create({ application, events, containers: [...this.containers.values()] });
      if (!ended) await changed;
    }
  }

  async *readLogs({ containerId, offsets, follow }, signal) {
    this.reads.push({ containerId, follow });
    if (this.node === 'down') {
      throw new HeddleError({ code: 'UNREACHABLE', service: 'NodeManager', address: 'n1:1', detail: 'refused' });
    }
    if (this.node === 'frozen') await once(signal, 'abort');
    let offset = offsets.stdout;
    do {
      const changed = once(this.changes, 'change', { signal }).catch(() => {});
      const data = Buffer.from(this.stdout.get(containerId) ?? '').subarray(offset);
      yield LogChunk.create({ file: 'stdout', offset, data });
      offset += data.length;
      if (follow) await changed;
    } while (follow);
  }

  print(id, text) {
    this.stdout.set(id, (this.stdout.get(id) ?? '') + text);
    this.set(id, { state: 'RUNNING' });
  }

  end(id, fields = {}) {
    this.set(id, { state: 'COMPLETE', outputBytes: this.stdout.get(id)?.length ?? 0, ...fields });
  }

  set(id, fields) {
    this.containers.set(id, ContainerReport.create({ id, node: 'n1', startedMs: 1, ...fields }));
    this.changes.emit('change');
  }

  finish() {
    this.application = { ...this.application, state: 'FINISHED' };
    this.changes.emit('change');
  }
}

async function setUp() {
  const manager = new ScriptedResourceManager();
  await manager.start();
  const client = new HeddleClient({ address: `127.0.0.1:${manager.port}`, token: 'token' });
  onTestFinished(() => {
    client.close();
    manager.server.close();
  });
  const seen = { output: {}, losses: {}, events: [], outages: 0, reports: 0 };
  const listener = {
    report: () => seen.reports++,
    event: ({ index }) => seen.events.push(index),
    async output({ id }, _file, data) {
      seen.output[id] = (seen.output[id] ?? '') + data;
    },
    async outputEnded({ id }, loss) {
      if (loss) seen.losses[id] = loss.code;
    },
  };
  const follow = (limits = {}, patienceMs = 20_000) => {
    const patience = { patienceMs, onOutage: () => seen.outages++ };
    return followJob(client, 'app', listener, patience, { ...OUTPUT_LIMITS, pollMs: 20, ...limits });
  };
  return { manager, client, listener, seen, follow };
}

test('short tasks cost one call if they printed, and none if they did not', async () => {
  const { manager, seen, follow } = await setUp();
  for (let task = 0; task < 2000; task++) manager.print(`c${task}`, task === 7 ? 'seven\n' : '');
  const done = follow({ followAfterMs: 60_000 });
  await expect.poll(() => seen.reports).toBe(1);
  for (let task = 0; task < 2000; task++) manager.end(`c${task}`);
  manager.finish();
  await done;
  expect(manager.reads).toEqual([{ containerId: 'c7', follow: false }]);
  expect(seen.output).toEqual({ c7: 'seven\n' });
});

test("an attempt's failure is told after its last words, and later events keep their order", async () => {
  const { manager, listener, seen, follow } = await setUp();
  listener.event = ({ index }) => seen.events.push([index, seen.output.failed]);
  manager.print('running', '');
  manager.print('failed', 'last words');
  manager.end('failed');
  manager.events = ['failed', 'running'].map((containerId, index) => JobEvent.create({ index, containerId }));
  const done = follow();
  await expect.poll(() => seen.events).toHaveLength(2);
  expect(seen.events).toEqual([
    [0, 'last words'],
    [1, 'last words'],
  ]);
  manager.end('running');
  manager.finish();
  await done;
});

test('after a run of silent tasks the next is left alone, until one prints', async () => {
  const { manager, seen, follow } = await setUp();
  for (let task = 0; task < OUTPUT_LIMITS.silentInARow; task++) manager.end(`c${task}`);
  manager.print('late', 'late\n');
  const done = follow({ followAfterMs: 0, pollMs: 60_000 });
  await expect.poll(() => seen.reports).toBe(1);
  manager.end('late');
  manager.print('next', 'next\n');
  await expect.poll(() => seen.output).toEqual({ late: 'late\n', next: 'next\n' });
  manager.end('next');
  manager.finish();
  await done;
  expect(manager.reads.map(({ containerId, follow }) => `${containerId} ${follow}`).sort()).toEqual([
    'late false',
    'next true',
  ]);
});

test('a restart of the ResourceManager loses and repeats nothing, and is announced once', async () => {
  const { manager, seen, follow } = await setUp();
  manager.events.push(JobEvent.create({ index: 0 }));
  manager.print('early', 'done\n');
  manager.end('early');
  manager.print('long', 'before\n');
  const done = follow();
  await expect.poll(() => seen.output).toEqual({ early: 'done\n', long: 'before\n' });
  manager.server.close();
  await expect.poll(() => seen.outages).toBe(1);
  manager.print('long', 'during\n');
  manager.events.push(JobEvent.create({ index: 1 }));
  await manager.start();
  await expect.poll(() => seen.output.long).toBe('before\nduring\n');
  manager.print('long', 'after\n');
  manager.end('long');
  manager.finish();
  await done;
  expect(seen).toMatchObject({ output: { early: 'done\n', long: 'before\nduring\nafter\n' }, events: [0, 1] });
  expect([seen.outages, seen.losses]).toEqual([1, {}]);
});

test('gives up on a ResourceManager that stays away', async () => {
  const { manager, follow } = await setUp();
  manager.server.close();
  await expect(follow({}, 200)).rejects.toThrow(/Cannot reach the ResourceManager/);
});

test('tasks beyond the limit on open streams are still shown while they run', async () => {
  const { manager, seen, follow } = await setUp();
  const ids = ['a', 'b', 'c', 'd'];
  for (const id of ids) manager.print(id, id);
  const done = follow({ mostFollowed: 2 });
  await expect.poll(() => seen.output).toEqual({ a: 'a', b: 'b', c: 'c', d: 'd' });
  expect(manager.reads.filter((read) => read.follow)).toHaveLength(2);
  for (const id of ids) manager.end(id);
  manager.finish();
  await done;
});

test("waits out a node's restart for the output of a task that has ended", async () => {
  const { manager, seen, follow } = await setUp();
  manager.node = 'down';
  manager.print('a', 'kept\n');
  manager.end('a');
  manager.finish();
  const done = follow();
  await expect.poll(() => manager.reads.length).toBeGreaterThan(1);
  manager.node = 'up';
  await done;
  expect([seen.output, seen.losses]).toEqual([{ a: 'kept\n' }, {}]);
});

test('time without a ResourceManager is not counted against a node that is restarting', async () => {
  const { manager, seen, follow } = await setUp();
  manager.node = 'down';
  manager.print('a', 'kept\n');
  manager.end('a');
  const nodePatienceMs = 1000;
  const done = follow({ nodePatienceMs });
  await expect.poll(() => manager.reads.length).toBeGreaterThan(1);
  manager.server.close();
  const closedMs = performance.now();
  await expect.poll(() => performance.now() - closedMs).toBeGreaterThan(nodePatienceMs);
  manager.reads = [];
  await manager.start();
  await expect.poll(() => manager.reads.length, { timeout: 5000 }).toBeGreaterThan(1);
  manager.node = 'up';
  manager.finish();
  await done;
  expect([seen.output, seen.losses]).toEqual([{ a: 'kept\n' }, {}]);
});

test("a paused ResourceManager's silence is not taken for a node's", async () => {
  const { manager, seen, follow } = await setUp();
  const thawed = once(manager.changes, 'thaw');
  manager.node = 'frozen';
  manager.getCluster = () => thawed;
  manager.print('a', 'kept\n');
  manager.end('a');
  manager.finish();
  const startedMs = performance.now();
  const done = follow({ nodePatienceMs: 200 });
  await expect.poll(() => performance.now() - startedMs).toBeGreaterThan(1000);
  manager.node = 'up';
  manager.changes.emit('thaw');
  await done;
  expect([seen.output, seen.losses]).toEqual([{ a: 'kept\n' }, {}]);
});

test.each(['down', 'frozen'])(
  'a node that stays %s delays the end only briefly, however many tasks it ran',
  async (node) => {
    const { manager, seen, follow } = await setUp();
    manager.node = node;
    for (let task = 0; task < 500; task++) {
      manager.print(`c${task}`, 'unread\n');
      manager.end(`c${task}`);
    }
    manager.finish();
    await follow({ nodePatienceMs: 300, mostReads: 1 });
    expect(Object.keys(seen.losses)).toHaveLength(500);
    expect(seen.output).toEqual({});
  },
);

test('stops following a task at once when its node is declared lost', async () => {
  const { manager, seen, follow } = await setUp();
  manager.node = 'frozen';
  manager.print('a', 'unread\n');
  const done = follow({ nodePatienceMs: 600_000 });
  await expect.poll(() => manager.reads.length).toBe(1);
  manager.end('a', { exitStatus: ExitStatus.ABORTED, outputBytes: undefined });
  manager.finish();
  await done;
  expect(seen.losses).toEqual({ a: 'NODE_SILENT' });
});

test('a submission whose answer was lost is sent again under the same request id', async () => {
  const { manager, client } = await setUp();
  const requestIds = [];
  manager.submit = ({ requestId }) => {
    if (requestIds.push(requestId) === 1) manager.server.close();
    return manager.application;
  };
  const submitted = client.submit(Submission.create(), { onOutage: () => void manager.start() });
  expect((await submitted).id).toBe('app');
  expect(requestIds).toEqual([expect.stringMatching(/.{16}/), requestIds[0]]);
});
