import { writeFileSync } from 'node:fs';
import { Configuration } from '../lib/config/configuration.ts';
import { taskKeys } from '../lib/config/keys/task.ts';
import { parseTaskAttemptId, type TaskAttemptIdParts } from '../lib/ids.ts';
import { attemptDirectory } from '../lib/mapreduce/layout.ts';
import { MapReduceJob, type MapReducePlan } from '../lib/protocol/messages.ts';
import { HeddleError } from '../lib/reasons/reasons.ts';
import { LocalDisks } from './local-disks.ts';
import { Reporter } from './reporter.ts';

const MB = 2 ** 20;
/** Node itself, its heap, and buffers that await collection. */
const RUNTIME_MB = 128;
const LEAST_SORT_MB = 4;

export const codeOf = (error: unknown): string => String((error as NodeJS.ErrnoException | undefined)?.code);

/** One attempt of a map or a reduce: what it is to do, and what it has to do it with. */
export class Task {
  readonly attemptId: string;
  readonly id: Required<TaskAttemptIdParts>;
  readonly node: string;
  readonly job: MapReduceJob;
  readonly configuration: Configuration;
  readonly reporter: Reporter;
  readonly disks: LocalDisks;
  /** For all that a map sorts and combines. */
  readonly sortBytes: number;
  private readonly memoryMb: number;

  constructor(
    readonly plan: MapReducePlan,
    readonly environment: Readonly<Record<string, string>>,
    readonly workDirectory: string,
  ) {
    this.attemptId = this.variable('HEDDLE_TASK_ATTEMPT_ID');
    this.id = parseTaskAttemptId(this.attemptId) ?? lacks('a task attempt id');
    this.node = this.variable('NM_HOST');
    this.job = plan.job ?? MapReduceJob.create();
    this.configuration = Configuration.of(plan.configuration);
    const mostCounters = this.configuration.get(taskKeys.mostCounters);
    this.reporter = new Reporter(this.variable('HEDDLE_NOTE'), this.id.type, mostCounters);
    this.disks = new LocalDisks(this.node, this.attemptId, environment);
    this.memoryMb = Number(this.variable('HEDDLE_TASK_MEMORY_MB'));
    // The other half is left to a streaming command.
    const fittingMb = Math.max((this.memoryMb - RUNTIME_MB) / 2, LEAST_SORT_MB);
    this.sortBytes = Math.floor(Math.min(this.configuration.get(taskKeys.sortMb), fittingMb) * MB);
  }

  /** Where its share of the job's output waits to be committed. */
  get outputDirectory(): string {
    return attemptDirectory(this.job.outputDirectory, this.id.applicationId, this.attemptId);
  }

  variable(name: string): string {
    return this.environment[name] || lacks(`$${name}`);
  }

  /** A line must fit in memory. This says so before the node kills the task without a word about lines. */
  lineCheck(source: string): (lineBytes: number) => void {
    const mostMb = this.memoryMb / 4;
    const key = `mapreduce.${this.id.type === 'm' ? 'map' : 'reduce'}.memory.mb`;
    return (lineBytes) => {
      if (lineBytes > mostMb * MB) throw new HeddleError({ code: 'TASK_LINE_TOO_LONG', source, mostMb, key });
    };
  }
}

export function lacks(lacking: string): never {
  throw new HeddleError({ code: 'NOT_A_TASK', lacking });
}

/** A full log disk loses lines, but need not fail the task. */
export function log(text: Buffer | string): void {
  try {
    writeFileSync(process.stderr.fd, text);
  } catch {}
}
