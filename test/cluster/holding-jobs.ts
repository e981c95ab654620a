// Jobs whose tasks hold their containers until the test lets go, so that the test decides which nodes have room.
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { shellSubmission } from '../../client/shell-job.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { all } from './harness.ts';

/**
 * `first` is shell text that each task runs before it holds. A task gives up by itself after two minutes.
 * It waits by reading a pipe that stays empty, since dozens of tasks that each started `sleep` would fill a core.
 */
export function holdingCommand(cluster, first = 'true') {
  const file = join(cluster.root, randomUUID());
  return {
    command: `${first}; exec 9<> <(:); for i in {1..1200}; do [ -e '${file}' ] && exit 0; read -t 0.1 -u 9; done; exit 9`,
    release: () => writeFileSync(file, ''),
  };
}

export async function holdingJob(cluster, taskCount, { first, settings = {}, ...fields } = {}) {
  const { client } = cluster;
  const { command, release } = holdingCommand(cluster, first);
  const { id } = await client.submit({
    ...shellSubmission({ command, taskCount }, Configuration.of(settings)),
    ...fields,
  });
  const application = { applicationId: id };
  onTestFinished(async () => {
    await client.applications.kill(application);
    await client.waitFor(id);
  });
  const job = {
    id,
    report: () => client.applications.getApplication(application),
    events: () => all(client.applications.listEvents(application)),
    containers: () => all(client.applications.listContainers(application)),
    tasks: async () => (await job.containers()).filter(({ isAppMaster }) => !isAppMaster),
    running: async () => (await job.tasks()).filter(({ state }) => state === 'RUNNING'),
    untilRunning: (count) => expect.poll(job.running).toHaveLength(count),
    /** The nodes on which tasks ended with this status. */
    async nodesWith(status) {
      const ended = (await job.tasks()).filter(({ exitStatus }) => exitStatus === status);
      return [...new Set(ended.map(({ node }) => node))].sort();
    },
    end: () => client.waitFor(id),
    finish() {
      release();
      return job.end();
    },
  };
  return job;
}

export const nodeNamed = async (cluster, name) =>
  (await cluster.client.cluster.listNodes()).nodes.find(({ description }) => description.name === name);
