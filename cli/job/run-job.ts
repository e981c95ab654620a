// Submits a job and stays with it, as a foreground process would.
import { constants } from 'node:os';
import { type HeddleClient, type Patience, patiently } from '../../client/client.ts';
import { type LocalFile, uploadFiles } from '../../client/files.ts';
import { followJob } from '../../client/follow.ts';
import type { Configuration } from '../../lib/config/configuration.ts';
import { clientKeys } from '../../lib/config/keys/client.ts';
import type { ApplicationReport, JobFile, Submission } from '../../lib/protocol/messages.ts';
import { megabytes } from '../../lib/reasons/files.ts';
import { explain, HeddleError, reasonOf } from '../../lib/reasons/reasons.ts';
import { printable } from '../../lib/reasons/wording.ts';
import { print, printJson, say } from '../output.ts';
import { applicationJson } from '../reports/application.ts';
import { type Counters, countersJson, countersOf } from '../reports/counters.ts';
import { JobView, type ProgressStyle } from './job-view.ts';
import { type Destination, Terminal } from './terminal.ts';

const REFRESH_MS = 100;
/** How long an interrupted command waits for the job's containers to go. */
const KILL_PATIENCE_MS = 10_000;
/** Smaller files are sent before anyone could wonder. */
const ANNOUNCED_BYTES = 32 * 2 ** 20;
const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export interface RunFlags {
  detach?: boolean;
  json?: boolean;
  prefix?: boolean;
}

/** What differs between kinds of job, in how they are shown. */
export interface JobManner {
  /** The code is that of the reason, if the AppMaster gave one. */
  failedStatus(reasonCode: string | undefined): number;
  showsOutput: boolean;
  progress: ProgressStyle;
  opening(applicationId: string): string[];
  closing(application: ApplicationReport, counters: Counters, wasOutputShown: boolean): string[];
}

export interface Job {
  submission: Submission;
  files: LocalFile[];
  manner: JobManner;
}

/** Resolves to the exit status. */
export async function runJob(
  client: HeddleClient,
  { submission, files, manner }: Job,
  configuration: Configuration,
  flags: RunFlags,
): Promise<number> {
  const waitMs = configuration.get(clientKeys.patienceMs);
  const job = new ForegroundJob(client, manner, flags, waitMs < 0 ? Number.POSITIVE_INFINITY : waitMs);
  await job.send(files, submission.user);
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
    private readonly manner: JobManner,
    private readonly flags: RunFlags,
    patienceMs: number,
  ) {
    const notice = explain({ code: 'AWAITING_RESOURCEMANAGER', address: client.address, patienceMs });
    this.patience = { patienceMs, signal: this.givenUp.signal, onOutage: () => this.terminal.say(notice.message) };
  }

  send(files: LocalFile[], user: string): Promise<void> {
    const onSend = ({ name, bytes }: JobFile) => {
      if (bytes >= ANNOUNCED_BYTES) this.terminal.say(`Sending ${printable(name)} (${megabytes(bytes)})`);
    };
    return uploadFiles(this.client, files, { ...this.patience, user, onSend });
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
      for (const line of [`Submitted application ${id}`, ...this.manner.opening(id)]) this.terminal.say(line);
      if (this.interruption) this.kill(id);
      const status = await this.follow(id, submission);
      return this.interruption ? statusAfter(this.interruption) : status;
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

  private async follow(id: string, submission: Submission): Promise<number> {
    const { terminal, flags, manner } = this;
    const hasManyTasks = submission.job?.shell?.taskCount !== 1;
    const isPrefixed = (destination: Destination) => flags.prefix ?? (hasManyTasks && destination.isTTY === true);
    const stdout = flags.json ? terminal.error : terminal.out;
    const view = new JobView(terminal, { ...manner, stdout, isPrefixed }, () => performance.now());
    const refresher = setInterval(() => view.refresh(), REFRESH_MS);
    const application = await followJob(this.client, id, view, this.patience).finally(() => {
      clearInterval(refresher);
      view.finish();
    });
    await this.conclude(application, view);
    return application.finalStatus === 'SUCCEEDED' ? 0 : manner.failedStatus(view.ending?.reasonCode);
  }

  private async conclude(application: ApplicationReport, view: JobView): Promise<void> {
    const counters = countersOf(view.ending);
    for (const line of this.manner.closing(application, counters, view.showsAllOutput)) this.terminal.say(line);
    await this.terminal.flushed();
    if (this.flags.json) printJson({ ...applicationJson(application), counters: countersJson(counters) });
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
