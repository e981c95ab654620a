import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ApplicationSubmissionContext } from '../../../../lib/hadoop/messages.ts';
import { resource } from '../../../../lib/resources.ts';
import { rotateKey } from '../../../../services/resourcemanager/core/access/keys.ts';
import { AskTable } from '../../../../services/resourcemanager/hadoop/master/asks.ts';
import { Hosts } from '../../../../services/resourcemanager/hadoop/master/hosts.ts';
import { submissionOf } from '../../../../services/resourcemanager/hadoop/submission.ts';
import { records } from '../../../../services/resourcemanager/store/records.ts';
import { readNow } from '../../../../services/resourcemanager/store/store.ts';
import { HadoopCluster, idOf, row } from './simulated-master.ts';

const hostsOf = ({ allocatedContainers }) => allocatedContainers.map(({ nodeId }) => nodeId.host);
const codesOf = (cluster, id) => cluster.report(id).reasons.map(({ code }) => code);
const stored = (cluster) => readNow(cluster.disk, records.holdings.under());
const fails = (call, name, message = '') =>
  expect(call).rejects.toMatchObject({
    className: `org.apache.hadoop.yarn.exceptions.${name}`,
    message: expect.stringContaining(message),
  });

const CAPACITY = 'yarn.scheduler.capacity.root';
const LABELLED = {
  'yarn.node-labels.enabled': 'true',
  'heddle.node-labels': 'X,Y',
  [`${CAPACITY}.queues`]: 'default',
  [`${CAPACITY}.default.capacity`]: '100',
  [`${CAPACITY}.default.accessible-node-labels`]: 'Y',
  [`${CAPACITY}.accessible-node-labels.Y.capacity`]: '100',
  [`${CAPACITY}.default.accessible-node-labels.Y.capacity`]: '100',
};

describe('registering', () => {
  test('tells the queue and the largest container, and shows the endpoint and progress', async () => {
    const cluster = new HadoopCluster();
    const { id, master } = cluster.launch();
    await fails(master.allocate(), 'ApplicationMasterNotRegisteredException');
    const request = { host: 'driver', rpcPort: 7077, trackingUrl: 'http://driver:4040' };
    const reply = await master.register(request);
    expect(reply).toMatchObject({ queue: 'root.default', maximumCapability: { memory: 8192 } });
    expect(await master.register(request)).toEqual(reply);
    expect(cluster.report(id)).toMatchObject({ state: 'RUNNING', endpoint: request });

    const polled = await master.allocate({ progress: Math.fround(0.1), trackingUrl: 'http://driver:4041' });
    expect(polled).toMatchObject({ responseId: 1, numClusterNodes: 3, limit: { memory: 3 * 8192 - 1024 } });
    expect(cluster.report(id)).toMatchObject({
      progress: { fraction: 0.1 },
      endpoint: { ...request, trackingUrl: 'http://driver:4041' },
    });
    await fails(master.register(), 'InvalidApplicationMasterRequestException', 'already registered');
  });

  test("takes only an AppMaster's token", async () => {
    const cluster = new HadoopCluster();
    const { master } = await cluster.registered();
    await expect(cluster.ipc({ ...master.caller, role: 'task' }, 'allocate', {})).rejects.toMatchObject({
      className: expect.stringContaining('AccessControlException'),
    });
  });
});

