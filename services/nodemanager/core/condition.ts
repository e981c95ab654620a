import type { Fault, NodeDescription, NodeDirectory } from '../../../lib/protocol/messages.ts';
import { explain, HeddleError } from '../../../lib/reasons/reasons.ts';
import { Disks, isAimedAt, isDiskFault } from './disks.ts';
import type { Effect } from './effects.ts';
import type { DiskPolicy, Reading } from './fullness.ts';

/** What is wrong with a node: its checkers' findings, its disks and its faults. Each change describes the node anew. */
export class Condition {
  readonly disks: Disks;
  private readonly reports = new Map<string, string>();
  private faults: Fault[] = [];
  /** Every container's start and end reads these, so they are kept until something changes. */
  private known: { description: NodeDescription; directories: NodeDirectory[] } | undefined;

  constructor(
    private readonly sound: NodeDescription,
    policy: DiskPolicy,
  ) {
    this.disks = new Disks(sound, policy);
  }

  get description(): NodeDescription {
    return this.present().description;
  }

  private present() {
    if (this.known) return this.known;
    const directories = this.disks.describe(this.faults);
    const reports = [
      ...this.reports.values(),
      ...this.disks.shortage('local', directories.localDirectories),
      ...this.disks.shortage('log', directories.logDirectories),
    ];
    if (this.disks.stateProblem) reports.push(this.disks.stateProblem.message);
    if (this.has('UNHEALTHY')) reports.push(explain({ code: 'UNHEALTHY_BY_FAULT', node: this.sound.name }).message);
    // A task that filled the disk must end by itself and be charged. Killed for nothing, it would fill it again for ever.
    const isOnlyFull =
      this.reports.size === 0 && !this.has('UNHEALTHY') && this.disks.lacksOnlySpace(Object.values(directories));
    const drains = this.sound.drains || (reports.length > 0 && isOnlyFull);
    const description = { ...this.sound, ...directories, healthReport: reports.join(';'), drains, faults: this.faults };
    this.known = { description, directories: Object.values(directories).flat() };
    return this.known;
  }

  /** Local and log together. */
  get directories(): readonly NodeDirectory[] {
    return this.present().directories;
  }

  /** Set while tasks must fail. */
  get lastWordsOfTasks(): string | undefined {
    if (!this.has('TASKS_FAIL')) return undefined;
    return explain({ code: 'TASK_FAILED_BY_FAULT', node: this.sound.name }).message;
  }

  has(kind: Fault['kind']): boolean {
    return this.faults.some((fault) => fault.kind === kind);
  }

  report(checker: string, report: string): Effect[] {
    if (report === (this.reports.get(checker) ?? '')) return [];
    if (report) this.reports.set(checker, report);
    else this.reports.delete(checker);
    return this.described();
  }

  recordDisks(readings: ReadonlyMap<string, Reading>): Effect[] {
    this.known = undefined;
    return this.disks.record(readings) ? this.described() : [];
  }

  inject(given: Fault): Effect[] {
    const fault = { kind: given.kind, disk: (isDiskFault(given) && given.disk) || undefined };
    const { directories } = this;
    if (fault.disk && !directories.some((directory) => isAimedAt(fault, directory))) {
      const known = directories.map(({ path, type }) => `[${type}]${path}`);
      throw new HeddleError({ code: 'FAULT_ON_UNKNOWN_DISK', node: this.sound.name, disk: fault.disk, known });
    }
    if (this.faults.some(({ kind, disk }) => kind === fault.kind && disk === fault.disk)) return [];
    this.faults = [...this.faults, fault];
    return this.described();
  }

  clearFaults(): Effect[] {
    if (this.faults.length === 0) return [];
    this.faults = [];
    return this.described();
  }

  private described(): Effect[] {
    this.known = undefined;
    return [{ kind: 'describe', description: this.description }];
  }
}
