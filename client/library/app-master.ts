// Puts promises over the Allocate stream and the nodes' Launch streams.
import { coalesced } from '../../lib/clock.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { jobKeys } from '../../lib/config/keys/job.ts';
import { formatAttemptId, parseContainerId } from '../../lib/ids.ts';
import { ExitStatus } from '../../lib/protocol/exit-status.ts';
import {
  AllocatorDefinition,
  Ask,
  type ContainerReport,
  type Grant,
  JobProgress,
  JobSpec,
  LaunchSpec,
  type Reason,
} from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { RpcChannel } from '../../lib/rpc/client.ts';
import { storageEnvironment } from '../../lib/storage/storage.ts';
import { systemClock } from '../../lib/system/clock.ts';
import { MasterClient, type News } from '../master/master-client.ts';
import { NodeLauncher } from '../master/node-launcher.ts';
import { DEFAULT_TASK_RESOURCE } from '../shell-job.ts';
import type { AppMaster, Container, ContainerRequest } from './api.ts';
import { demand, only, shellText, sized, textList, texts, whole } from './given.ts';
import { containerReport } from './reports.ts';

export async function registerAppMaster(): Promise<AppMaster> {
  const { CONTAINER_ID, HEDDLE_RM, HEDDLE_TOKEN } = process.env;
  if (!CONTAINER_ID || !HEDDLE_RM || !HEDDLE_TOKEN) throw new HeddleError({ code: 'NOT_AN_APPMASTER' });
  const attempt = new Attempt(formatAttemptId(parseContainerId(CONTAINER_ID)), HEDDLE_RM, HEDDLE_TOKEN);
  await attempt.registration.promise;
  return attempt;
}

class Pending<Value> {
  resolve!: (value: Value) => void;
  reject!: (error: unknown) => void;
  readonly promise = new Promise<Value>((resolve, reject) => Object.assign(this, { resolve, reject }));

  constructor() {
    // Nobody may be waiting for it, as for the end of a container that was never run.
    this.promise.catch(() => {});
  }
}

/** Equal requests share an ask, and are served in the order that they came. */
interface Line {
  ask: Ask;
  waiting: Set<Pending<Container>>;
}

class Attempt implements AppMaster {
  readonly registration = new Pending<void>();
  private readonly outcome = new Pending<void>();
  private readonly channel: RpcChannel;
  private readonly client: MasterClient;
  private readonly launcher = new NodeLauncher();
  /** By ask id. */
  private readonly lines: Line[] = [];
  private readonly linesByRequest = new Map<string, Line>();
  private readonly changedLines = new Set<Line>();
  /** By container id. */
  private readonly endings = new Map<string, Pending<ContainerReport>>();
  private job = JobSpec.create();
  private isFinishing = false;
  /** Set once nothing more may be asked for. */
  private refusal: HeddleError | undefined;

  private readonly sendAsksSoon = coalesced(systemClock, () => {
    if (!this.refusal)
      for (const { ask, waiting } of this.changedLines) this.client.ask({ ...ask, count: waiting.size });
    this.changedLines.clear();
  });

  constructor(
    private readonly attemptId: string,
    address: string,
    token: string,
  ) {
    this.channel = new RpcChannel('ResourceManager', address);
    this.client = new MasterClient(attemptId, this.channel.stub(AllocatorDefinition, token).allocate, systemClock, {
      registered: ({ job }) => {
        this.job = job ?? this.job;
        this.registration.resolve();
      },
      news: (news) => this.onNews(news),
      interrupted: (reason, downMs) => {
        if (downMs > Configuration.of(this.job.configuration).get(jobKeys.resourceManagerWaitMs)) this.end(reason);
      },
      // An outcome whose acknowledgement was lost is answered by a refusal.
      ended: (reason) => this.end(this.isFinishing ? undefined : reason),
    });
    this.client.connect();
  }

  async allocate(request: ContainerRequest = {}): Promise<Container> {
    if (this.refusal) throw this.refusal;
    only('request', request, ['resource', 'labelExpression', 'priority', 'localStorage', 'signal']);
    const { signal } = request;
    signal?.throwIfAborted();
    const line = this.lineFor(request);
    const grant = new Pending<Container>();
    const withdraw = () => {
      line.waiting.delete(grant);
      this.recount(line);
      grant.reject(signal?.reason);
    };
    line.waiting.add(grant);
    this.recount(line);
    signal?.addEventListener('abort', withdraw);
    return grant.promise.finally(() => signal?.removeEventListener('abort', withdraw));
  }

  updateBlacklist(change: { add?: string[]; remove?: string[] }): void {
    only('change', change, ['add', 'remove']);
    this.client.changeBlacklist({
      additions: textList('add', change.add),
      removals: textList('remove', change.remove),
    });
  }

