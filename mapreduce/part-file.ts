import { closeSync, fsyncSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { taskKeys } from '../lib/config/keys/task.ts';
import { HeddleError, messageOf } from '../lib/reasons/reasons.ts';
import { LineBlock } from './lines.ts';
import type { Pair, Sink } from './records.ts';
import { codeOf, type Task } from './task.ts';

/** A task's share of the job's output, as text. */
export class PartFile implements Sink {
  private readonly path: string;
  private readonly lines: LineBlock;
  private file: number | undefined;

  /** A lazy one is made only if there is a record for it. */
  constructor(
    private readonly task: Task,
    prefix: string,
    private readonly isLazy: boolean,
  ) {
    this.path = `${task.outputDirectory}/${prefix}-${String(task.id.task).padStart(5, '0')}`;
    this.lines = new LineBlock(task.configuration.get(taskKeys.outputSeparator));
    // Not its parents: an attempt that outlives its job must not bring _temporary back.
    this.guard(() => mkdirSync(task.outputDirectory));
  }

  write(pair: Pair): void {
    this.lines.add(pair);
    if (this.lines.isFull) this.flush();
  }

  /** Once a task has succeeded nobody runs it again, so its file must outlast a power cut. */
  close(): void {
    this.flush();
    this.guard(() => {
      if (this.file !== undefined) syncAndClose(this.file);
      const folder = dirname(this.path);
      for (const each of [folder, dirname(folder)]) syncAndClose(openSync(each, 'r'));
    });
  }

  private flush(): void {
    const block = this.lines.take();
    if (block.length === 0 && this.isLazy) return;
    this.guard(() => {
      this.file ??= openSync(this.path, 'w');
      writeFileSync(this.file, block);
    });
    const { reporter } = this.task;
    reporter.counts.bytesWritten += block.length;
    reporter.counts.fileBytesWritten += block.length;
    reporter.tick();
  }

  private guard(work: () => void): void {
    try {
      work();
    } catch (error) {
      const { node, job } = this.task;
      throw new HeddleError(
        ['ENOENT', 'ENOTDIR'].includes(codeOf(error))
          ? { code: 'TASK_OUTPUT_UNSEEN', node, path: job.outputDirectory }
          : { code: 'TASK_OUTPUT_UNWRITABLE', node, path: this.path, detail: messageOf(error) },
      );
    }
  }
}

function syncAndClose(file: number): void {
  try {
    fsyncSync(file);
  } catch (error) {
    // Some shared file systems cannot sync a folder.
    if (codeOf(error) !== 'EINVAL') throw error;
  } finally {
    closeSync(file);
  }
}
