import { randomUUID } from 'node:crypto';
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { HaCluster } from '../../bench/ha/ha-cluster.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { Etcd } from '../../services/resourcemanager/ha/etcd.ts';
import { hadoopXml, Sandbox } from '../cluster/harness.ts';

const TASKS = 4;
const HOLD =
  'echo $HEDDLE_TASK_INDEX >> "$JOB/starts"; for i in {1..900}; do [ -e "$JOB/gate" ] && exit; sleep 0.1; done; exit 9';

/** A cluster of this test's own in that etcd, with nothing started. The sandbox's commands find it by its yarn-site.xml. */
export async function planCluster(server, settings = {}, { sharesFiles = true } = {}) {
  const sandbox = new Sandbox();
  const cluster = await HaCluster.plan(sandbox.root, {
    'heddle.etcd.endpoints': server.endpoints.join(),
    'heddle.etcd.lease-seconds': '3',
    'yarn.resourcemanager.cluster-id': randomUUID(),
    ...(sharesFiles && { 'heddle.files.dir': join(sandbox.root, 'shared-files') }),
    ...settings,
  });
  const etcd = new Etcd(Configuration.of(cluster.settings));
  sandbox.write({ 'yarn-site.xml': hadoopXml(cluster.settings) });
  sandbox.environment.HADOOP_CONF_DIR = sandbox.folder;
  onTestFailed(() => {
    for (const { id, daemon } of cluster.managers) process.stderr.write(`${id}:\n${daemon.output}\n`);
  });
  onTestFinished(async () => {
    etcd.close();
    await cluster.stop();
    try {
      await expect.poll(() => sandbox.processes()).toEqual([]);
    } finally {
      await sandbox.stop();
    }
  });
  /** Every key of the cluster, with the revision that last wrote it. */
  const revisions = async () => {
    const { kvs } = await etcd.call(({ kv }) => kv.range({ ...etcd.range(''), keys_only: true }));
    return Object.fromEntries(kvs.map(({ key, mod_revision }) => [etcd.nameOf(key), mod_revision]));
  };
  return { sandbox, cluster, etcd, revisions };
}

export async function startCluster(...plan) {
  const planned = await planCluster(...plan);
  const [active, standby] = await planned.cluster.start();
  planned.sandbox.environment.HEDDLE_TOKEN = planned.cluster.connection.token;
  return { ...planned, active, standby };
}

/** Resolves once every task runs. `finish` requires that none started twice, and that the client followed to the end. */
export async function startJob(sandbox) {
  const folder = mkdtempSync(join(sandbox.root, 'job-'));
  const flags = ['-num_containers', `${TASKS}`, '-shell_env', `JOB=${folder}`, '-shell_command', HOLD];
  const follower = sandbox.start(['shell', ...flags]);
  const path = join(folder, 'starts');
  const starts = () => (existsSync(path) ? readFileSync(path, 'utf8').trim().split('\n') : []);
  await expect.poll(starts).toHaveLength(TASKS);
  await expect.poll(() => follower.output.stderr).toMatch(/application_\d+_\d+/);
  const [id] = /application_\d+_\d+/.exec(follower.output.stderr);
  return {
    id,
    async finish() {
      writeFileSync(join(folder, 'gate'), '');
      const { status, stderr } = await follower.result;
      expect(status, stderr).toBe(0);
      expect(starts()).toHaveLength(TASKS);
      const containers = await sandbox.json('container', '-list', id);
      expect(containers.filter(({ isAppMaster }) => isAppMaster)).toHaveLength(1);
      expect(containers.filter(({ isAppMaster, exitStatus }) => !isAppMaster && exitStatus === 0)).toHaveLength(TASKS);
    },
  };
}
