// Jobs whose tasks run until they are ended, so that what each one holds can be counted.
import { setTimeout as pause } from 'node:timers/promises';
import { shellSubmission } from '../../client/shell-job.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { firstSentence } from '../../lib/reasons/waits.ts';
import { describeHoldings, holdingsOf } from '../explain/situation.ts';
import { containersIn } from '../lookup/containers.ts';
import { print } from '../output.ts';
import type { Venue } from './demo.ts';

const LIFETIME_SECONDS = 600;
const PATIENCE_MS = 60_000;
const POLL_MS = 50;

export class StandingJobs {
  constructor(private readonly venue: Venue) {}

  /** Resolves to the application's id. `containers` includes the AppMaster's. */
  async submit(user: string, queue: string, labelExpression: string, containers: number): Promise<string> {
    const job = { command: `exec sleep ${LIFETIME_SECONDS}`, taskCount: containers - 1 };
    const submission = { ...shellSubmission(job, new Configuration()), user, queue, labelExpression };
    return (await this.venue.client.submit({ ...submission, lifetimeMs: LIFETIME_SECONDS * 1000 })).id;
  }

  async end(...ids: string[]): Promise<void> {
    const { client, signal } = this.venue;
    await Promise.all(ids.map((applicationId) => client.applications.kill({ applicationId })));
    await Promise.all(ids.map((id) => client.waitFor(id, { signal, patienceMs: 0 })));
  }

  /** Waits until the jobs together hold just `expected`, by partition, and can get no more. Then prints that. */
  async show(title: string, ids: readonly string[], holdings: Record<string, number>): Promise<void> {
    const expected = describeHoldings(holdings);
    const deadlineMs = performance.now() + PATIENCE_MS;
    for (; ; await pause(POLL_MS, undefined, { signal: this.venue.signal })) {
      const { found, isSettled, reason } = await this.look(ids);
      if (isSettled && found === expected) {
        print(`  ${title.padEnd(30)}${found}`, ...(reason ? [`      ${firstSentence(reason.message)}`] : []));
        return;
      }
      if (performance.now() > deadlineMs) {
        throw new HeddleError({ code: 'DEMO_WENT_WRONG', expected: `${title} to hold ${expected}`, found });
      }
    }
  }

  private async look(ids: readonly string[]) {
    const { client } = this.venue;
    const reports = await Promise.all(
      ids.map((applicationId) => client.applications.getApplication({ applicationId })),
    );
    const containers = await Promise.all(ids.map((applicationId) => containersIn(client, { applicationId })));
    return {
      found: describeHoldings(holdingsOf(containers.flat())),
      isSettled: reports.every(({ pendingContainers, reasons }) => pendingContainers === 0 || reasons.length > 0),
      reason: reports.flatMap(({ reasons }) => reasons)[0],
    };
  }
}
