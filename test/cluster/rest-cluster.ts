import { expect, vi } from 'vitest';
import { startTestCluster } from './harness.ts';
import { heldJobs } from './held-jobs.ts';

const NODES = `labels: { X: exclusive }
nodes:
  - { name: plain, memory: 8192, vcores: 8 }
  - { name: marked, label: X, memory: 4096, vcores: 4 }
`;

/** It believes `user.name`. Carol's job runs on it: an AppMaster on `plain`, and a task on `marked`, of 1024 MB each. */
export async function startRestCluster(files = {}) {
  const settings = {
    'heddle.security.trust-user-name': 'true',
    'heddle.security.anonymous-read': 'false',
    'yarn.cluster.max-application-priority': '10',
    'yarn.resourcemanager.node-labels.am.default-node-label-expression': '!X',
    'yarn.scheduler.capacity.maximum-am-resource-percent': '0.5',
  };
  const cluster = await startTestCluster({ files: { 'cluster.yaml': NODES, ...files }, settings });
  try {
    const running = await heldJobs(cluster).hold('carol', 'default', 'X', 1, '-container_memory', '1024');
    const progress = async () =>
      (await cluster.client.applications.getApplication({ applicationId: running })).progress;
    await vi.waitFor(async () => expect(await progress()).toMatchObject({ running: 1 }), 30_000);
    return { cluster, running };
  } catch (error) {
    await cluster.stop();
    throw error;
  }
}
