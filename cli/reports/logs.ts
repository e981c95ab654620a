// Log files in Hadoop's frames, or as JSON.
import { parseTaskAttemptId } from '../../lib/ids.ts';
import { logFrameEnd, logFrameStart } from '../../lib/log-frames.ts';
import type { ContainerReport, LogChunk } from '../../lib/protocol/messages.ts';
import { print, printJson } from '../output.ts';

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

  async add({ id, node, tag }: ContainerReport, chunk: LogChunk): Promise<void> {
    const { file, data } = chunk;
    if (this.open?.id !== id || this.open.file !== file) {
      this.finish();
      this.open = { id, file };
      this.fileCount++;
      const remarks = this.namesTasks && parseTaskAttemptId(tag) ? [`Task attempt: ${tag}`] : [];
      print(...logFrameStart(id, node, chunk, remarks));
    }
    await new Promise((resolve) => process.stdout.write(data, resolve));
  }

  finish(): void {
    if (!this.open) return;
    print(...logFrameEnd(this.open.file));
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
