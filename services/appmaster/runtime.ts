import { type Inheritance, MasterClient } from '../../client/master/master-client.ts';
import { type Cancel, type Clock, coalesced } from '../../lib/clock.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { jobKeys } from '../../lib/config/keys/job.ts';
import { parseAttemptId } from '../../lib/ids.ts';
import {
  type FromMaster,
  type Grant,
  JobSpec,
  type LaunchSpec,
  type MasterRegistered,
  type Reason,
  type ToMaster,
} from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import type { Dial } from '../../lib/stream/wire.ts';
import { type Effect, LOGGERS, type LogLine } from './core/effects.ts';
import type { FileResult, FileStep } from './core/file-steps.ts';
import type { Briefing, Job } from './core/job.ts';
import { MapReduceJob } from './core/mapreduce/mapreduce-job.ts';
import { Outbox } from './core/outbox.ts';
import { ShellJob } from './core/shell-job.ts';

export interface Ports {
  /** The one that it runs on. */
  node: string;
  clock: Clock;
  dial: Dial<FromMaster, ToMaster>;
  launch(grant: Grant, spec: LaunchSpec, refused: (reason: Reason) => void): void;
  file(step: FileStep, done: (result: FileResult) => void): void;
  log(line: LogLine): void;
  exit(code: number): void;
}

/** Joins a job to the ResourceManager and to nodes. The real process and the simulator both run this. */
export class MasterRuntime {
  private readonly client: MasterClient;
  private job: Job | undefined;
  private configuration = Configuration.of({});
  private cancelWake: Cancel = () => {};
  private wakeMs = Number.POSITIVE_INFINITY;
  private isFinishing = false;
  private stopped = false;
  private readonly planSoon: () => void;

  constructor(
    private readonly attemptId: string,
    private readonly ports: Ports,
  ) {
    this.planSoon = coalesced(ports.clock, () => {
      if (this.stopped) return;
      this.cancelWake();
      this.wakeMs = Number.POSITIVE_INFINITY;
      for (const effect of this.job?.plan() ?? []) this.carryOut(effect);
    });
    this.client = new MasterClient(attemptId, ports.dial, ports.clock, {
      registered: (registration, inheritance) => this.begin(registration, inheritance),
      news: (news) => {
        this.job?.onNews(news);
        this.planSoon();
      },
      interrupted: (reason, downMs) => {
        if (downMs === 0) this.warn(reason);
        if (downMs > this.configuration.get(jobKeys.resourceManagerWaitMs)) this.end(reason);
      },
      ended: (reason) => this.onEnded(reason),
    });
    this.client.connect();
  }

  /** Whether it would have files to remove, were the job killed. */
  get hasStaging(): boolean {
    return this.job instanceof MapReduceJob && !this.isFinishing;
  }

  stop(): void {
    this.stopped = true;
    this.cancelWake();
    this.client.close();
  }

  private begin(registration: MasterRegistered, inheritance: Inheritance): void {
    try {
      const { job: spec = JobSpec.create() } = registration;
      this.configuration = Configuration.of(spec.configuration, 'the job');
      this.job = jobOf(spec, {
        id: parseAttemptId(this.attemptId),
        node: this.ports.node,
        configuration: this.configuration,
        files: spec.files,
        registration,
        inheritance,
        outbox: new Outbox(this.ports.clock.now),
      });
      this.planSoon();
    } catch (error) {
      if (!(error instanceof HeddleError)) throw error;
      this.carryOut({
        kind: 'finish',
        outcome: { status: 'FAILED', diagnostics: error.message },
      });
    }
  }

  private carryOut(effect: Effect): void {
    const { client, ports } = this;
    switch (effect.kind) {
      case 'ask':
        client.ask(effect.ask);
        return;
      case 'launch':
        ports.launch(effect.grant, effect.spec, (reason) => {
          this.job?.onLaunchRefused(effect.grant.containerId, reason);
          this.planSoon();
        });
        return;
      case 'release':
        client.release(effect.containerId);
        return;
      case 'revoke':
        client.revoke(effect.containerId);
        return;
      case 'blacklist':
        client.changeBlacklist(effect.change);
        return;
      case 'progress':
        client.report(effect.progress);
        return;
      case 'event':
        client.record(effect.event);
        return;
      case 'log':
        ports.log(effect.line);
        return;
      case 'file':
        ports.file(effect.step, (result) => {
          effect.resume(result);
          this.planSoon();
        });
        return;
      case 'wake':
        if (effect.atMs >= this.wakeMs) return;
        this.wakeMs = effect.atMs;
        this.cancelWake();
        this.cancelWake = ports.clock.after(effect.atMs - ports.clock.now(), this.planSoon);
        return;
      case 'finish':
        this.isFinishing = true;
        client.finish(effect.outcome);
        return;
    }
  }

  private onEnded(reason: Reason | undefined): void {
    // An outcome whose acknowledgement was lost is answered by a refusal.
    if (this.isFinishing) this.end(undefined);
    else if (this.job && reason?.facts.isLast === 'true') {
      this.job.abandon(() => this.end(reason));
      this.planSoon();
    } else this.end(reason);
  }

  private end(reason: Reason | undefined): void {
    if (reason) this.warn(reason);
    this.stop();
    this.ports.exit(reason ? 1 : 0);
  }

  private warn({ message }: Reason): void {
    this.ports.log({ level: 'WARN', logger: LOGGERS.master, text: message });
  }
}

function jobOf({ shell, mapReduce }: JobSpec, briefing: Briefing): Job {
  if (shell) return new ShellJob(shell, briefing);
  if (mapReduce) return new MapReduceJob(mapReduce, briefing);
  throw new HeddleError({ code: 'BAD_JOB', detail: 'it is of no kind that this version knows' });
}
