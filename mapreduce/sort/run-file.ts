// A run is a file of sorted records, one partition after another. Spills, map outputs and fetched segments are all runs.
// A record is the length of its key and that of its value, as varints, and then both.
import { closeSync, openSync, readSync, writeFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { BLOCK_BYTES } from '../lines.ts';
import { copyBytes, Pair, type Records, withRoom } from '../records.ts';
import type { Task } from '../task.ts';

interface Partition {
  offset: number;
  bytes: number;
  /** A fetched segment has none: it was checked as it arrived. */
  crc32?: number;
}

export interface Run {
  path: string;
  bytes: number;
  partitions: Partition[];
}

const MOST_HEADER_BYTES = 10;
const READ_BYTES = 64 * 1024;

/** Takes the partitions one at a time, so that only one's files are open. */
export function writeRun(task: Task, path: string, partitions: Iterable<Records>): Run {
  const file = task.disks.guard(path, () => openSync(path, 'w'));
  try {
    const writer = new RunWriter(task, path, file);
    const index = Array.from(partitions, (records) => writer.writePartition(records));
    return { path, bytes: writer.writtenBytes, partitions: index };
  } finally {
    task.disks.guard(path, () => closeSync(file));
  }
}

class RunWriter {
  writtenBytes = 0;
  private block: Buffer = Buffer.allocUnsafeSlow(2 * BLOCK_BYTES);
  private checksum = 0;

  constructor(
    private readonly task: Task,
    private readonly path: string,
    private readonly file: number,
  ) {}

  writePartition(records: Records): Partition {
    const offset = this.writtenBytes;
    const { counts } = this.task.reporter;
    this.checksum = 0;
    let at = 0;
    for (let pair = records(); pair; pair = records()) {
      const { bytes, keyStart, keyEnd, valueStart, valueEnd } = pair;
      const block = withRoom(this.block, at + MOST_HEADER_BYTES + keyEnd - keyStart + valueEnd - valueStart, at);
      this.block = block;
      at = writeLength(block, writeLength(block, at, keyEnd - keyStart), valueEnd - valueStart);
      if (keyEnd === valueStart) at = copyBytes(bytes, keyStart, valueEnd, block, at);
      else at = copyBytes(bytes, valueStart, valueEnd, block, copyBytes(bytes, keyStart, keyEnd, block, at));
      counts.spilledRecords++;
      if (at < BLOCK_BYTES) continue;
      this.flush(at);
      at = 0;
    }
    if (at > 0) this.flush(at);
    return { offset, bytes: this.writtenBytes - offset, crc32: this.checksum };
  }

  private flush(bytes: number): void {
    const { disks, reporter } = this.task;
    const data = this.block.subarray(0, bytes);
    disks.guard(this.path, () => writeFileSync(this.file, data));
    this.checksum = crc32(data, this.checksum);
    this.writtenBytes += bytes;
    reporter.counts.fileBytesWritten += bytes;
    reporter.tick();
  }
}

function writeLength(block: Buffer, start: number, length: number): number {
  let at = start;
  let rest = length;
  for (; rest >= 0x80; rest >>>= 7) block[at++] = rest | 0x80;
  block[at] = rest;
  return at + 1;
}

/** Reads one partition of a run, and checks it against its checksum on reaching the end. */
export class RunReader {
  private readonly file: number;
  private readonly pair = new Pair();
  private block: Buffer;
  private at = 0;
  private end = 0;
  private readBytes = 0;
  private checksum = 0;

  constructor(
    private readonly task: Task,
    private readonly path: string,
    private readonly partition: Partition,
    private readonly onRead: (bytes: number) => void,
  ) {
    this.file = task.disks.guard(path, () => openSync(path, 'r'));
    this.block = Buffer.allocUnsafeSlow(Math.min(READ_BYTES, partition.bytes));
  }

  /** Not to be called again once it has given undefined. */
  next(): Pair | undefined {
    if (this.end - this.at < MOST_HEADER_BYTES) {
      this.fill(Math.min(MOST_HEADER_BYTES, this.remainingBytes));
      if (this.at === this.end) return this.finish();
    }
    const keyBytes = this.readLength();
    const valueBytes = this.readLength();
    if (this.end - this.at < keyBytes + valueBytes) this.fill(keyBytes + valueBytes);
    this.pair.set(this.block, this.at, keyBytes, valueBytes);
    this.at += keyBytes + valueBytes;
    return this.pair;
  }

  private get remainingBytes(): number {
    return this.end - this.at + this.partition.bytes - this.readBytes;
  }

  private readLength(): number {
    let length = 0;
    for (let shift = 0; this.at < this.end; shift += 7) {
      const byte = this.block[this.at++] as number;
      length |= (byte & 0x7f) << shift;
      if (byte < 0x80) return length >>> 0;
    }
    throw this.damage();
  }

  private fill(neededBytes: number): void {
    if (neededBytes > this.remainingBytes) throw this.damage();
    const { task, partition } = this;
    this.end = this.block.copy(this.block, 0, this.at, this.end);
    this.at = 0;
    this.block = withRoom(this.block, neededBytes, this.end);
    while (this.end < neededBytes) {
      const wanted = Math.min(Math.max(READ_BYTES, neededBytes - this.end), partition.bytes - this.readBytes);
      const room = this.block.subarray(this.end, this.end + wanted);
      const position = partition.offset + this.readBytes;
      const bytes = task.disks.guard(this.path, () => readSync(this.file, room, 0, room.length, position));
      if (bytes === 0) throw this.damage();
      this.checksum = crc32(room.subarray(0, bytes), this.checksum);
      this.end += bytes;
      this.readBytes += bytes;
      task.reporter.counts.fileBytesRead += bytes;
      this.onRead(bytes);
    }
  }

  private finish(): undefined {
    closeSync(this.file);
    if (this.checksum !== (this.partition.crc32 ?? this.checksum)) throw this.damage();
    return undefined;
  }

  private damage(): HeddleError {
    return new HeddleError({ code: 'SPILL_DAMAGED', path: this.path });
  }
}