describe('asks', () => {
  test('are kept apart by priority, request id and size, which their grants echo', async () => {
    const { master } = await new HadoopCluster().registered();
    const big = { memory: 1408, virtualCores: 1 };
    const ask = [
      row(1),
      row(2, { priority: { priority: 3 } }),
      row(1, { allocationRequestId: '7' }),
      row(1, { capability: big }),
    ];
    const { allocatedContainers, nmTokens } = await master.allocate({ ask });
    const kinds = allocatedContainers.map(
      (one) => `${one.priority.priority} ${one.allocationRequestId} ${one.resource.memory}`,
    );
    expect(kinds.sort()).toEqual(['0 -1 1024', '0 -1 2048', '0 7 1024', '3 -1 1024', '3 -1 1024']);
    for (const container of allocatedContainers) master.start(container);
    expect(allocatedContainers[0].nodeHttpAddress).toMatch(/^n\d:8042$/);
    expect(nmTokens).toHaveLength(3);
    expect((await master.allocate({ ask: [row(1)] })).nmTokens).toEqual([]);
  });

  test('that cross their grants get no more than the last count', async () => {
    const cluster = new HadoopCluster({}, [{ resource: resource(1024, 1) }]);
    const { id, master } = await cluster.registered();
    await master.allocate({ ask: [row(3)] });
    cluster.join(2);
    expect(hostsOf(await master.allocate({ ask: [row(4)] }))).toHaveLength(4);
    expect(hostsOf(await master.allocate({ ask: [row(8)] }))).toHaveLength(4);
    cluster.join(3);
    expect(cluster.report(id).liveContainers).toBe(13);
    expect(hostsOf(await master.allocate({ ask: [row(1)] }))).toHaveLength(1);
    expect(await master.allocate()).toMatchObject({ allocatedContainers: [], completedContainerStatuses: [] });
    expect(cluster.report(id)).toMatchObject({ liveContainers: 10, pendingContainers: 0 });
    await master.allocate();
    expect(stored(cluster)).toHaveLength(9);
  });

  test("with a request id each do not use up the session's ask ids", async () => {
    const cluster = new HadoopCluster();
    const { id, master } = await cluster.registered();
    for (let request = 0; request < 10; request++) {
      const allocationRequestId = String(request);
      const { allocatedContainers } = await master.allocate({ ask: [row(1, { allocationRequestId })] });
      expect(allocatedContainers).toMatchObject([{ allocationRequestId }]);
      await master.allocate({ ask: [row(0, { allocationRequestId })] });
    }
    expect(cluster.call((state) => state.applications.get(id).session.asks.size)).toBe(1);
  });

  test('prefer their hosts, then their racks, and keep to them unless they relax', async () => {
    const small = { resource: resource(2048, 2), rack: '/b' };
    const cluster = new HadoopCluster({}, [{ rack: '/a' }, small, small]);
    const { id, master } = await cluster.registered();
    const near = (count, more = {}, priority = { priority: 0 }) => [
      row(count, { priority, resourceName: '127.0.0.2' }),
      row(count, { priority, resourceName: '/b', ...more }),
      row(count, { priority, ...more }),
    ];
    expect(hostsOf(await master.allocate({ ask: near(1) }))).toEqual(['127.0.0.2']);
    const strict = near(2, { relaxLocality: false }, { priority: 1 });
    expect(hostsOf(await master.allocate({ ask: strict }))).toEqual(['127.0.0.2']);
    expect(cluster.report(id).pendingContainers).toBe(1);
    expect(hostsOf(await master.allocate({ ask: near(3) }))).toEqual(['127.0.0.3', '127.0.0.3', '127.0.0.1']);
    // A host's row alone does not bring back a count that grants have met.
    expect(hostsOf(await master.allocate({ ask: [row(0, { resourceName: '127.0.0.2' })] }))).toEqual([]);
  });

  test("have the label of the submission's context, unless they or the AppMaster's request name another", async () => {
    const onX = {
      [`${CAPACITY}.default.accessible-node-labels`]: 'X,Y',
      [`${CAPACITY}.default.accessible-node-labels.X.capacity`]: '100',
    };
    const hostsFor = async (amContainerResourceRequest, more) => {
      const cluster = new HadoopCluster({ ...LABELLED, ...onX }, [{}, { label: 'X' }, { label: 'Y' }]);
      const context = ApplicationSubmissionContext.create({
        applicationId: { clusterTimestamp: '1', id: 1 },
        amContainerSpec: { command: ['java'] },
        resource: { memory: 1024, virtualCores: 1 },
        nodeLabelExpression: 'X',
        amContainerResourceRequest,
      });
      const { labelExpression, masterAsk } = submissionOf(context, []);
      const { id, master } = await cluster.registered({ labelExpression, masterAsk });
      return [cluster.report(id).attempts[0].node, ...hostsOf(await master.allocate({ ask: [row(1, more)] }))];
    };
    const onY = { nodeLabelExpression: 'Y' };
    expect(await hostsFor([], onY)).toEqual(['n2', '127.0.0.3']);
    expect(await hostsFor([row(1, onY)], {})).toEqual(['n3', '127.0.0.2']);
  });

  test('go by their labels, and those that cannot be met fail the call and lose nothing', async () => {
    const cluster = new HadoopCluster(LABELLED, [{}, { label: 'Y' }]);
    const { master } = await cluster.registered();
    const label = (nodeLabelExpression) => row(1, { nodeLabelExpression });
    const huge = row(1, { capability: { memory: 999_999, virtualCores: 1 } });
    await fails(master.allocate({ ask: [label('X')] }), 'InvalidLabelResourceRequestException', 'X');
    await fails(master.allocate({ ask: [label('X')] }), 'InvalidLabelResourceRequestException', 'X');
    await fails(master.allocate({ ask: [row(-1)] }), 'InvalidResourceRequestException', '-1');
    await fails(master.allocate({ ask: [label('Y'), huge] }), 'InvalidResourceRequestException', '999');
    expect(hostsOf(await master.allocate({ ask: [label('Y')] }))).toEqual(['127.0.0.2']);
    expect(hostsOf(await master.allocate())).toEqual([]);
  });

  test('are bounded in size and number, even those that the core never judges', () => {
    const table = new AskTable();
    const change = (rows) => () => {
      const steps = table.change(rows, new Hosts([]));
      for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
    };
    const long = 'x'.repeat(3000);
    expect(change([{ resourceName: 'n1', numContainers: 1, nodeLabelExpression: long }])).toThrow('label expression');
    expect(change([row(0, { capability: { resourceValueMap: [{ key: long, value: 1 }] } })])).toThrow('resource types');
    const withdrawn = (id) => ({ allocationRequestId: String(id), numContainers: 0 });
    change(Array.from({ length: 100_000 }, (_, id) => withdrawn(id)))();
    expect(change([withdrawn(-5)])).toThrow('requests open');
    table.sweep();
    expect(change([withdrawn(-5)])()).toHaveLength(1);
  });

  test('reach the core a few at a time when they are many, and a repeated call waits its turn', async () => {
    const cluster = new HadoopCluster();
    const { id, master } = await cluster.registered();
    let nowMs = 0;
    const clock = vi.spyOn(performance, 'now').mockImplementation(() => (nowMs += 10));
    onTestFinished(() => clock.mockRestore());
    const asked = vi.spyOn(
      cluster.call(({ scheduler }) => scheduler),
      'ask',
    );
    const ask = Array.from({ length: 1000 }, (_, index) => row(1, { allocationRequestId: String(index) }));
    const replies = [];
    void Promise.all([master.allocate({ ask }), master.allocate({ ask })]).then((both) => replies.push(...both));
    const perTurn = [];
    while (replies.length === 0) {
      await new Promise(setImmediate);
      perTurn.push(asked.mock.calls.length);
      asked.mockClear();
    }
    expect(perTurn.filter(Boolean)).toEqual([200, 200, 200, 200, 200]);
    expect(replies[1]).toEqual(replies[0]);
    const { liveContainers, pendingContainers } = cluster.report(id);
    expect(liveContainers - 1 + pendingContainers).toBe(1000);
  });

  test('stay off nodes that Hadoop could not reach', async () => {
    const cluster = new HadoopCluster({}, [{ hadoopAddress: undefined }]);
    const { id, master } = await cluster.registered();
    expect(hostsOf(await master.allocate({ ask: [row(1)] }))).toEqual([]);
    expect(cluster.report(id).diagnostics).toContain("not serving Hadoop's RPC");
  });

  test('stay off excluded hosts and racks, which are shown by name', async () => {
    const cluster = new HadoopCluster({}, [{}, {}, { rack: '/far' }]);
    const { id, master } = await cluster.registered();
    const blacklistRequest = { blacklistAdditions: ['127.0.0.1', '127.0.0.2', '/far', '127.0.0.4'] };
    expect(hostsOf(await master.allocate({ ask: [row(2)], blacklistRequest }))).toEqual([]);
    expect(cluster.report(id).blacklistedNodes).toEqual(['n1', 'n2', '/far', '127.0.0.4']);
    expect(cluster.report(id).diagnostics).toMatch(/n1/);

    cluster.join(4);
    cluster.clock.advance(3000);
    expect(hostsOf(await master.allocate())).toEqual([]);
    expect(cluster.report(id).blacklistedNodes).toContain('n4');
    const reply = await master.allocate({ blacklistRequest: { blacklistRemovals: ['127.0.0.2'] } });
    expect(hostsOf(reply)).toEqual(['127.0.0.2', '127.0.0.2']);
  });
});

