// Serves map outputs to the reducers of their own application.
import type { FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Principal } from '../../../lib/auth/tokens.ts';
import { formatTaskAttemptId, parseTaskAttemptId } from '../../../lib/ids.ts';
import { mapIndexFile, mapOutputFile } from '../../../lib/mapreduce/layout.ts';
import {
  type FetchMapOutputsRequest,
  type MapOutputChunk,
  MapOutputIndex,
  type MapOutputIndex_Partition,
  type NodeDescription,
} from '../../../lib/protocol/messages.ts';
import { explain, HeddleError, messageOf } from '../../../lib/reasons/reasons.ts';
import { applicationPath } from '../core/directories.ts';
import { openPlain } from '../files/plain-files.ts';

const CHUNK_BYTES = 128 * 1024;
/** Node has four threads for files, and one disk that hangs must not take them all. */
const READS_PER_DISK = 2;
/** Several times the index of 100,000 partitions. */
const MOST_INDEX_BYTES = 8 * 2 ** 20;
const NO_DATA = Buffer.alloc(0);

interface Disk {
  path: string;
  /** A turn lasts for one read, so a slow reducer holds up no other. */
  inTurn: LimitFunction;
}

interface OpenOutput {
  disk: Disk;
  file: FileHandle;
  part: MapOutputIndex_Partition;
}

export class ShuffleService {
  private readonly disks: Disk[];

  constructor(
    private readonly node: NodeDescription,
    private readonly isOnHungDisk: (path: string) => boolean,
  ) {
    this.disks = node.localDirectories.map(({ path }) => ({ path, inTurn: pLimit(READS_PER_DISK) }));
  }

  /** Reads only as fast as the caller takes the chunks. */
  async *fetch({ attemptIds, partition }: FetchMapOutputsRequest, caller: Principal): AsyncIterable<MapOutputChunk> {
    const { user, subject: applicationId = '' } = caller;
    for (const attemptId of attemptIds) requireMapOf(applicationId, attemptId);
    for (const attemptId of attemptIds) {
      const facts = { attemptId, node: this.node.name };
      let output: OpenOutput | undefined;
      try {
        output = await this.find(applicationPath(user, applicationId), attemptId, partition);
        if (output) yield* chunksOf(attemptId, output);
        else yield { attemptId, data: NO_DATA, problem: explain({ code: 'MAP_OUTPUT_MISSING', ...facts }) };
      } catch (error) {
        const problem = explain({ code: 'MAP_OUTPUT_UNREADABLE', ...facts, detail: messageOf(error) });
        yield { attemptId, data: NO_DATA, problem };
      } finally {
        await output?.file.close();
      }
    }
  }

  /** A broken disk matters only if no other has the output. */
  private async find(application: string, attemptId: string, partition: number): Promise<OpenOutput | undefined> {
    let trouble: unknown;
    for (const disk of this.disks) {
      if (this.isOnHungDisk(`${disk.path}/`)) continue;
      try {
        return await disk.inTurn(() => openOutput(disk, application, attemptId, partition));
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ENOENT') trouble ??= error;
      }
    }
    if (trouble) throw trouble;
    return undefined;
  }
}

function requireMapOf(applicationId: string, attemptId: string): void {
  const parts = parseTaskAttemptId(attemptId);
  if (parts?.type === 'm' && formatTaskAttemptId({ ...parts, applicationId }) === attemptId) return;
  throw new HeddleError({ code: 'NOT_OWN_MAP', attemptId, applicationId });
}

async function openOutput(disk: Disk, application: string, attemptId: string, partition: number): Promise<OpenOutput> {
  const part = (await readIndex(disk, join(application, mapIndexFile(attemptId)))).partitions[partition];
  if (!part || part.offset < 0) throw new Error(`it has no partition ${partition}`);
  const { file } = await openPlain(disk.path, join(application, mapOutputFile(attemptId)));
  return { disk, file, part };
}

async function readIndex(disk: Disk, path: string): Promise<MapOutputIndex> {
  const { file, stats } = await openPlain(disk.path, path);
  const bytes = stats.size;
  try {
    if (bytes > MOST_INDEX_BYTES) throw new Error('its index is too large');
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(bytes), 0, bytes, 0);
    return MapOutputIndex.decode(buffer.subarray(0, bytesRead));
  } finally {
    await file.close();
  }
}

async function* chunksOf(attemptId: string, { disk, file, part }: OpenOutput): AsyncIterable<MapOutputChunk> {
  if (part.bytes <= 0) yield { attemptId, data: NO_DATA, end: part };
  for (let sentBytes = 0; sentBytes < part.bytes; ) {
    const [length, position] = [Math.min(part.bytes - sentBytes, CHUNK_BYTES), part.offset + sentBytes];
    const { buffer, bytesRead } = await disk.inTurn(() => file.read(Buffer.allocUnsafe(length), 0, length, position));
    if (bytesRead === 0) throw new Error('it is shorter than its index says');
    sentBytes += bytesRead;
    yield { attemptId, data: buffer.subarray(0, bytesRead), end: sentBytes === part.bytes ? part : undefined };
  }
}
