// Pretend maps and reducers. They leave notes, shuffle and write part files as the real ones do, but hold no data.
import type { Cancel } from '../lib/clock.ts';
import type { Configuration } from '../lib/config/configuration.ts';
import { shuffleKeys } from '../lib/config/keys/shuffle.ts';
import { parseTaskAttemptId, type TaskType } from '../lib/ids.ts';
import { indexRanges } from '../lib/job/index-ranges.ts';
import { attemptDirectory } from '../lib/mapreduce/layout.ts';
import { ExitStatus } from '../lib/protocol/exit-status.ts';
import { type MapReduceJob, TaskNote } from '../lib/protocol/messages.ts';
import type { SimulatedCluster } from './cluster.ts';
import type { TaskIo, TaskResult, TaskRun } from './program.ts';

const TICK_MS = 250;
/** A real reducer reports a missing output sooner. This leaves time for a fault in between. */
const MISSING_PATIENCE_MS = 10_000;
export const TASKS_COUNTER = 'Pretend\tTasks';

export interface PretendAttempt {
  id: string;
  type: TaskType;
  task: number;
  node: string;
}

/** For a reducer, the time counts from the end of its shuffle. One that hangs leaves no note. */
export type Behaviour = (attempt: PretendAttempt) => Conduct;

interface Conduct extends TaskResult {
  hangs?: boolean;
  /** A reducer that reaches the ResourceManager, and no other node. */
  isWalledIn?: boolean;
}

type Answer = 'served' | 'missing' | 'silence';

/** What a part file holds. */
export interface Part {
  attemptId: string;
  /** The map attempts that a reducer fetched. */
  fetched: string[];
}

export class PretendMapReduce {
  /** The map attempts whose output is on their node's disk, and that node. */
  readonly outputs = new Map<string, string>();

  constructor(
    private readonly cluster: SimulatedCluster,
    readonly job: MapReduceJob,
    private readonly configuration: Configuration,
    private readonly behaviour: Behaviour,
  ) {}

  readonly task = ({ node, spec }: TaskRun): TaskResult => {
    const id = spec?.tag ?? '';
    const { applicationId = '', type = 'm', task = 0 } = parseTaskAttemptId(id) ?? {};
    const attempt = { id, type, task, node, applicationId };
    const skipped = indexRanges.parse(spec?.literalEnvironment.HEDDLE_FAILED_MAPS ?? '') ?? [];
    const result = this.behaviour(attempt);
    return { ...result, body: result.hangs ? () => () => {} : (io) => this.run(attempt, skipped, result, io) };
  };

  private run(attempt: PretendAttempt & { applicationId: string }, skipped: number[], result: Conduct, io: TaskIo) {
    const { clock } = this.cluster;
    const patienceMs = this.configuration.get(shuffleKeys.patienceMs);
    const shuffle = new Shuffle(attempt.type === 'r' ? this.job.mapCount : 0, skipped, patienceMs);
    let workedFromMs: number | undefined;
    let cancel: Cancel = () => {};
    const tick = () => {
      const nowMs = clock.now();
      if (!shuffle.isDone)
        shuffle.fetch(this.announced(attempt.applicationId), (id) => this.answer(id, attempt, result), nowMs);
      if (shuffle.isDone) workedFromMs ??= nowMs;
      const leftMs = result.durationMs - (nowMs - (workedFromMs ?? nowMs));
      const note = {
        progress: shuffle.isDone ? Math.max(1 - leftMs / result.durationMs || 0, 0.01) : 0,
        counters: { [TASKS_COUNTER]: 1 },
        unfetchable: shuffle.unfetchable,
        isShuffling: !shuffle.isDone,
        activity: Math.floor(nowMs / 1000),
      };
      io.note(TaskNote.encode(TaskNote.create(note)).finish());
      if (!shuffle.isDone || leftMs > 0) cancel = clock.after(shuffle.isDone ? Math.min(leftMs, 1000) : TICK_MS, tick);
      else if (result.exitCode !== 0) io.exit(result.exitCode, result.stderr);
      else io.exit(this.write(attempt, shuffle.fetched) ? 0 : 1);
    };
    cancel = clock.after(0, tick);
    return () => cancel();
  }

  /** What the ResourceManager would say, if it runs. */
  private announced(applicationId: string): string[] {
    const { resourceManager } = this.cluster;
    if (!resourceManager?.isServing) return [];
    const finished = resourceManager.runtime.state.applications.get(applicationId)?.finished.values() ?? [];
    return [...finished].filter(({ exitStatus }) => exitStatus === ExitStatus.SUCCESS).map(({ tag }) => tag);
  }

  private answer(attemptId: string, reducer: PretendAttempt, { isWalledIn }: Conduct): Answer {
    const { nodes, network } = this.cluster;
    const node = this.outputs.get(attemptId);
    if (node === undefined) return 'missing';
    const isReached = isWalledIn ? node === reducer.node : network.reaches(reducer.node, node);
    return isReached && nodes.get(node)?.process?.isPaused === false ? 'served' : 'silence';
  }

  private write(
    { id, type, task, node, applicationId }: PretendAttempt & { applicationId: string },
    fetched: string[],
  ) {
    const { reduceCount, outputDirectory } = this.job;
    if (type === 'm' && reduceCount > 0) {
      this.outputs.set(id, node);
      return true;
    }
    const { files } = this.cluster;
    const path = attemptDirectory(outputDirectory, applicationId, id);
    const text = JSON.stringify({ attemptId: id, fetched } satisfies Part);
    files.apply({ kind: 'makeFolder', path });
    return !files.apply({ kind: 'write', path: `${path}/part-${task}`, text }).error;
  }
}

/** Takes any one successful attempt of each map. */
class Shuffle {
  readonly fetched: string[] = [];
  unfetchable: string[] = [];
  private readonly lacking: Set<number>;
  private readonly reportAtMs = new Map<string, number>();

  constructor(
    mapCount: number,
    skipped: readonly number[],
    private readonly patienceMs: number,
  ) {
    this.lacking = new Set([...Array(mapCount).keys()].filter((map) => !skipped.includes(map)));
  }

  get isDone(): boolean {
    return this.lacking.size === 0;
  }

  fetch(announced: readonly string[], ask: (attemptId: string) => Answer, nowMs: number): void {
    const isLacking = (id: string) => id.includes('_m_') && this.lacking.has(parseTaskAttemptId(id)?.task ?? -1);
    for (const id of announced) {
      if (!isLacking(id)) continue;
      const answer = ask(id);
      if (answer === 'served') {
        this.lacking.delete(parseTaskAttemptId(id)?.task ?? -1);
        this.fetched.push(id);
      } else if (!this.reportAtMs.has(id))
        this.reportAtMs.set(id, nowMs + (answer === 'missing' ? MISSING_PATIENCE_MS : this.patienceMs));
    }
    this.unfetchable = [...this.reportAtMs].filter(([id, atMs]) => isLacking(id) && nowMs >= atMs).map(([id]) => id);
  }
}
