// Submits a job and stays with it, as a foreground process would.
import { constants } from 'node:os';
import { type HeddleClient, type Patience, patiently } from '../../client/client.ts';
import { followJob } from '../../client/follow.ts';
import type { Configuration } from '../../lib/config/configuration.ts';
import { clientKeys } from '../../lib/config/keys/client.ts';
import type { ApplicationReport, Submission } from '../../lib/protocol/messages.ts';
import { explain, HeddleError, reasonOf } from '../../lib/reasons/reasons.ts';
import { print, printJson, say } from '../output.ts';
import { applicationJson } from '../reports/application.ts';
import { describeProgress, JobView } from './job-view.ts';
import { type Destination, Terminal } from './terminal.ts';

const REFRESH_MS = 100;
/** How long an interrupted command waits for the job's containers to go. */
const KILL_PATIENCE_MS = 10_000;
const JOB_FAILED = 2;
const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export interface RunFlags {
  detach?: boolean;
  json?: boolean;
  prefix?: boolean;
}

/** Resolves to the exit status. */
export async function runJob(
  client: HeddleClient,
  submission: Submission,
  configuration: Configuration,
  flags: RunFlags,
): Promise<number> {
  const waitMs = configuration.get(clientKeys.patienceMs);
  const job = new ForegroundJob(client, flags, waitMs < 0 ? Number.POSITIVE_INFINITY : waitMs);
  if (!flags.detach) return job.run(submission);
  const application = await job.submit(submission);
  if (flags.json) printJson(applicationJson(application));
  else print(application.id);
  return 0;
}

class ForegroundJob {
  private readonly terminal = new Terminal(process.stdout, process.stderr);
  private readonly givenUp = new AbortController();
  private readonly patience: Patience;
  private applicationId: string | undefined;
  private interruption: NodeJS.Signals | undefined;

  constructor(
    private readonly client: HeddleClient,
    private readonly flags: RunFlags,
    patienceMs: number,
  ) {
    const notice = explain({ code: 'AWAITING_RESOURCEMANAGER', address: client.address, patienceMs });
    this.patience = { patienceMs, signal: this.givenUp.signal, onOutage: () => this.terminal.say(notice.message) };
  }

  async submit(submission: Submission): Promise<ApplicationReport> {
    const application = await this.client.submit(submission, this.patience);
    const { priority: asked = application.priority } = submission;
    if (asked !== application.priority) {
      this.terminal.say(explain({ code: 'PRIORITY_LOWERED', asked, given: application.priority }).message);
    }
    return application;
  }

  async run(submission: Submission): Promise<number> {
    const interrupt = (signal: NodeJS.Signals) => this.interrupt(signal);
    for (const signal of STOP_SIGNALS) process.on(signal, interrupt);
    try {
      const { id } = await this.submit(submission);
      this.applicationId = id;
      this.terminal.say(`Submitted application ${id}`);
      if (this.interruption) this.kill(id);
      const application = await this.follow(id, submission);
      await this.conclude(application);
      if (this.interruption) return statusAfter(this.interruption);
      return application.finalStatus === 'SUCCEEDED' ? 0 : JOB_FAILED;
    } catch (error) {
      await this.terminal.flushed();
      if (this.interruption) this.abandon(this.interruption);
      if (!this.applicationId) throw error;
      throw new HeddleError({ code: 'JOB_OUT_OF_SIGHT', id: this.applicationId, detail: reasonOf(error).message });
    } finally {
      this.givenUp.abort();
      for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
    }
  }

  private async follow(id: string, submission: Submission): Promise<ApplicationReport> {
    const { terminal, flags } = this;
    const hasManyTasks = submission.job?.shell?.taskCount !== 1;
    const isPrefixed = (destination: Destination) => flags.prefix ?? (hasManyTasks && destination.isTTY === true);
    const stdout = flags.json ? terminal.error : terminal.out;
    const view = new JobView(terminal, { stdout, isPrefixed }, () => performance.now());
    const refresher = setInterval(() => view.refresh(), REFRESH_MS);
    try {
      return await followJob(this.client, id, view, this.patience);
    } finally {
      clearInterval(refresher);
      terminal.showStatus('');
    }
  }

  private async conclude(application: ApplicationReport): Promise<void> {
    const { id, progress, finalStatus, diagnostics, startedMs, finishedMs } = application;
    const succeeded = finalStatus === 'SUCCEEDED';
    const tally = describeProgress(progress && { ...progress, running: 0 });
    if (!succeeded && diagnostics) this.terminal.say(diagnostics.trimEnd());
    if (tally) this.terminal.say(`${tally}, in ${((finishedMs - startedMs) / 1000).toFixed(1)} s`);
    if (!succeeded) this.terminal.say(`To run the tasks that did not succeed: heddle shell --rerun ${id}`);
    this.terminal.say(succeeded ? 'Application completed successfully' : 'Application failed to complete successfully');
    await this.terminal.flushed();
    if (this.flags.json) printJson(applicationJson(application));
  }

  /** A submission that is on its way is killed once its id is known. A second signal waits for nothing. */
  private interrupt(signal: NodeJS.Signals): void {
    if (this.interruption) this.abandon(this.interruption);
    this.interruption = signal;
    setTimeout(() => this.abandon(signal), KILL_PATIENCE_MS).unref();
    if (this.applicationId) this.kill(this.applicationId);
  }

  private kill(applicationId: string): void {
    this.terminal.say(`Killing application ${applicationId}`);
    const request = { applicationId, diagnostics: `its client got ${this.interruption}.` };
    patiently(() => this.client.applications.kill(request), { signal: this.givenUp.signal }).catch((error) => {
      if (!this.givenUp.signal.aborted) this.terminal.say(reasonOf(error).message);
    });
  }

  /** Exits outright, since a call in flight or a reader that has stalled would keep the process alive. */
  private abandon(signal: NodeJS.Signals): never {
    if (process.stderr.isTTY) process.stderr.write('\n');
    say(explain({ code: 'KILL_UNCONFIRMED', id: this.applicationId }).message);
    process.exit(statusAfter(signal));
  }
}

const statusAfter = (signal: NodeJS.Signals): number => 128 + constants.signals[signal];
