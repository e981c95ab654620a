import { spawnSync } from 'node:child_process';
import { join, resolve } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Sandbox, startTestCluster, type TestCluster } from './harness.ts';
import { holdingCommand, holdingJob, nodeNamed } from './holding-jobs.ts';

const NODES = ['h1', 'h2', 'h3', 'h4'];
/** More than the good nodes hold, so that some always wait with only a bad node to go to. */
const TASKS = 16;
const HADOOP = { 'heddle.blacklist.policy': 'hadoop' };

const breakNode = (cluster, node) =>
  cluster.client.admin.changeFaults({ node, change: { $case: 'inject', value: { kind: 'TASKS_FAIL' } } });
const mendNode = (cluster, node) => cluster.client.admin.changeFaults({ node, change: { $case: 'clear', value: {} } });

describe('on four nodes, with an ignore threshold of 1%', () => {
  let cluster: TestCluster;
  beforeAll(async () => {
    cluster = await startTestCluster({ folder: resolve('examples/blacklist') });
  });
  afterEach(() => Promise.all(NODES.map((node) => mendNode(cluster, node))));
  afterAll(() => cluster?.stop());

  /** What an operator would grep from the AppMaster's log, without times and loggers. */
  async function storyOf(job) {
    const { logDirectory } = (await job.containers()).find(({ isAppMaster }) => isAppMaster);
    const { stdout } = spawnSync(
      'grep',
      ['-E', '-i', 'failures on node|blacklist|FATAL', join(logDirectory, 'syslog')],
      {
        encoding: 'utf8',
      },
    );
    const lines = stdout.trimEnd().split('\n');
    return lines.map((line) => line.replace(/^\S+ \S+ (\w+) \[.*?\] \S+: /, '$1 ').replace(job.id, 'APP'));
  }

  const CASES = [
    { name: 'one node has a fault', bad: ['h4'], why: 'Injected fault: tasks fail on h' },
    { name: 'two nodes have a fault', bad: ['h3', 'h4'], why: 'Injected fault: tasks fail on h' },
    {
      name: 'the script fails by itself on one node',
      bad: ['h4'],
      why: 'Spill failed',
      first: 'if [ $NM_HOST = h4 ]; then echo Spill failed >&2; exit 1; fi',
    },
  ];

  async function start({ bad, first }, settings) {
    for (const node of first ? [] : bad) await breakNode(cluster, node);
    return holdingJob(cluster, TASKS, { first, settings });
  }

  test.each(CASES)('hadoop lists, ignores the list and loses the job when $name', async (given) => {
    const job = await start(given, HADOOP);
    expect(await job.end()).toMatchObject({ finalStatus: 'FAILED', blacklistedNodes: [] });
    const story = await storyOf(job);
    const isFatal = (line) => line.startsWith('FATAL ');
    const isCount = (line) => line.includes('failures on node');
    const listings = story.filter((line) => line.startsWith('INFO Blacklisted host'));
    expect(story.filter((line) => !isFatal(line) && !isCount(line))).toEqual([
      'INFO nodeBlacklistingEnabled:true',
      'INFO blacklistDisablePercent is 1',
      listings[0],
      'INFO Update the blacklist for APP: blacklistAdditions=1 blacklistRemovals=0',
      'INFO Ignore blacklisting set to true. Known: 4, Blacklisted: 1, 25%',
      'INFO Update the blacklist for APP: blacklistAdditions=0 blacklistRemovals=1',
      // A second node is logged as listed, but the ResourceManager is never told.
      ...listings.slice(1),
    ]);
    expect(listings.toSorted()).toEqual(given.bad.map((node) => `INFO Blacklisted host ${node}`));
    for (const node of given.bad) {
      const counts = story.filter((line) => isCount(line) && line.endsWith(node));
      expect(counts).toEqual([1, 2, 3].map((count) => `INFO ${count} failures on node ${node}`));
    }
    const fatal = story.filter(isFatal);
    for (const line of fatal) expect(line).toMatch(new RegExp(`^FATAL Task: attempt_\\w+ - exited : .*${given.why}`));
    expect(fatal).toContainEqual(expect.stringMatching(/_m_\d{6}_3 - exited/));
  });

  test.each(CASES)('adaptive keeps its list and finishes the job when $name', async (given) => {
    const job = await start(given);
    await expect.poll(async () => (await job.report()).blacklistedNodes.toSorted()).toEqual(given.bad);
    expect(await job.finish()).toMatchObject({ finalStatus: 'SUCCEEDED', progress: { succeeded: TASKS } });
    expect(await job.nodesWith(1)).toEqual(given.bad);
    expect(await job.nodesWith(0)).toEqual(NODES.filter((node) => !given.bad.includes(node)));
    const story = await storyOf(job);
    for (const node of given.bad) expect(story).toContain(`INFO Blacklisted host ${node}`);
    expect(story.join('\n')).not.toContain('Ignore blacklisting');
  });

  test('another job uses a node that one job has listed', async () => {
    const settings = { 'mapreduce.job.maxtaskfailures.per.tracker': '2' };
    const listing = await start(CASES[2], settings);
    await expect.poll(listing.report).toMatchObject({ blacklistedNodes: ['h4'] });
    const other = await holdingJob(cluster, 2);
    await other.untilRunning(2);
    expect(await listing.report()).toMatchObject({ state: 'RUNNING', blacklistedNodes: ['h4'] });
    expect(await other.finish()).toMatchObject({ finalStatus: 'SUCCEEDED', blacklistedNodes: [] });
    expect(await other.nodesWith(0)).toContain('h4');
  });

  test('`shell`, `explain` and `node -list` tell of the failures, the listing and the blame', async () => {
    await cluster.succeed('fault', 'h4', 'tasks-fail');
    const { command, release } = holdingCommand(cluster);
    const shell = cluster.start(['shell', '-num_containers', `${TASKS}`, '-shell_command', command]);
    await expect.poll(() => shell.output.stderr).toContain('h4 is blacklisted');
    release();
    const { status, stderr } = await shell.result;
    expect(status).toBe(0);
    const [id] = /application_\d+_\d+/.exec(stderr);
    expect(stderr).toMatch(/failed on h4 with exit code 1\.\n.*h4 is blacklisted.*h4 is blamed/s);
    expect(stderr).toMatch(/^Injected fault: tasks fail on h4\.$/m);
    const story = /failed on h4 with exit code 1: Injected fault.*h4 is blacklisted.*h4 is blamed/s;
    expect(await cluster.succeed('explain', id)).toMatch(story);
    const list = await cluster.heddle('node', '-list');
    expect(list.stderr).toMatch(new RegExp(`^h4: Injected faults: tasks-fail.\nh4: Blamed by .*${id}`, 'm'));
    expect(list.stdout).not.toContain(id);
  });
});

