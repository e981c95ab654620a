import { shellSubmission } from '../../client/shell-job.ts';
import { parseTaskAttemptId } from '../../lib/ids.ts';
import { ExitStatus } from '../../lib/protocol/exit-status.ts';
import { Ask, type ContainerReport, type Submission } from '../../lib/protocol/messages.ts';
import { explain } from '../../lib/reasons/reasons.ts';
import { findApplication } from '../../services/resourcemanager/core/applications/find.ts';
import { applicationReport } from '../../services/resourcemanager/core/reports/applications.ts';
import { type Application, isFinished, type State } from '../../services/resourcemanager/core/state.ts';
import type { SimulatedCluster } from '../cluster.ts';
import type { TaskResult, TaskRun } from '../program.ts';
import type { Meter, Meters } from './meters.ts';
import { type Fate, type Why, whyOf } from './result.ts';
import { StagedMaster } from './staged-master.ts';
import type { PlannedJob, TaskKind } from './workload.ts';

// On a failing node, a task ends after a tenth of its time, or this long if that is less.
const LONGEST_FAILURE_MS = 60_000;

/** What the jobs of one run share. Its times are the clock's. */
export interface World {
  cluster: SimulatedCluster;
  state: State;
  meters: Meters;
  failingNodes: Set<string>;
  /** When a container last began or ended, or something arrived. */
  activityMs: number;
  /** When a task last succeeded, or something arrived. */
  progressMs: number;
  longestTaskMs: number;
  /** When the last of the tasks that have started would end by itself. */
  busyUntilMs: number;
  ended(run: JobRun): void;
}

/** One job, from its submission until its last container has gone. */
export class JobRun {
  readonly application: Application;
  /** By container id. */
  private readonly live = new Map<string, Meter>();
  private readonly askedMs = new Map<TaskKind, number>();
  /** When a task that must run again lost its last container. */
  private readonly lostMs = new Map<number, number>();
  private readonly masterPartition: string;
  private masterGrantedMs: number | undefined;
  private hasRun = false;

  /** Throws a HeddleError if the job is refused. */
  constructor(
    readonly job: PlannedJob,
    private readonly world: World,
  ) {
    const { cluster, state } = world;
    const asked = (kind: TaskKind) => this.askedMs.has(kind) || this.askedMs.set(kind, state.now());
    const master = isPlain(job) ? undefined : new StagedMaster(job.kinds, asked);
    const who = { groups: job.groups, role: job.obeysAcls ? 'user' : 'admin' } as const;
    const id = cluster.submit(submissionOf(job, cluster), { master, task: (run) => this.startTask(run) }, who);
    this.application = findApplication(state, id);
    this.masterPartition = this.application.tenant?.master.label ?? '';
    const stopWatching = cluster.resourceManager?.runtime.watch(id, ({ container }) => {
      if (container) this.onContainer(container);
      if (this.live.size > 0 || !isFinished(this.application)) return;
      stopWatching?.();
      cluster.forget(id);
      world.activityMs = state.now();
      world.ended(this);
    });
  }

  /** Call once, when it has ended or the run has. */
  conclude(): { queue: string; fate: Fate; reasons: Why[] } {
    const { queue, outcome } = this.application.record;
    if (this.masterGrantedMs === undefined) {
      const meter = this.world.meters.of(queue, this.masterPartition);
      meter.neverStarted++;
      meter.endless.applicationWait ||= !outcome;
    }
    if (outcome?.status === 'SUCCEEDED') return { queue, fate: 'succeeded', reasons: [] };
    if (outcome) {
      const fate = outcome.status === 'KILLED' ? 'killed' : 'failed';
      return { queue, fate, reasons: [{ code: outcome.status, message: outcome.diagnostics }] };
    }
    const { reasons } = applicationReport(this.world.state, this.application);
    return {
      queue,
      fate: this.hasRun ? 'never finished' : 'never ran',
      reasons: (reasons.length > 0 ? reasons : [explain({ code: 'RUNS_FOR_EVER' })]).map(whyOf),
    };
  }

