// Jobs whose tasks end when a file appears, submitted and counted as a user would.
import { expect } from 'vitest';
import { holdingsOf } from '../../cli/explain/situation.ts';
import { containersIn } from '../../cli/lookup/containers.ts';
import { holdingCommand } from './holding-jobs.ts';

export type HeldJobs = ReturnType<typeof heldJobs>;

export function heldJobs(cluster) {
  const releases = new Map();
  const report = (applicationId) => cluster.client.applications.getApplication({ applicationId });

  /** Resolves to the application's id. `label` may be undefined. */
  async function hold(user, queue, label, tasks, ...flags) {
    const { command, release } = holdingCommand(cluster);
    const stdout = await cluster.succeed(
      ...['shell', '--detach', '-user', user, '-queue', queue, '-num_containers', String(tasks), ...flags],
      ...(label === undefined ? [] : ['-node_label_expression', label]),
      ...['-shell_command', command],
    );
    releases.set(stdout.trim(), release);
    return stdout.trim();
  }

  /** Live containers by partition, AppMasters included. Undefined while the scheduler may yet give more. */
  async function holdings(...ids) {
    const reports = await Promise.all(ids.map(report));
    if (reports.some(({ pendingContainers, reasons }) => pendingContainers > 0 && reasons.length === 0)) return;
    const containers = await Promise.all(ids.map((applicationId) => containersIn(cluster.client, { applicationId })));
    return holdingsOf(containers.flat());
  }

  /** Lets their tasks end, and expects them to succeed. */
  async function finish(...ids) {
    for (const id of ids) releases.get(id)();
    for (const id of ids) expect((await cluster.client.waitFor(id)).finalStatus).toBe('SUCCEEDED');
  }

  async function kill(...ids) {
    for (const applicationId of ids) await cluster.client.applications.kill({ applicationId });
    for (const id of ids) await cluster.client.waitFor(id);
  }

  return {
    hold,
    report,
    finish,
    kill,
    killAll: () => kill(...releases.keys()),
    holding: (...ids) => expect.poll(() => holdings(...ids), { interval: 100 }),
    reasons: (id) => expect.poll(async () => (await report(id)).reasons.map(({ code }) => code)),
  };
}