describe('news', () => {
  test('is sent again to a call that repeats its response id, and only then', async () => {
    const cluster = new HadoopCluster();
    const { id, master } = await cluster.registered();
    const first = await master.allocate({ ask: [row(2)] });
    expect(await master.allocate({ ask: [row(2)], responseId: 0 })).toEqual(first);
    expect(cluster.report(id).liveContainers).toBe(3);
    await fails(master.allocate({ responseId: 5 }), 'InvalidApplicationMasterRequestException', 'response id 5');
    expect(await master.allocate()).toMatchObject({ responseId: 2, allocatedContainers: [] });
  });

  test('has each ending once, with its exit status', async () => {
    const cluster = new HadoopCluster();
    const { master } = await cluster.registered();
    const [failed, released] = await master.run(2);
    master.end(failed, 52);
    const endings = await master.completions({ release: [released] });
    cluster.clock.advance(1000);
    expect([...endings, ...(await master.completions())]).toEqual([
      [failed, 52],
      [released, -100],
    ]);
    expect(await master.completions()).toEqual([]);
    expect(stored(cluster)).toEqual([]);
  });

  test('has a node that was lost, with its containers', async () => {
    const cluster = new HadoopCluster({ 'yarn.nm.liveness-monitor.expiry-interval-ms': '5000' });
    const { master } = await cluster.registered();
    const { allocatedContainers } = await master.allocate({ ask: [row(1), row(1, { resourceName: '127.0.0.3' })] });
    master.start(allocatedContainers[0]);
    cluster.nodes.get('n3').powerOff();
    cluster.clock.advance(10_000);
    expect(await master.allocate()).toMatchObject({
      updatedNodes: [{ nodeId: { host: '127.0.0.3', port: 8041 }, nodeState: 'NS_LOST' }],
      completedContainerStatuses: [{ exitStatus: -100, state: 'C_COMPLETE' }],
      numClusterNodes: 2,
    });
  });

  test('warns of a preemption, and then reports it', async () => {
    const settings = {
      'yarn.resourcemanager.scheduler.monitor.enable': 'true',
      [`${CAPACITY}.queues`]: 'a,b',
      [`${CAPACITY}.a.capacity`]: '50',
      [`${CAPACITY}.a.user-limit-factor`]: '2',
      [`${CAPACITY}.b.capacity`]: '50',
    };
    const cluster = new HadoopCluster(settings, [{}]);
    const { master } = await cluster.registered({ queue: 'a' });
    expect(await master.run(7)).toHaveLength(7);
    cluster.launch({ queue: 'b' });
    const [warned, ended] = [[], []];
    for (let poll = 0; poll < 20; poll++) {
      cluster.clock.advance(3000);
      const { preempt, completedContainerStatuses } = await master.allocate();
      for (const status of completedContainerStatuses) ended.push([warned.includes(idOf(status)), status.exitStatus]);
      warned.push(...(preempt?.contract.container.map(idOf) ?? []));
    }
    expect(ended).toEqual([[true, -102]]);
  });

  test('has a new token after a rotation', async () => {
    const cluster = new HadoopCluster();
    const { master } = await cluster.registered();
    cluster.call((state) => rotateKey(state, { user: 'root', groups: [], role: 'admin' }, () => 'ab'));
    const { identifier, password, kind } = (await master.allocate()).amRmToken;
    const token = `${Buffer.from(identifier)}.${Buffer.from(password)}`;
    expect(kind).toBe('YARN_AM_RM_TOKEN');
    expect(cluster.call(({ keys }) => keys.verify(token, 0))).toMatchObject({ ...master.caller, keyId: 1 });
    expect((await master.allocate()).amRmToken).toBeUndefined();
  });
});

