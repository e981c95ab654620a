import type { Stats } from 'node:fs';
import { readdir, realpath } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { type Cancel, every } from '../../../lib/clock.ts';
import { parseContainerId } from '../../../lib/ids.ts';
import type { LogChunk, NodeDescription, ReadLogsRequest } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { systemClock } from '../../../lib/system/clock.ts';
import { CUT_LOG_MODE, OUTPUT_FILES } from '../containers/output.ts';
import { openPlain } from '../files/plain-files.ts';
import { watchPath } from '../files/watch.ts';

/** A reader that stalls leaves a few with the ResourceManager. */
const CHUNK_BYTES = 128 * 1024;
/** For file systems that announce no changes. */
const POLL_MS = 500;

export interface Containers {
  isOnHungDisk(path: string): boolean;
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
  const reader = new LogReader(await possibleDirectories(node, containers, containerId), request);
  if (!containers.isRunning(containerId) && (await reader.present()).size === 0) {
    throw new HeddleError({ code: 'NO_LOGS_ON_NODE', containerId, node: node.name });
  }
  if (!follow) {
    await reader.requireFiles();
    yield* reader.readNews();
    return;
  }
  let wake = () => {};
  const subscriptions = [
    ...reader.directories.map((directory) => watchPath(directory, () => wake())),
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

/** A container may write in each of its LOG_DIRS. */
function possibleDirectories(node: NodeDescription, containers: Containers, containerId: string): Promise<string[]> {
  const { applicationId } = parseContainerId(containerId);
  const roots = node.logDirectories.map(({ path }) => path).filter((path) => !containers.isOnHungDisk(`${path}/`));
  return Promise.all(
    roots.map(async (root) => join(await realpath(root).catch(() => root), applicationId, containerId)),
  );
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
    readonly directories: readonly string[],
    private readonly request: ReadLogsRequest,
  ) {}

  get hasOpenedAny(): boolean {
    return this.cursors.size > 0;
  }

  async requireFiles(): Promise<void> {
    const { containerId, skipMissing } = this.request;
    if (skipMissing) return;
    const files = [...new Set([...OUTPUT_FILES, ...(await this.present()).keys()])].sort();
    const file = this.request.files.find((name) => !files.includes(name));
    if (file !== undefined) throw new HeddleError({ code: 'NO_SUCH_LOG_FILE', containerId, file, files });
  }

  /** What has been written since the last reading. */
  async *readNews(): AsyncGenerator<LogChunk> {
    const present = await this.present();
    const { files, follow } = this.request;
    // Only a name from the directory's own listing is ever opened, so no path leads out of it.
    for (const file of files.length > 0 ? new Set(files) : [...present.keys()].sort()) {
      const directory = present.get(file);
      if (directory === undefined) continue;
      const facts = yield* this.readFile(directory, file);
      if (facts && !follow) yield { file, data: Buffer.alloc(0), ...facts };
    }
  }

  /** Each file's directory. stdout and stderr count even in the moment before the container opens them. */
  async present(): Promise<Map<string, string>> {
    const present = new Map<string, string>();
    for (const directory of this.directories) {
      if (!(await isFreeOfLinks(directory))) continue;
      const entries = await readdir(directory, { withFileTypes: true }).catch(() => []);
      const names = entries.filter((entry) => entry.isFile()).map(({ name }) => name);
      for (const name of present.size === 0 ? [...OUTPUT_FILES, ...names] : names) present.set(name, directory);
    }
    return present;
  }

  /** If it had nothing to send, returns what an empty chunk would say. */
  private async *readFile(
    directory: string,
    file: string,
  ): AsyncGenerator<LogChunk, Omit<LogChunk, 'file' | 'data'> | undefined> {
    const root = join(directory, '../..');
    const opened = await openPlain(root, relative(root, join(directory, file))).catch(() => undefined);
    if (!opened) return { offset: 0, fileBytes: 0, modifiedMs: 0 };
    const { file: handle, stats } = opened;
    try {
      const facts = { fileBytes: stats.size, modifiedMs: Math.floor(stats.mtimeMs) };
      const cursor = this.cursorOf(file, stats);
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
      await handle.close();
    }
  }

  private cursorOf(file: string, { size: fileBytes, mode }: Stats): Cursor {
    const { offsets, maxBytes = Number.POSITIVE_INFINITY } = this.request;
    const asked = Object.hasOwn(offsets, file) ? (offsets[file] ?? 0) : 0;
    const offset = asked < 0 ? Math.max(fileBytes + asked, 0) : asked;
    const cursor = this.cursors.get(file) ?? { offset, allowanceBytes: maxBytes, fileBytes };
    // It was truncated, as `> file` does.
    if (fileBytes < cursor.fileBytes && (mode & 0o777) !== CUT_LOG_MODE) cursor.offset = 0;
    cursor.fileBytes = fileBytes;
    this.cursors.set(file, cursor);
    return cursor;
  }
}
