import { closeSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import type { MapOutputIndex_Partition } from '../../lib/protocol/messages.ts';

/** One map's share of a partition, on this reducer's disk. */
export interface Segment {
  attemptId: string;
  path: string;
  bytes: number;
}

/** A segment as it arrives. Its writes block, which is what holds the sender back. */
export class SegmentFile {
  private file: { path: string; descriptor: number } | undefined;
  private bytes = 0;
  private checksum = 0;

  constructor(
    readonly attemptId: string,
    private readonly place: (attemptId: string) => string,
  ) {}

  append(data: Uint8Array): void {
    if (data.length === 0) return;
    if (!this.file) {
      const path = this.place(this.attemptId);
      this.file = { path, descriptor: openSync(path, 'w') };
    }
    writeFileSync(this.file.descriptor, data);
    this.bytes += data.length;
    this.checksum = crc32(data, this.checksum);
  }

  matches(written: MapOutputIndex_Partition): boolean {
    return this.bytes === written.bytes && this.checksum === written.crc32;
  }

  /** Undefined if it is empty. */
  keep(): Segment | undefined {
    const { file, attemptId, bytes } = this;
    this.file = undefined;
    if (file) closeSync(file.descriptor);
    return file && { attemptId, path: file.path, bytes };
  }

  discard(): void {
    const segment = this.keep();
    if (segment) rmSync(segment.path, { force: true });
  }
}
