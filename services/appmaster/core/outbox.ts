import { JobEvent } from '../../../lib/protocol/messages.ts';
import type { Effect, LogLine } from './effects.ts';
import type { FileResult, Files } from './file-steps.ts';

/** Gathers what a job and its blacklist want done. */
export class Outbox {
  private effects: Effect[] = [];

  private replayedMs: number | undefined;

  constructor(private readonly clock: () => number) {}

  now(): number {
    return this.replayedMs ?? this.clock();
  }

  /** Runs `work` as if at an earlier time. An earlier AppMaster has already done what it asks for. */
  replay(atMs: number, work: () => void): void {
    const { length } = this.effects;
    this.replayedMs = atMs;
    work();
    this.replayedMs = undefined;
    this.effects.length = length;
  }

  add(effect: Effect): void {
    this.effects.push(effect);
  }

  log(level: LogLine['level'], logger: string, text: string): void {
    this.add({ kind: 'log', line: { level, logger, text } });
  }

  record(event: Partial<JobEvent>): void {
    this.add({ kind: 'event', event: JobEvent.create({ ...event, timeMs: this.now() }) });
  }

  /** Has the procedure's steps carried out, one after another. */
  perform<Result>(procedure: Files<Result>, done: (result: Result) => void): void {
    const resume = (result: FileResult) => {
      const next = procedure.next(result);
      if (next.done) done(next.value);
      else this.add({ kind: 'file', step: next.value, resume });
    };
    resume({});
  }

  take(): Effect[] {
    const { effects } = this;
    this.effects = [];
    return effects;
  }
}