  /** Meters a live container in its present partition, from now on. */
  follow({ id, partition, resource }: ContainerReport): void {
    const old = this.live.get(id);
    if (!old) return;
    const { meters, state } = this.world;
    const meter = meters.of(old.queue, partition);
    const sizeMb = resource?.memoryMb ?? 0;
    old.use(-sizeMb, state.now());
    meter.use(sizeMb, state.now());
    this.live.set(id, meter);
  }

  private startTask({ node, task }: TaskRun): TaskResult {
    const { world } = this;
    const [kind, place] = kindOf(this.job, task);
    const nowMs = world.state.now();
    const wantedMs = this.lostMs.get(task) ?? this.askedMs.get(kind) ?? this.masterGrantedMs ?? nowMs;
    const partition = world.state.scheduler.nodes.get(node)?.partition.label ?? '';
    world.meters.of(this.application.record.queue, partition).containerWaitsMs.push(nowMs - wantedMs);
    this.hasRun = true;
    const fullMs = kind.durationMs(place);
    const result = world.failingNodes.has(node)
      ? { durationMs: Math.min(fullMs / 10, LONGEST_FAILURE_MS), exitCode: 1, stderr: 'This node fails its tasks.' }
      : { durationMs: fullMs, exitCode: 0 };
    if (Number.isFinite(result.durationMs)) {
      world.busyUntilMs = Math.max(world.busyUntilMs, nowMs + result.durationMs);
      world.longestTaskMs = Math.max(world.longestTaskMs, result.durationMs);
    }
    return result;
  }

  private onContainer(container: ContainerReport): void {
    const { world } = this;
    const { record } = this.application;
    const nowMs = world.state.now();
    const sizeMb = container.resource?.memoryMb ?? 0;
    const known = this.live.get(container.id);
    world.activityMs = nowMs;
    if (container.state !== 'COMPLETE') {
      if (known) return;
      const meter = world.meters.of(record.queue, container.partition);
      this.live.set(container.id, meter);
      meter.use(sizeMb, nowMs);
      if (this.masterGrantedMs === undefined) meter.applicationWaitsMs.push(nowMs - record.startedMs);
      this.masterGrantedMs ??= nowMs;
    } else if (known) {
      this.live.delete(container.id);
      known.use(-sizeMb, nowMs);
      if (container.exitStatus === ExitStatus.PREEMPTED) known.preemptions++;
      if (container.exitStatus === ExitStatus.SUCCESS) world.progressMs = nowMs;
      else this.lostMs.set(parseTaskAttemptId(container.tag)?.task ?? -1, nowMs);
    }
  }
}

/** Whether Heddle's own AppMaster can run it. */
const isPlain = ({ kinds }: PlannedJob) => kinds.length === 1 && kinds[0]?.delayMs === 0;

/** With the task's place among its kind. */
function kindOf({ kinds, name }: PlannedJob, task: number): [TaskKind, number] {
  let place = task;
  for (const kind of kinds) {
    if (place < kind.count) return [kind, place];
    place -= kind.count;
  }
  throw new Error(`${name} has no task ${task}`);
}

function submissionOf(job: PlannedJob, { configuration }: SimulatedCluster): Submission {
  const [first] = job.kinds;
  const shell = { command: 'pretend', taskCount: first?.count, resource: first?.size };
  const usual = shellSubmission(shell, configuration, job.masterSize);
  const plannedAsks = () => job.kinds.map(({ count, size }) => Ask.create({ count, resource: size }));
  return {
    ...usual,
    name: job.name,
    user: job.user,
    queue: job.queue ?? usual.queue,
    priority: job.priority,
    lifetimeMs: job.lifetimeMs,
    labelExpression: job.label ?? usual.labelExpression,
    masterAsk: Ask.create({ ...usual.masterAsk, labelExpression: job.masterLabel ?? usual.masterAsk?.labelExpression }),
    ...(!isPlain(job) && { plannedAsks: plannedAsks(), keepContainers: false }),
  };
}
