// Log files in Hadoop's frames, or as JSON.
import { parseTaskAttemptId } from '../../lib/ids.ts';
import type { ContainerReport, LogChunk } from '../../lib/protocol/messages.ts';
import { printable } from '../../lib/reasons/wording.ts';
import { print, printJson } from '../output.ts';
import { hadoopDate } from './dates.ts';

export interface LogPrinter {
  readonly fileCount: number;
  add(container: ContainerReport, chunk: LogChunk): Promise<void>;
  finish(): void;
}

export class FramedLogs implements LogPrinter {
  fileCount = 0;
  private open: { id: string; file: string } | undefined;

  /** Only a MapReduce job's frames get a line that Hadoop's lack: without it, maps and reduces look alike. */
  constructor(private readonly namesTasks: boolean) {}

  async add({ id, node, tag }: ContainerReport, { file, data, fileBytes, modifiedMs }: LogChunk): Promise<void> {
    if (this.open?.id !== id || this.open.file !== file) {
      this.finish();
      this.open = { id, file };
      this.fileCount++;
      const title = `Container: ${id} on ${node}`;
      print(title, ...(this.namesTasks && parseTaskAttemptId(tag) ? [`Task attempt: ${tag}`] : []));
      print('LogAggregationType: LOCAL', '='.repeat(title.length), `LogType:${printable(file)}`);
      print(`LogLastModifiedTime:${hadoopDate(modifiedMs)}`, `LogLength:${fileBytes}`, 'LogContents:');
    }
    await new Promise((resolve) => process.stdout.write(data, resolve));
  }

  finish(): void {
    if (!this.open) return;
    const end = `End of LogType:${printable(this.open.file)}`;
    print('', end, '*'.repeat(end.length + 50), '');
    this.open = undefined;
  }
}

export class JsonLogs implements LogPrinter {
  private readonly files: { container: ContainerReport; first: LogChunk; parts: Uint8Array[] }[] = [];

  get fileCount(): number {
    return this.files.length;
  }

  async add(container: ContainerReport, chunk: LogChunk): Promise<void> {
    const last = this.files.at(-1);
    if (last?.container === container && last.first.file === chunk.file) last.parts.push(chunk.data);
    else this.files.push({ container, first: chunk, parts: [chunk.data] });
  }

  finish(): void {
    printJson(
      this.files.map(({ container: { id, node }, first: { file, offset, fileBytes, modifiedMs }, parts }) => {
        return { containerId: id, node, file, offset, fileBytes, modifiedMs, text: Buffer.concat(parts).toString() };
      }),
    );
  }
}
