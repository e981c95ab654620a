import type { SimulatedResourceManager } from '../../cluster.ts';
import type { SimulatedProcess } from '../../process.ts';
import { SPARE_QUEUE } from '../layout.ts';
import type { Job } from '../users.ts';
import { broken, type Check } from './check.ts';

/** An accepted job is there, once, with its user and queue, and keeps the outcome that a client was told. */
export class AcceptedJobs implements Check {
  /** The ResourceManager that owes each job's client its outcome. */
  private readonly asked = new Map<Job, SimulatedProcess>();

  constructor(private readonly jobs: readonly Job[]) {}

  afterStep({ runtime, process }: SimulatedResourceManager): void {
    const { applications } = runtime.state;
    const names = new Set<string>();
    for (const { submission } of applications.values()) names.add(submission.name);
    if (names.size < applications.size) broken('a submission that was repeated made a second job');
    for (const job of this.jobs) {
      if (!job.accepted) continue;
      const { record, tenant } =
        applications.get(job.accepted.id) ?? broken(`${job.name} was accepted, and has vanished`);
      const mayMove = job.submission.queue === SPARE_QUEUE;
      if (record.user !== job.accepted.user || (record.queue !== job.accepted.queue && !mayMove))
        broken(`${job.name} now belongs to ${record.user} in ${record.queue}`);
      if (tenant && (tenant.user !== record.user || tenant.queue.config.path !== record.queue))
        broken(`${job.name} is charged to ${tenant.user} in ${tenant.queue.config.path}`);
      const status = record.outcome?.status;
      if (job.outcome && job.outcome !== status)
        broken(`${job.name} had ended as ${job.outcome}, and is now ${status}`);
      if (job.outcome || !status || this.asked.get(job) === process) continue;
      this.asked.set(job, process);
      runtime.whenDurable(() => {
        if (process.isAlive) job.outcome ??= status;
      });
    }
  }
}