  reportProgress(fraction: number): void {
    demand(fraction >= 0 && fraction <= 1, 'fraction', fraction, 'from 0 to 1');
    this.client.report(JobProgress.create({ fraction }));
  }

  async finish(status: 'SUCCEEDED' | 'FAILED', diagnostics = ''): Promise<void> {
    demand(['SUCCEEDED', 'FAILED'].includes(status), 'status', status, 'SUCCEEDED or FAILED');
    if (!this.refusal) {
      this.isFinishing = true;
      this.refusal = new HeddleError({ code: 'ATTEMPT_OVER', attemptId: this.attemptId });
      this.client.finish({ status, diagnostics });
    }
    return this.outcome.promise;
  }

  private lineFor({ resource, labelExpression, priority = 0, localStorage }: ContainerRequest): Line {
    const type = localStorage?.type ?? 'DISK';
    demand(['SSD', 'DISK'].includes(type), 'localStorage.type', type, 'SSD or DISK');
    const ask = Ask.create({
      resource: sized(resource, DEFAULT_TASK_RESOURCE),
      labelExpression,
      priority: whole('priority', priority),
      localStorage,
    });
    const request = JSON.stringify(ask);
    let line = this.linesByRequest.get(request);
    if (!line) {
      line = { ask: { ...ask, id: this.lines.length }, waiting: new Set() };
      this.lines.push(line);
      this.linesByRequest.set(request, line);
    }
    return line;
  }

  private recount(line: Line): void {
    this.changedLines.add(line);
    this.sendAsksSoon();
  }

  private onNews(news: News): void {
    if (this.isFinishing) return;
    if (news.$case === 'grant') this.onGrant(news.value);
    else if (news.$case === 'refusal') this.onRefusal(news.value.askId, news.value.reason);
    else if (news.$case === 'completion') {
      this.endings.get(news.value.id)?.resolve(news.value);
      this.endings.delete(news.value.id);
    }
  }

  private onGrant(grant: Grant): void {
    const line = this.lines[grant.askId];
    const [first] = line?.waiting ?? [];
    if (line && first) {
      line.waiting.delete(first);
      first.resolve(this.containerOf(grant, line.ask));
    } else this.client.release(grant.containerId);
  }

  private onRefusal(askId: number, reason: Reason | undefined): void {
    const line = this.lines[askId];
    if (!line || !reason) return;
    for (const grant of line.waiting) grant.reject(new HeddleError(reason));
    line.waiting.clear();
    // At once, or the same request made again would look like a repeat, and never be answered.
    this.client.ask({ ...line.ask, count: 0 });
  }

  private containerOf(grant: Grant, ask: Ask): Container {
    const { containerId: id, node, partition } = grant;
    const ending = new Pending<ContainerReport>();
    this.endings.set(id, ending);
    let hasRun = false;
    const run: Container['run'] = async (command, options = {}) => {
      if (this.refusal) throw this.refusal;
      if (hasRun) throw new HeddleError({ code: 'BAD_REQUEST', detail: `${id} can run only one command` });
      only('options', options, ['environment']);
      const literalEnvironment = { ...storageEnvironment(ask), ...texts('environment', options.environment) };
      const spec = LaunchSpec.create({ command: shellText(command), literalEnvironment, files: this.job.files });
      hasRun = true;
      return containerReport(await this.launch(grant, spec, ending.promise));
    };
    return { id, node, partition, run, release: () => this.client.release(id) };
  }

  private async launch(grant: Grant, spec: LaunchSpec, ending: Promise<ContainerReport>): Promise<ContainerReport> {
    const { containerId } = grant;
    const refusal = this.endings.has(containerId) ? await this.launcher.start(grant, spec) : undefined;
    if (!refusal || !this.endings.has(containerId)) return ending;
    // The node may have started it and failed to say so, and then it runs on.
    if (refusal.retryable) this.client.revoke(containerId);
    else this.client.release(containerId);
    const report = await ending;
    return report.startedMs
      ? report
      : { ...report, exitStatus: ExitStatus.LAUNCH_FAILED, diagnostics: refusal.message };
  }

  /** Closes everything, so that the process can exit. With no reason, the outcome is durable. */
  private end(reason: Reason | undefined): void {
    this.client.close();
    this.channel.close();
    this.launcher.close();
    if (reason) {
      this.refusal = new HeddleError(reason);
      const grants = this.lines.flatMap(({ waiting }) => [...waiting]);
      for (const pending of [this.registration, this.outcome, ...grants, ...this.endings.values()])
        pending.reject(this.refusal);
    } else this.outcome.resolve();
    this.endings.clear();
  }
}
