import { isInside } from '../core/directories.ts';
import type { Reading } from '../core/fullness.ts';

type Readings = ReadonlyMap<string, Reading>;

export interface Target {
  root: string;
  /** Directories below it that a launch may have failed to make. The root passes only if they could be made now. */
  suspects: string[];
}

/** Looks at directories. It is asked one thing at a time, and may answer before it returns. */
export interface DiskProbe {
  read(targets: readonly Target[], done: (readings: Readings) => void): void;
}

/** Lets a burst of launches share checks of the disks. */
export class DiskChecks {
  /** Set during a check: those who asked since it began, and wait for the next. */
  private waiting: (() => void)[] | undefined;
  private readonly suspects = new Set<string>();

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

  /** Checks look at these too, until their roots pass. */
  suspect(directories: readonly string[]): void {
    for (const directory of directories) this.suspects.add(directory);
  }

  private run(callers: (() => void)[]): void {
    const next: (() => void)[] = [];
    this.waiting = next;
    const below = (root: string) => [...this.suspects].filter((path) => isInside(path, root));
    const targets = this.paths.map((root) => ({ root, suspects: below(root) }));
    this.probe.read(targets, (readings) => {
      for (const { root, suspects } of targets) {
        const reading = readings.get(root);
        if (reading?.kind !== 'measured' || reading.refusedWrite) continue;
        for (const path of suspects) this.suspects.delete(path);
      }
      this.record(readings);
      for (const done of callers) done();
      this.waiting = undefined;
      if (next.length > 0) this.run(next);
    });
  }
}
