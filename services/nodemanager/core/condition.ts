import type { Fault, NodeDescription } from '../../../lib/protocol/messages.ts';
import { explain } from '../../../lib/reasons/reasons.ts';
import type { Effect } from './effects.ts';

/** What is wrong with a node: its checkers' findings and its injected faults. Each change describes the node anew. */
export class Condition {
  private readonly reports = new Map<string, string>();
  private faults: Fault[] = [];

  constructor(private readonly sound: NodeDescription) {}

  get description(): NodeDescription {
    const reports = [...this.reports.values()];
    if (this.has('UNHEALTHY')) reports.push(explain({ code: 'UNHEALTHY_BY_FAULT', node: this.sound.name }).message);
    return { ...this.sound, healthReport: reports.join(';'), faults: this.faults };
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

  inject(fault: Fault): Effect[] {
    if (this.has(fault.kind)) return [];
    this.faults = [...this.faults, fault];
    return this.described();
  }

  clearFaults(): Effect[] {
    if (this.faults.length === 0) return [];
    this.faults = [];
    return this.described();
  }

  private described(): Effect[] {
    return [{ kind: 'describe', description: this.description }];
  }
}
