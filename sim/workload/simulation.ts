import { jobKeys } from '../../lib/config/keys/job.ts';
import { explain, HeddleError } from '../../lib/reasons/reasons.ts';
import { replaceLabels } from '../../services/resourcemanager/core/nodes/labels.ts';
import { refreshQueues } from '../../services/resourcemanager/core/queues.ts';
import { SimulatedCluster } from '../cluster.ts';
import { JobRun, type World } from './job-run.ts';
import { Meters } from './meters.ts';
import { FATES, type Fate, type RunResult, type Trouble, type Why, whyOf } from './result.ts';
import type { Change, NodeAction, PlannedJob, QueueFiles, Setup } from './workload.ts';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
// A lifetime that ends later than this stands for none.
const FARTHEST_DEADLINE_MS = 31 * DAY_MS;

/** A workload on a simulated cluster. Call `step` until it returns false, then `result`. */
export class Simulation {
  private readonly world: World;
  private readonly startMs: number;
  /** When the last job arrives or the last event happens. */
  private readonly scheduleEndMs: number;
  /** Longer than any wait of the cores for a timer, so that a silence this long is final. */
  private readonly patienceMs: number;
  private readonly open = new Set<JobRun>();
  private readonly fates = new Map<PlannedJob, Pick<Trouble, 'queue' | 'fate' | 'reasons'>>();
  private readonly events: RunResult['events'] = [];
  /** By application id. */
  private readonly names = new Map<string, string>();
  private acceptedFiles: QueueFiles | undefined;
  private cutShort: Why | null = null;

  /** `jobs` and the events are in order of time. */
  constructor(
    { configuration, nodes, events }: Setup,
    private readonly jobs: readonly PlannedJob[],
  ) {
    const cluster = new SimulatedCluster(configuration, { audits: false, impliesBeats: true });
    const { clock } = cluster;
    cluster.disk.keepsWrites = false;
    cluster.nodesKeepRecords = events.some(({ change }) => change.kind === 'restart');
    const state = cluster.call((started) => started);
    this.startMs = clock.now();
    this.scheduleEndMs = this.startMs + Math.max(jobs.at(-1)?.atMs ?? 0, events.at(-1)?.atMs ?? 0);
    const { nodeExpiryMs, scheduler, setAside } = state.settings;
    const timersMs = [nodeExpiryMs, scheduler.preemption.warningMs, configuration.get(jobKeys.retryIntervalMs)];
    const delayMs = jobs.flatMap(({ kinds }) => kinds).reduce((most, kind) => Math.max(most, kind.delayMs), 0);
    this.patienceMs = HOUR_MS + Math.min(Math.max(...timersMs, setAside.memoryMs, delayMs), FARTHEST_DEADLINE_MS);
    this.world = {
      cluster,
      state,
      meters: new Meters(state),
      failingNodes: new Set(),
      activityMs: this.scheduleEndMs,
      progressMs: this.scheduleEndMs,
      busyUntilMs: 0,
      longestTaskMs: 0,
      ended: (run) => this.conclude(run),
    };
    for (const node of nodes) cluster.addNode(node);
    clock.advance(0);
    this.playInTurn(events, ({ atMs, title, change }) =>
      this.events.push({ atMs, title, refusal: refusalOf(() => this.apply(change)) }),
    );
    this.playInTurn(jobs, (job) => {
      const refusal = refusalOf(() => this.submit(job));
      if (refusal) this.fates.set(job, { queue: job.queue ?? '', fate: 'refused', reasons: [refusal] });
    });
  }

  get progress(): { elapsedMs: number; endedJobs: number } {
    return { elapsedMs: this.world.state.now() - this.startMs, endedJobs: this.fates.size };
  }

  /** Returns whether anything more can happen. */
  step(): boolean {
    const { cluster, meters, state } = this.world;
    cluster.clock.advance(meters.stepMs);
    meters.sample();
    const nowMs = state.now();
    if (nowMs < this.scheduleEndMs) return true;
    if (this.open.size === 0) return false;
    const { activityMs, progressMs, busyUntilMs, longestTaskMs } = this.world;
    const isStill = nowMs > Math.max(activityMs, busyUntilMs, this.scheduleEndMs) + this.patienceMs;
    const isFutile = nowMs > Math.max(progressMs, this.scheduleEndMs) + this.patienceMs + DAY_MS + 4 * longestTaskMs;
    if (!(isStill || isFutile) || this.awaitsDeadline()) return true;
    if (!isStill) this.cutShort = whyOf(explain({ code: 'NO_PROGRESS' }));
    return false;
  }