describe('with a label on two nodes', () => {
  let cluster: TestCluster;
  beforeAll(async () => {
    cluster = await startTestCluster({
      files: { 'cluster.yaml': 'nodes: [{ name: x, count: 2, label: X }, { name: n, count: 2 }]' },
      settings: { 'heddle.blacklist.cluster.probe-interval-ms': '500' },
    });
  });
  afterAll(() => cluster?.stop());

  test('a job on the label fails promptly when both are bad, names them and blames neither', async () => {
    for (const node of ['x1', 'x2']) await breakNode(cluster, node);
    const job = await holdingJob(cluster, 10, { labelExpression: 'X' });
    const { finalStatus, diagnostics, startedMs, finishedMs } = await job.end();
    expect(finalStatus).toBe('FAILED');
    expect(diagnostics).toMatch(/all are blacklisted: (x1, x2|x2, x1)\./);
    // Well short of the wait of a last attempt, and of a listing's expiry.
    expect(finishedMs - startedMs).toBeLessThan(20_000);
    expect(await cluster.succeed('explain', job.id)).toContain('one task at a time tries the least bad');
    for (const node of ['x1', 'x2']) expect((await nodeNamed(cluster, node)).blamedBy).toEqual([]);
  });

  test("several users' jobs set a node aside, and a probe that succeeds restores it", async () => {
    const run = async (user) => {
      const job = await holdingJob(cluster, 4, { user });
      expect((await job.finish()).finalStatus).toBe('SUCCEEDED');
      return job;
    };
    await breakNode(cluster, 'n2');
    const ids = [];
    for (const user of ['ann', 'ann', 'ann']) ids.push((await run(user)).id);
    expect(await nodeNamed(cluster, 'n2')).toMatchObject({ blamedBy: ids, setAside: false });
    ids.push((await run('bob')).id);
    expect(await nodeNamed(cluster, 'n2')).toMatchObject({ blamedBy: ids, setAside: true });
    expect((await cluster.heddle('node', '-list')).stderr).toContain('n2 is set aside');

    await mendNode(cluster, 'n2');
    await expect.poll(async () => (await nodeNamed(cluster, 'n2')).reasons[0].message).toContain('being probed');
    const prober = await holdingJob(cluster, 4, { user: 'cy' });
    await prober.untilRunning(4);
    expect((await prober.containers()).filter(({ node }) => node === 'n2')).toMatchObject([{ isAppMaster: false }]);
    await prober.finish();
    expect(await nodeNamed(cluster, 'n2')).toMatchObject({ blamedBy: [], setAside: false });
  });
});

test('`heddle demo blacklist` shows both policies side by side', async () => {
  const sandbox = new Sandbox();
  onTestFinished(() => sandbox.stop());
  const output = await sandbox.succeed('demo', 'blacklist');
  expect(output).toMatch(/^hadoop +adaptive$/m);
  expect(output).toMatch(/h4 is listed .* h4 is listed/);
  expect(output).toContain('FAILED: 0 of 16 tasks done');
  expect(output).toContain('SUCCEEDED: 16 of 16 tasks done');
});
