import { randomBytes } from 'node:crypto';
import { appendFileSync, rmSync, statfsSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Cancel, every } from '../../../lib/clock.ts';
import type { Log } from '../../../lib/log.ts';
import type { Reason } from '../../../lib/protocol/messages.ts';
import { explain } from '../../../lib/reasons/reasons.ts';
import { systemClock } from '../../../lib/system/clock.ts';
import { dataFileIn, usedBytes } from './lmdb-file.ts';

const REFILL_PERIOD_MS = 500;
const BLOCK_BYTES = 2 ** 20;

export const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

/** Really takes the space, which a sparse or compressible file would not. */
function extend(path: string, toBytes: number): void {
  let block: Buffer | undefined;
  for (let missing = toBytes - sizeOf(path); missing > 0; missing -= BLOCK_BYTES) {
    block ??= randomBytes(BLOCK_BYTES);
    appendFileSync(path, block.subarray(0, missing), { mode: 0o600 });
  }
}

/** A file that holds disk space back for the jobs that are running when the disk fills. */
export class Reserve {
  /** Set while the space is not held. */
  shortage: Reason | undefined;
  readonly close: Cancel;
  private readonly file: string;

  /** `path` is the store's directory. */
  constructor(
    private readonly path: string,
    private readonly bytes: number,
    private readonly log: Log,
  ) {
    this.file = join(path, 'reserve');
    // Filling it can wait, and so does not slow the start.
    if (!this.isHeld() && !this.hasRoom()) this.noteShortage();
    this.close = every(systemClock, REFILL_PERIOD_MS, () => this.review());
  }

  /** False if there was nothing to give up. No write may be in flight. */
  spend(): boolean {
    if (this.shortage || this.bytes === 0) return false;
    this.noteShortage();
    try {
      rmSync(this.file, { force: true });
      // Whatever filled the disk would take the space at once, so it moves to where LMDB writes its next pages.
      extend(dataFileIn(this.path), usedBytes(this.path) + this.bytes);
    } catch {
      // The retry shows whether what it got is enough.
    }
    return true;
  }

  private review(): void {
    if (!this.fill()) {
      if (!this.shortage) this.noteShortage();
    } else if (this.shortage) {
      this.shortage = undefined;
      this.log.info({ path: this.path }, 'the disk has room again, so new jobs are taken');
    }
  }

  private isHeld(): boolean {
    return sizeOf(this.file) === this.bytes;
  }

  /** As much again must stay free, so that the reserve is not itself what fills the disk. */
  private hasRoom(): boolean {
    const { bavail, bsize } = statfsSync(this.path);
    return bavail * bsize >= 2 * this.bytes;
  }

  private fill(): boolean {
    try {
      if (this.isHeld()) return true;
      rmSync(this.file, { force: true });
      if (this.hasRoom()) extend(this.file, this.bytes);
      return this.isHeld();
    } catch {
      // A disk that has turned read-only refuses even this.
      rm(this.file, { force: true }).catch(() => {});
      return false;
    }
  }

  private noteShortage(): void {
    this.shortage = explain({ code: 'STORE_DISK_FULL', path: this.path, neededBytes: 2 * this.bytes });
    this.log.warn({ reason: this.shortage.message }, 'refusing new jobs');
  }
}