  result(): RunResult {
    for (const run of this.open) this.conclude(run);
    const { state, meters, activityMs } = this.world;
    const endMs = Math.max(activityMs, this.scheduleEndMs) - this.startMs;
    const { stepMs, queues } = meters.results(endMs);
    const fates = [...this.fates.values()].map(({ fate }) => fate);
    const countOf = (fate: Fate) => fates.filter((each) => each === fate).length;
    return {
      mode: state.settings.policy.name,
      endMs,
      stepMs,
      cutShort: this.cutShort,
      jobs: Object.fromEntries(FATES.map((fate) => [fate, countOf(fate)])) as RunResult['jobs'],
      containers: queues.reduce((count, { containerWaits }) => count + containerWaits.count, 0),
      preemptions: queues.reduce((count, { preemptions }) => count + preemptions, 0),
      queues: queues.map((queue) => ({ ...queue, usualReason: queue.usualReason && this.named(queue.usualReason) })),
      troubles: this.jobs.flatMap((job) => {
        const ending = this.fates.get(job);
        if (!ending || ending.fate === 'succeeded') return [];
        const reasons = ending.reasons.map((why) => this.named(why));
        return { job: job.name, atMs: job.atMs, user: job.user, ...ending, reasons };
      }),
      events: this.events,
    };
  }

  /** Sets one timer at a time, since the clock is quickest with few. */
  private playInTurn<Item extends { atMs: number }>(
    items: readonly Item[],
    play: (item: Item) => void,
    next = 0,
  ): void {
    const item = items[next];
    if (!item) return;
    const { clock } = this.world.cluster;
    clock.after(this.startMs + item.atMs - clock.now(), () => {
      play(item);
      this.playInTurn(items, play, next + 1);
    });
  }

  private submit(job: PlannedJob): void {
    const run = new JobRun(job, this.world);
    this.open.add(run);
    this.names.set(run.application.record.id, job.name);
  }

  /** Ids mean nothing outside the run, so the workload's names take their place. */
  private named({ code, message }: Why): Why {
    return { code, message: message.replace(/application_\d+_\d+/g, (id) => this.names.get(id) ?? id) };
  }

  private conclude(run: JobRun): void {
    if (this.open.delete(run)) this.fates.set(run.job, run.conclude());
  }

  /** A job that is killed for being late may make room for others. */
  private awaitsDeadline(): boolean {
    const { unfinished, now } = this.world.state;
    return [...unfinished].some(({ record, submission }) =>
      [record.expiresMs, record.startedMs + submission.startTimeoutMs].some(
        (atMs) => atMs > now() - HOUR_MS && atMs < now() + FARTHEST_DEADLINE_MS,
      ),
    );
  }

  private apply(change: Change): void {
    const { cluster } = this.world;
    switch (change.kind) {
      case 'join':
        for (const node of change.nodes) cluster.addNode(node);
        return;
      case 'relabel':
        cluster.call((state) => replaceLabels(state, { labels: change.labels, failOnUnknownNodes: false }));
        this.followContainersOn(Object.keys(change.labels));
        return;
      case 'refresh': {
        const { files, queues } = change.read(this.acceptedFiles);
        cluster.call((state) => refreshQueues(state, queues));
        this.acceptedFiles = files;
        return;
      }
      default:
        for (const name of change.names) this.actOn(name, change.kind);
    }
  }

  /** No watcher is told when a container changes partition with its node. */
  private followContainersOn(nodes: readonly string[]): void {
    const runs = new Map(Array.from(this.open, (run) => [run.application, run]));
    for (const name of nodes) {
      for (const { application, report } of this.world.state.nodes.get(name)?.containers ?? [])
        runs.get(application)?.follow(report);
    }
  }

  private actOn(name: string, action: NodeAction): void {
    const { cluster, failingNodes } = this.world;
    const node = cluster.nodes.get(name);
    if (action === 'leave') node?.shutdown();
    if (action === 'crash') node?.powerOff();
    if (action === 'restart') node?.restart();
    if (action === 'fail') failingNodes.add(name);
    if (action === 'mend') failingNodes.delete(name);
  }
}

function refusalOf(attempt: () => void): Why | null {
  try {
    attempt();
    return null;
  } catch (error) {
    if (error instanceof HeddleError) return whyOf(error.reason);
    throw error;
  }
}
