import type { Effect } from './effects.ts';
import type { SpentRecord } from './records.ts';

export const MOST_SPENT_IDS = 100_000;

/** The container ids that must not start, each kept until its grant is too old to be used anyway. */
export class SpentIds {
  private readonly records = new Map<string, SpentRecord>();

  constructor(saved: readonly SpentRecord[]) {
    for (const record of saved) this.records.set(record.id, record);
  }

  get(containerId: string): SpentRecord | undefined {
    return this.records.get(containerId);
  }

  add(record: SpentRecord, nowMs: number): Effect[] {
    const effects: Effect[] = [{ kind: 'save', record }];
    this.records.set(record.id, record);
    for (const { id, untilMs } of this.records.values()) {
      if (untilMs > nowMs && this.records.size <= MOST_SPENT_IDS) break;
      this.records.delete(id);
      effects.push({ kind: 'erase', id });
    }
    return effects;
  }
}
