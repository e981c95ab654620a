import { renameSync, writeFileSync } from 'node:fs';
import type { TaskType } from '../lib/ids.ts';
import { TASK_COUNTERS } from '../lib/mapreduce/task-counters.ts';
import { TaskNote } from '../lib/protocol/messages.ts';
import { HeddleError } from '../lib/reasons/reasons.ts';
import { MOST_UNFETCHABLE } from './shuffle/plan.ts';

type CounterName = keyof typeof TASK_COUNTERS;

const NOTE_INTERVAL_MS = 500;
// With MOST_UNFETCHABLE, these keep a note within the 32 KiB that a node carries.
const MOST_STATUS_CHARACTERS = 512;
const MOST_OWN_COUNTER_BYTES = 24 * 1024;
const COUNTER_OVERHEAD_BYTES = 18;

const COUNTER_NAMES = Object.keys(TASK_COUNTERS) as CounterName[];

/** Keeps the task's note. It changes only on a sign of life, because a note that stays the same is how a task times out. */
export class Reporter {
  readonly counts = Object.fromEntries(COUNTER_NAMES.map((name) => [name, 0])) as Record<CounterName, number>;
  isShuffling = false;
  private readonly ownCounts = new Map<string, number>();
  private ownCounterBytes = 0;
  private readonly note = TaskNote.create();
  private phase = { from: 0, to: 0 };
  private writtenMs = Number.NEGATIVE_INFINITY;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    readonly path: string,
    private readonly type: TaskType,
    private readonly mostOwnCounters: number,
  ) {}

  /** Starts the phase that ends with the task's progress at `to`. */
  beginPhase(to: number): void {
    this.phase = { from: this.phase.to, to };
    this.advance(0);
  }

  /** Says how much of the phase is done. */
  advance(fraction: number): void {
    const { from, to } = this.phase;
    this.note.progress = from + (to - from) * Math.min(fraction, 1);
    this.tick();
  }

  /** A sign of life. It writes the note itself when that is due, as no timer fires during a sort or a merge. */
  tick(): void {
    this.note.activity++;
    const waitMs = this.writtenMs + NOTE_INTERVAL_MS - performance.now();
    if (waitMs <= 0) this.tryToWrite();
    else this.timer ??= setTimeout(() => this.tryToWrite(), waitMs).unref();
  }

  setStatus(status: string): void {
    this.note.status = status.slice(0, MOST_STATUS_CHARACTERS);
  }

  setUnfetchable(attemptIds: readonly string[]): void {
    this.note.unfetchable = attemptIds.slice(0, MOST_UNFETCHABLE);
    this.tryToWrite();
  }

  /** Adds to a counter of the job's own. */
  count(group: string, name: string, amount: number): void {
    const fullName = `${group}\t${name}`;
    const before = this.ownCounts.get(fullName);
    if (before === undefined) {
      const kept = this.ownCounts.size;
      this.ownCounterBytes += Buffer.byteLength(fullName) + COUNTER_OVERHEAD_BYTES;
      if (kept >= this.mostOwnCounters || this.ownCounterBytes > MOST_OWN_COUNTER_BYTES) {
        throw new HeddleError({ code: 'TOO_MANY_COUNTERS', kept, name: `${group},${name}` });
      }
    }
    // Past this, a note could not be decoded.
    const most = Number.MAX_SAFE_INTEGER;
    this.ownCounts.set(fullName, Math.max(-most, Math.min((before ?? 0) + amount, most)));
  }

  /** The last note. Unlike the others it must be written, or the job's counters would be wrong. */
  finish(): void {
    this.note.progress = 1;
    this.write();
  }

  /** If the disk is in trouble, the task's own files will say so better. */
  tryToWrite(): void {
    try {
      this.write();
    } catch {}
  }

  private write(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.writtenMs = performance.now();
    const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
    this.counts.cpuMs = Math.round((userCPUTime + systemCPUTime) / 1000);
    this.counts[this.type === 'm' ? 'peakMapMemoryBytes' : 'peakReduceMemoryBytes'] = maxRSS * 1024;
    const standardCounts = COUNTER_NAMES.map((name) => this.counts[name]);
    const counters = Object.fromEntries(this.ownCounts);
    const note = { ...this.note, counters, standardCounts, isShuffling: this.isShuffling };
    const draft = `${this.path}.new`;
    writeFileSync(draft, TaskNote.encode(note).finish());
    renameSync(draft, this.path);
  }
}
