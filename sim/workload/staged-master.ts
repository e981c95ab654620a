import { MasterClient } from '../../client/master/master-client.ts';
import { formatTaskAttemptId, parseAttemptId } from '../../lib/ids.ts';
import { ExitStatus } from '../../lib/protocol/exit-status.ts';
import { Ask, type Grant, LaunchSpec } from '../../lib/protocol/messages.ts';
import type { Ports } from '../../services/appmaster/runtime.ts';
import type { Master } from '../program.ts';
import type { TaskKind } from './workload.ts';

/**
 * The AppMaster of a job with several kinds of task, which Heddle's own cannot run. Tasks are numbered
 * through all the kinds. Whatever does not succeed runs again, and a later attempt repeats nothing that did.
 */
export class StagedMaster implements Master {
  private readonly succeeded = new Set<number>();

  /** `asked` is told when each kind is first asked for. */
  constructor(
    private readonly kinds: readonly TaskKind[],
    private readonly asked: (kind: TaskKind) => void,
  ) {}

  start(attemptId: string, ports: Ports): void {
    new Attempt(attemptId, ports, this.kinds, this.succeeded, this.asked).client.connect();
  }
}

interface Batch {
  askId: number;
  kind: TaskKind;
  /** The next to start is last. */
  waiting: number[];
}

class Attempt {
  readonly client: MasterClient;
  private readonly batches: Batch[];
  /** By container id. */
  private readonly running = new Map<string, { batch: Batch; task: number }>();
  private leftInStage = 0;

  constructor(
    private readonly attemptId: string,
    private readonly ports: Ports,
    kinds: readonly TaskKind[],
    private readonly succeeded: Set<number>,
    private readonly asked: (kind: TaskKind) => void,
  ) {
    let next = 0;
    this.batches = kinds.map((kind, askId) => {
      const tasks = Array.from({ length: kind.count }, () => next++);
      return { askId, kind, waiting: tasks.filter((task) => !succeeded.has(task)).reverse() };
    });
    this.client = new MasterClient(attemptId, ports.dial, ports.clock, {
      registered: () => this.beginStage(),
      news: (news) => {
        if (news.$case === 'grant') this.launch(news.value);
        if (news.$case === 'completion') this.onEnded(news.value.id, news.value.exitStatus === ExitStatus.SUCCESS);
        if (news.$case === 'refusal')
          this.client.finish({ status: 'FAILED', diagnostics: news.value.reason?.message ?? '' });
      },
      interrupted() {},
      ended: (reason) => ports.exit(reason ? 1 : 0),
    });
  }

  private beginStage(): void {
    const left = this.batches.filter(({ waiting }) => waiting.length > 0);
    if (left.length === 0) this.client.finish({ status: 'SUCCEEDED', diagnostics: '' });
    const stage = left.reduce((least, { kind }) => Math.min(least, kind.stage), Number.POSITIVE_INFINITY);
    for (const batch of left.filter(({ kind }) => kind.stage === stage)) {
      this.leftInStage += batch.waiting.length;
      this.ports.clock.after(batch.kind.delayMs, () => {
        this.asked(batch.kind);
        this.ask(batch);
      });
    }
  }

  private ask({ askId, kind, waiting }: Batch): void {
    this.client.ask(Ask.create({ id: askId, count: waiting.length, resource: kind.size, priority: kind.priority }));
  }

  private launch(grant: Grant): void {
    const batch = this.batches[grant.askId];
    const task = batch?.waiting.pop();
    if (!batch || task === undefined) {
      this.client.release(grant.containerId);
      return;
    }
    this.running.set(grant.containerId, { batch, task });
    const tag = formatTaskAttemptId({ ...parseAttemptId(this.attemptId), task });
    this.ports.launch(grant, LaunchSpec.create({ command: 'pretend', tag }), () => {
      this.client.release(grant.containerId);
      this.onEnded(grant.containerId, false);
    });
  }

  private onEnded(containerId: string, hasSucceeded: boolean): void {
    const ended = this.running.get(containerId);
    if (!ended) return;
    this.running.delete(containerId);
    if (hasSucceeded) {
      this.succeeded.add(ended.task);
      if (--this.leftInStage === 0) this.beginStage();
      return;
    }
    ended.batch.waiting.push(ended.task);
    this.ask(ended.batch);
  }
}
