import { open, readdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { type Cancel, every } from '../../lib/clock.ts';
import { parseContainerId } from '../../lib/ids.ts';
import type { LogChunk, NodeDescription, ReadLogsRequest } from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { systemClock } from '../../lib/system/clock.ts';
import { OUTPUT_FILES, READ_PLAIN_FILE } from './containers/output.ts';
import { watchPath } from './storage/watch.ts';

const CHUNK_BYTES = 256 * 1024;
/** For file systems that announce no changes. */
const POLL_MS = 500;

export interface Containers {
  isRunning(containerId: string): boolean;
  onContainerEnd(listener: (containerId: string) => void): Cancel;
}

/** Reads only as fast as the caller takes the chunks. */
export async function* readLogs(
  node: NodeDescription,
  containers: Containers,
  request: ReadLogsRequest,
  cancelled: AbortSignal,
): AsyncGenerator<LogChunk> {
  const { containerId, follow } = request;
  const reader = new LogReader(await findLogDirectory(node, containerId), request);
  if (!follow) {
    await reader.requireFiles();
    yield* reader.readNews();
    return;
  }
  let wake = () => {};
  const subscriptions = [
    watchPath(reader.directory, () => wake()),
    containers.onContainerEnd((id) => id === containerId && wake()),
    every(systemClock, POLL_MS, () => wake()),
  ];
  try {
    for (let isRunning = true; isRunning && !cancelled.aborted; ) {
      // Both come before the reading, so that nothing written during it is missed.
      const changed = new Promise<void>((resolve) => {
        wake = resolve;
      });
      isRunning = containers.isRunning(containerId);
      yield* reader.readNews();
      if (isRunning) await changed;
    }
    if (!reader.hasOpenedAny) await reader.requireFiles();
  } finally {
    for (const cancel of subscriptions) cancel();
  }
}

async function findLogDirectory(node: NodeDescription, containerId: string): Promise<string> {
  const { applicationId } = parseContainerId(containerId);
  for (const root of node.logDirectories) {
    const directory = join(await realpath(root.path).catch(() => root.path), applicationId, containerId);
    if (await isFreeOfLinks(directory)) return directory;
  }
  throw new HeddleError({ code: 'NO_LOGS_ON_NODE', containerId, node: node.name });
}

const isFreeOfLinks = async (path: string) => (await realpath(path).catch(() => undefined)) === path;

interface Cursor {
  offset: number;
  allowanceBytes: number;
  /** The file's size at the last reading. */
  fileBytes: number;
}

/** One caller's place in each of a container's log files. */
class LogReader {
  private readonly cursors = new Map<string, Cursor>();

  constructor(
    readonly directory: string,
    private readonly request: ReadLogsRequest,
  ) {}

  get hasOpenedAny(): boolean {
    return this.cursors.size > 0;
  }

  async requireFiles(): Promise<void> {
    const { containerId } = this.request;
    const files = await this.present();
    const file = this.request.files.find((name) => !files.includes(name));
    if (file !== undefined) throw new HeddleError({ code: 'NO_SUCH_LOG_FILE', containerId, file, files });
  }

  /** What has been written since the last reading. */
  async *readNews(): AsyncGenerator<LogChunk> {
    const present = await this.present();
    const { files, follow } = this.request;
    // Only a name from the directory's own listing is ever opened, so no path leads out of it.
    for (const file of files.length > 0 ? new Set(files.filter((name) => present.includes(name))) : present) {
      const facts = yield* this.readFile(file);
      if (facts && !follow) yield { file, data: Buffer.alloc(0), ...facts };
    }
  }

  /** stdout and stderr count even in the moment before the container opens them. */
  private async present(): Promise<string[]> {
    if (!(await isFreeOfLinks(this.directory))) return [];
    const entries = await readdir(this.directory, { withFileTypes: true }).catch(() => []);
    return [...new Set([...OUTPUT_FILES, ...entries.filter((entry) => entry.isFile()).map(({ name }) => name)])].sort();
  }

  /** If it had nothing to send, returns what an empty chunk would say. */
  private async *readFile(file: string): AsyncGenerator<LogChunk, Omit<LogChunk, 'file' | 'data'> | undefined> {
    const handle = await open(join(this.directory, file), READ_PLAIN_FILE).catch(() => undefined);
    try {
      const stats = await handle?.stat();
      if (!handle || !stats?.isFile()) return { offset: 0, fileBytes: 0, modifiedMs: 0 };
      const facts = { fileBytes: stats.size, modifiedMs: Math.floor(stats.mtimeMs) };
      const cursor = this.cursorOf(file, stats.size);
      const firstOffset = cursor.offset;
      while (cursor.offset < stats.size && cursor.allowanceBytes > 0) {
        const length = Math.min(stats.size - cursor.offset, cursor.allowanceBytes, CHUNK_BYTES);
        const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, cursor.offset);
        if (bytesRead === 0) break;
        yield { file, offset: cursor.offset, data: buffer.subarray(0, bytesRead), ...facts };
        cursor.offset += bytesRead;
        cursor.allowanceBytes -= bytesRead;
      }
      return cursor.offset === firstOffset ? { offset: firstOffset, ...facts } : undefined;
    } finally {
      await handle?.close();
    }
  }

  private cursorOf(file: string, fileBytes: number): Cursor {
    const { offsets, maxBytes = Number.POSITIVE_INFINITY } = this.request;
    const asked = Object.hasOwn(offsets, file) ? (offsets[file] ?? 0) : 0;
    const offset = asked < 0 ? Math.max(fileBytes + asked, 0) : asked;
    const cursor = this.cursors.get(file) ?? { offset, allowanceBytes: maxBytes, fileBytes };
    // It was truncated, as `> file` does.
    if (fileBytes < cursor.fileBytes) cursor.offset = 0;
    cursor.fileBytes = fileBytes;
    this.cursors.set(file, cursor);
    return cursor;
  }
}