describe("an attempt's life", () => {
  test('lasts through a slow start and while it polls, and ends when it stops', async () => {
    const cluster = new HadoopCluster({ 'yarn.am.liveness-monitor.expiry-interval-ms': '90000' });
    const { id, master, masters } = cluster.launch();
    cluster.clock.advance(80_000);
    await master.register();
    for (let poll = 0; poll < 40; poll++) {
      cluster.clock.advance(3000);
      expect(codesOf(cluster, id)).toEqual([]);
      await master.allocate();
    }
    await master.run(1);
    cluster.clock.advance(40_000);
    expect(codesOf(cluster, id)).toEqual(['MASTER_NOT_POLLING']);
    cluster.clock.advance(60_000);
    expect(cluster.report(id).attempts[0].diagnostics).toContain('timed out');
    expect([cluster.gateway.attempts.size, stored(cluster), masters.length]).toEqual([0, [], 2]);
    for (const call of ['allocate', 'register', 'finish'])
      await fails(master[call](), 'ApplicationAttemptNotFoundException');
    expect(cluster.gateway.attempts.size).toBe(0);
  });

  test('passes on the containers that it was to keep', async () => {
    const cluster = new HadoopCluster();
    const { master, masters } = await cluster.registered({ keepContainers: true });
    const [kept, ended] = await master.run(2);
    master.ports.exit(1);
    master.end(ended, 3);
    const reply = await masters[1].register();
    expect(reply.containersFromPreviousAttempts.map(idOf)).toEqual([kept]);
    expect(reply.nmTokensFromPreviousAttempts).toMatchObject([
      { nodeId: reply.containersFromPreviousAttempts[0].nodeId },
    ]);
    expect(await masters[1].completions()).toEqual([[ended, 3]]);
  });

  test('leaves time to clean up after the finish, but not for ever', async () => {
    const cluster = new HadoopCluster();
    const { id, master } = await cluster.registered();
    await master.run(2);
    const finish = {
      finalApplicationStatus: 'APP_FAILED',
      diagnostics: 'User class threw',
      trackingUrl: 'http://history',
    };
    expect(await master.finish(finish)).toEqual({ isUnregistered: true });
    expect(await master.finish()).toEqual({ isUnregistered: true });
    expect((await master.allocate({ ask: [row(1)] })).allocatedContainers).toEqual([]);
    cluster.clock.advance(60_000);
    expect(cluster.report(id)).toMatchObject({
      state: 'FINISHED',
      finalStatus: 'FAILED',
      diagnostics: 'User class threw',
      endpoint: { trackingUrl: 'http://history' },
      liveContainers: 1,
    });
    cluster.clock.advance(70_000);
    expect([cluster.masters.size, cluster.gateway.attempts.size, stored(cluster)]).toEqual([0, 0, []]);
  });
});

