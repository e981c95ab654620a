import { isInside } from '../core/directories.ts';
import type { Reading } from '../core/fullness.ts';

type Readings = ReadonlyMap<string, Reading>;

const isWritable = (reading: Reading | undefined) => reading?.kind === 'measured' && !reading.refusedWrite;

export interface Target {
  root: string;
  /** Directories below it that a launch may have failed to make. The root passes only if they could be made now. */
  suspects: string[];
}

/** Looks at directories. It is asked one thing at a time, and may answer before it returns. */
export interface DiskProbe {
  read(targets: readonly Target[], done: (readings: Readings) => void): void;
}

/** A check costs as much as the rest of a launch, so a node that launches without a pause makes only so many. */
const LAUNCH_CHECKS = { inARow: 20, thenEveryMs: 100 };

/** Lets a burst of launches share checks of the disks. */
export class DiskChecks {
  /** Set during a check: those who wait for it. */
  private current: (() => void)[] | undefined;
  /** Set during a check: those who asked since it began, and wait for the next. */
  private waiting: (() => void)[] | undefined;
  private readonly suspects = new Set<string>();
  /** Each check for a launch moves this on. While it lies ahead, launches have had their share. */
  private nextLaunchCheckMs = 0;
  private wereAllWritable = false;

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

  /** As `request`, but in a long run of launches a recent check will do, unless it or a launch found trouble. */
  beforeLaunch(nowMs: number, done: () => void): void {
    const { inARow, thenEveryMs } = LAUNCH_CHECKS;
    // The upper bound is for a clock that was set back.
    const isEarly = nowMs < this.nextLaunchCheckMs && this.nextLaunchCheckMs <= nowMs + thenEveryMs;
    if (isEarly && this.wereAllWritable && this.suspects.size === 0) {
      // One that is under way may be about to find a disk hung.
      if (this.current) this.current.push(done);
      else done();
      return;
    }
    const earliestMs = nowMs - (inARow - 1) * thenEveryMs;
    this.nextLaunchCheckMs = Math.min(Math.max(this.nextLaunchCheckMs, earliestMs), nowMs) + thenEveryMs;
    this.request(done);
  }

  /** Checks look at these too, until their roots pass. */
  suspect(directories: readonly string[]): void {
    for (const directory of directories) this.suspects.add(directory);
  }

  private run(callers: (() => void)[]): void {
    const next: (() => void)[] = [];
    [this.current, this.waiting] = [callers, next];
    const below = (root: string) => [...this.suspects].filter((path) => isInside(path, root));
    const targets = this.paths.map((root) => ({ root, suspects: below(root) }));
    this.probe.read(targets, (readings) => {
      const writable = targets.filter(({ root }) => isWritable(readings.get(root)));
      for (const path of writable.flatMap(({ suspects }) => suspects)) this.suspects.delete(path);
      this.wereAllWritable = writable.length === targets.length;
      this.record(readings);
      for (const done of callers) done();
      [this.current, this.waiting] = [undefined, undefined];
      if (next.length > 0) this.run(next);
    });
  }
}
