import type { TaskType } from '../../../../lib/ids.ts';
import { countersIn, isPeakCounter, TASK_COUNTERS } from '../../../../lib/mapreduce/task-counters.ts';
import type { TaskNote } from '../../../../lib/protocol/messages.ts';
import type { Cause } from '../../../../lib/reasons/reasons.ts';
import type { Task } from '../task.ts';

const STANDARD_NAMES: ReadonlySet<string> = new Set(Object.values(TASK_COUNTERS));
// The counters travel in one event, which the ResourceManager takes up to 256 KiB.
const MOST_COUNTER_BYTES = 200_000;
const BYTES_BESIDE_NAME = 20;

/**
 * What each task's latest success counted. A task may run again, so sums would not do. Each counter is a column of
 * eight bytes a task, which is resident only where it is not zero.
 */
export class Counters {
  private readonly columns = new Map<string, Float64Array>();
  private readonly ownNames = new Set<string>();
  private ownBytes = 0;

  constructor(
    private readonly taskCounts: Record<TaskType, number>,
    private readonly mostOwn: number,
  ) {}

  /** Set once the tasks have too many counters of their own. */
  get excess(): Cause | undefined {
    const count = this.ownNames.size;
    const isOver = count > this.mostOwn || this.ownBytes > MOST_COUNTER_BYTES;
    return isOver ? { code: 'TOO_MANY_JOB_COUNTERS', count, most: this.mostOwn } : undefined;
  }

  record(task: Task, note: TaskNote | undefined): void {
    const row = this.rowOf(task);
    for (const column of this.columns.values()) if (column[row] !== 0) column[row] = 0;
    if (!note) return;
    for (const name in note.counters) this.addName(name);
    if (this.excess) return;
    for (const [name, value] of countersIn(note)) {
      const column = this.columns.get(name) ?? this.addColumn(name);
      if (value !== 0) column[row] = value;
    }
  }

  totalsOf(tasks: readonly Task[]): [name: string, value: number][] {
    if (this.excess || tasks.length === 0) return [];
    return Array.from(this.columns, ([name, column]) => {
      const combine = isPeakCounter(name) ? Math.max : boundedSum;
      return [name, tasks.reduce((total, task) => combine(total, column[this.rowOf(task)] ?? 0), 0)];
    });
  }

  private rowOf({ type, index }: Task): number {
    return type === 'm' ? index : this.taskCounts.m + index;
  }

  private addName(name: string): void {
    if (STANDARD_NAMES.has(name) || this.ownNames.has(name)) return;
    this.ownNames.add(name);
    this.ownBytes += new TextEncoder().encode(name).length + BYTES_BESIDE_NAME;
  }

  private addColumn(name: string): Float64Array {
    const column = new Float64Array(this.taskCounts.m + this.taskCounts.r);
    this.columns.set(name, column);
    return column;
  }
}

/** Past these bounds, a message could not be decoded. */
const boundedSum = (a: number, b: number) =>
  Math.max(Math.min(a + b, Number.MAX_SAFE_INTEGER), Number.MIN_SAFE_INTEGER);