describe('after a restart', () => {
  test.each([0, 5000])('one that registers again %i ms later keeps what runs, and hears what it missed', async (ms) => {
    const cluster = new HadoopCluster();
    const { id, master } = await cluster.registered();
    const [heard, unheard, inGap, released, running] = await master.run(5);
    master.end(heard, 1);
    await master.allocate();
    const [lost] = (await master.allocate({ ask: [row(1)] })).allocatedContainers.map(idOf);
    master.end(unheard, 2);
    cluster.crashResourceManager();
    master.end(inGap, 3);
    cluster.restart();
    cluster.clock.advance(ms);

    await fails(master.allocate(), 'ApplicationMasterNotRegisteredException');
    await master.register();
    const replies = [await master.allocate({ ask: [row(1)], release: [released] })];
    cluster.clock.advance(5000);
    replies.push(await master.allocate());
    const endings = replies.flatMap((reply) =>
      reply.completedContainerStatuses.map((one) => [idOf(one), one.exitStatus]),
    );
    expect(endings.sort()).toEqual([
      [unheard, 2],
      [inGap, 3],
      [released, -100],
      [lost, -100],
    ]);
    const [fresh, ...more] = replies.flatMap((reply) => reply.allocatedContainers).map((one) => master.start(one));
    expect(more).toEqual([]);
    expect([...cluster.nodes.values()].flatMap((node) => node.running)).toEqual(
      expect.arrayContaining([running, fresh]),
    );
    expect(cluster.report(id)).toMatchObject({ liveContainers: 3, attempts: [{ state: 'RUNNING' }] });
  });

  test('it hears of containers whose node never comes back', async () => {
    const cluster = new HadoopCluster({ 'yarn.nm.liveness-monitor.expiry-interval-ms': '5000' });
    const { master } = await cluster.registered();
    const [container] = (await master.allocate({ ask: [row(1), row(1, { resourceName: 'n3' })] })).allocatedContainers;
    master.start(container);
    cluster.nodes.get('n3').powerOff();
    cluster.restart();
    await master.register();
    cluster.clock.advance(10_000);
    expect(await master.completions()).toEqual([[idOf(container), -100]]);
  });

  test('a finish needs no register, and may be repeated across another', async () => {
    const cluster = new HadoopCluster();
    const { id, master } = await cluster.registered();
    await master.run(1);
    cluster.restart();
    expect(await master.finish()).toEqual({ isUnregistered: true });
    cluster.clock.advance(5000);
    expect(cluster.report(id)).toMatchObject({ finalStatus: 'SUCCEEDED', liveContainers: 1 });
    cluster.restart();
    expect(await master.finish()).toEqual({ isUnregistered: true });
    cluster.clock.advance(5000);
    expect(cluster.masters.size).toBe(1);
    master.ports.exit(0);
    cluster.clock.advance(10);
    expect(cluster.report(id)).toMatchObject({ liveContainers: 0, attempts: [{ exitStatus: 0 }] });
  });

  test('one that had finished and does not exit is still stopped in the end', async () => {
    const cluster = new HadoopCluster();
    const { master } = await cluster.registered();
    await master.finish();
    cluster.restart();
    cluster.clock.advance(130_000);
    expect(cluster.masters.size).toBe(0);
  });
});
