import { sameBytes } from '../../../lib/protocol/same-data.ts';
import type { ContainerRecord } from './records.ts';

export const NOTE_POLL_MS = 250;

interface Watched {
  note: Uint8Array | undefined;
  isUnsent: boolean;
  silentMs: number;
  lookedMs: number;
}

/** The notes of the running containers that take them. None of this is journalled: the files outlast a restart. */
export class Notes {
  private readonly watched = new Map<string, Watched>();

  get containerIds(): string[] {
    return [...this.watched.keys()];
  }

  watch({ id, notes }: ContainerRecord, nowMs: number): void {
    if (notes) this.watched.set(id, { note: undefined, isUnsent: false, silentMs: 0, lookedMs: nowMs });
  }

  has(containerId: string): boolean {
    return this.watched.has(containerId);
  }

  forget(containerId: string): void {
    this.watched.delete(containerId);
  }

  latest(containerId: string): Uint8Array | undefined {
    return this.watched.get(containerId)?.note;
  }

  /** Returns how long the note has stayed the same. Time in which this process did not run is left out. */
  look(containerId: string, note: Uint8Array | undefined, nowMs: number): number {
    const watched = this.watched.get(containerId);
    if (!watched) return 0;
    watched.silentMs += Math.min(Math.max(nowMs - watched.lookedMs, 0), 2 * NOTE_POLL_MS);
    watched.lookedMs = nowMs;
    if (note && !sameBytes(note, watched.note)) Object.assign(watched, { note, isUnsent: true, silentMs: 0 });
    return watched.silentMs;
  }

  /** True once for each change. */
  takeNews(containerId: string): boolean {
    const watched = this.watched.get(containerId);
    if (!watched?.isUnsent) return false;
    watched.isUnsent = false;
    return true;
  }
}
