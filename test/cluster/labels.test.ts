import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { DOCUMENTED_COMMAND, LABELS_EXAMPLE, Sandbox, startTestCluster, type TestCluster } from './harness.ts';

describe('examples/labels', () => {
  let cluster: TestCluster;
  beforeAll(async () => {
    cluster = await startTestCluster({ folder: LABELS_EXAMPLE });
  });
  afterAll(() => cluster?.stop());

  async function run(...args) {
    const { stderr, status } = await cluster.heddle(...args);
    expect(status, stderr).toBe(0);
    const [id] = /application_\d+_\d+/.exec(stderr);
    const containers = await cluster.json('container', '-list', id);
    const nodes = [...new Set(containers.map(({ node }) => node))].sort();
    return { ...(await cluster.json('application', '-status', id)), containers, nodes };
  }

  test('has six nodes, each with an SSD and a disk, in an exclusive, a shared and the default partition', async () => {
    const { nodes } = await cluster.client.cluster.listNodes({});
    const partitions = Object.fromEntries(nodes.map((node) => [node.description.name, node.partition]));
    expect(partitions).toEqual({ n1: 'X', n2: 'X', n3: 'Y', n4: 'Y', n5: '', n6: '' });
    for (const { state, description } of nodes) {
      const directories = (leaf) => [
        { type: 'SSD', path: expect.stringMatching(`/${description.name}/ssd1/${leaf}$`) },
        { type: 'DISK', path: expect.stringMatching(`/${description.name}/disk1/${leaf}$`) },
      ];
      expect(state).toBe('RUNNING');
      expect(description).toMatchObject({
        resource: { memoryMb: 10240, vcores: 10 },
        localDirectories: directories('local'),
        logDirectories: directories('logs'),
      });
    }
    expect((await cluster.client.cluster.getCluster({})).labels).toEqual([
      { name: 'X', exclusive: true },
      { name: 'Y', exclusive: false },
    ]);
  });

  test('ten containers of 1536 MB on X run in queue A, on n1 and n2 alone', async () => {
    const job = await run(...DOCUMENTED_COMMAND);
    expect(job).toMatchObject({ queue: 'root.A', finalStatus: 'SUCCEEDED', nodes: ['n1', 'n2'] });
    const tasks = job.containers.filter(({ isAppMaster }) => !isAppMaster);
    expect(tasks.map(({ partition, exitStatus }) => [partition, exitStatus])).toEqual(Array(10).fill(['X', 0]));
  });

  test('queue B may use Y, but is refused X', async () => {
    const shell = ['shell', '-queue', 'B', '-num_containers', '3', '-shell_command', 'true', '-node_label_expression'];
    const job = await run(...shell, 'Y');
    expect(job.containers.map(({ node }) => node)).toEqual(Array(4).fill(expect.stringMatching(/^n[34]$/)));
    const refused = await cluster.heddle(...shell, 'X');
    expect(refused).toMatchObject({ status: 255, stderr: expect.stringMatching(/root\.B.*X/) });
  });
});

describe('heddle demo', () => {
  function startDemo(...args) {
    const sandbox = new Sandbox();
    onTestFinished(() => sandbox.stop());
    const temporary = join(sandbox.root, 'tmp');
    mkdirSync(temporary);
    const leftovers = () => [...sandbox.processes(), ...readdirSync(temporary)];
    return { ...sandbox.start(['demo', ...args], { TMPDIR: temporary }), sandbox, leftovers };
  }

  test('shows where each container ran, and leaves nothing behind', async () => {
    const { result, leftovers } = startDemo();
    const { status, stdout, stderr } = await result;
    expect(status, stderr).toBe(0);
    expect(stdout.match(/^container_\S+ +task +n[12] +X +0$/gm)).toHaveLength(8);
    expect(leftovers()).toEqual([]);
  });

  test('labels goes through guarantees, borrowing and preemption', async () => {
    const { result, leftovers } = startDemo('labels');
    const { status, stdout, stderr } = await result;
    expect(status, stderr).toBe(0);
    expect(stdout).toMatch(/App_4 in C +6 in the default partition, 10 in partition Y/);
    expect(leftovers()).toEqual([]);
  });

  test('cleans up on Ctrl-C', async () => {
    const { child, output, result, leftovers } = startDemo('labels');
    await expect.poll(() => output.stdout).toContain('20 in partition X');
    child.kill('SIGINT');
    expect((await result).status).toBe(130);
    expect(leftovers()).toEqual([]);
  });

  test('leaves no process even after kill -9', async () => {
    const { child, output, sandbox } = startDemo();
    await expect.poll(() => output.stdout).toContain('Running a job');
    expect(sandbox.processes().length).toBeGreaterThan(2);
    child.kill('SIGKILL');
    await expect.poll(() => sandbox.processes()).toEqual([]);
  });

  test('suggests the demo that was meant', async () => {
    expect((await startDemo('lables').result).stderr).toContain('Did you mean "labels"?');
  });
});
