import type { ContainerReport, JobEvent, Reason, ToMaster, ToNode } from '../../../lib/protocol/messages.ts';
import type { Write } from '../store/store.ts';

export interface ApplicationChange {
  applicationId: string;
  container?: ContainerReport;
  event?: JobEvent;
}

/** What the core wants done. The caller makes every write durable before it sends or announces anything later. */
export type Effect =
  | { kind: 'write'; write: Write }
  | { kind: 'toNode'; node: string; message: ToNode }
  | { kind: 'toMaster'; attemptId: string; message: ToMaster }
  | { kind: 'endNodeSession'; node: string; reason: Reason }
  | { kind: 'endMasterSession'; attemptId: string; reason: Reason }
  | { kind: 'announce'; change: ApplicationChange }
  | { kind: 'log'; level: 'info' | 'warn'; fields: object; message: string };

const NO_EFFECTS: readonly Effect[] = [];

export class Outbox {
  private effects: Effect[] = [];

  add(effect: Effect): void {
    this.effects.push(effect);
  }

  write(write: Write): void {
    this.add({ kind: 'write', write });
  }

  toNode(node: string, message: ToNode): void {
    this.add({ kind: 'toNode', node, message });
  }

  announce(change: ApplicationChange): void {
    this.add({ kind: 'announce', change });
  }

  log(level: 'info' | 'warn', fields: object, message: string): void {
    this.add({ kind: 'log', level, fields, message });
  }

  take(): readonly Effect[] {
    const { effects } = this;
    if (effects.length === 0) return NO_EFFECTS;
    this.effects = [];
    return effects;
  }
}
