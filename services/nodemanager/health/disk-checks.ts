import type { Reading } from '../core/fullness.ts';

type Readings = ReadonlyMap<string, Reading>;

/** Looks at directories. It is asked one thing at a time, and may answer before it returns. */
export interface DiskProbe {
  read(paths: readonly string[], done: (readings: Readings) => void): void;
}

/** Lets a burst of launches share checks of the disks. */
export class DiskChecks {
  /** Set during a check: those who asked since it began, and wait for the next. */
  private waiting: (() => void)[] | undefined;

  constructor(
    private readonly probe: DiskProbe,
    private readonly paths: readonly string[],
    private readonly record: (readings: Readings) => void,
  ) {}

  /** Calls `done` after a check that began no earlier than now. */
  request(done: () => void): void {
    if (this.waiting) this.waiting.push(done);
    else this.run([done]);
  }

  private run(callers: (() => void)[]): void {
    const next: (() => void)[] = [];
    this.waiting = next;
    this.probe.read(this.paths, (readings) => {
      this.record(readings);
      for (const done of callers) done();
      this.waiting = undefined;
      if (next.length > 0) this.run(next);
    });
  }
}
