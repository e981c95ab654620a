// Log files in Hadoop's frames, on stdout or in a folder, or as JSON.
import { appendFile, mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { parseTaskAttemptId } from '../../lib/ids.ts';
import type { ContainerReport, LogChunk } from '../../lib/protocol/messages.ts';
import { HeddleError, messageOf } from '../../lib/reasons/reasons.ts';
import { counted } from '../../lib/reasons/wording.ts';
import { logFrameEnd, logFrameStart } from '../../lib/text/log-frames.ts';
import { printJson, say } from '../output.ts';

export interface LogPrinter {
  add(container: ContainerReport, chunk: LogChunk): Promise<void>;
  finish(): Promise<void>;
}

export class FramedLogs implements LogPrinter {
  private open: { container: ContainerReport; file: string } | undefined;

  /** A task's name is a line that Hadoop's frames lack, so only maps, reduces and tasks that were picked out get it. */
  constructor(private readonly namesTasks: boolean) {}

  async add(container: ContainerReport, chunk: LogChunk): Promise<void> {
    if (this.open?.container !== container || this.open.file !== chunk.file) {
      await this.closeFrame();
      this.open = { container, file: chunk.file };
      const { id, node, tag } = container;
      const remarks = this.namesTasks && parseTaskAttemptId(tag) ? [`Task attempt: ${tag}`] : [];
      await this.write(container, `${logFrameStart(id, node, chunk, remarks).join('\n')}\n`);
    }
    await this.write(container, chunk.data);
  }

  finish(): Promise<void> {
    return this.closeFrame();
  }

  protected write(_container: ContainerReport, data: string | Uint8Array): Promise<void> {
    return new Promise((resolve) => process.stdout.write(data, () => resolve()));
  }

  private async closeFrame(): Promise<void> {
    if (!this.open) return;
    await this.write(this.open.container, `${logFrameEnd(this.open.file).join('\n')}\n`);
    this.open = undefined;
  }
}

/** A file for each container, in a folder for each node. */
export class SavedLogs extends FramedLogs {
  private readonly paths = new Set<string>();

  constructor(
    private readonly folder: string,
    namesTasks: boolean,
    private readonly json: boolean,
  ) {
    super(namesTasks);
  }

  override async finish(): Promise<void> {
    await super.finish();
    if (this.json) printJson([...this.paths]);
    else say(`Wrote the logs of ${counted(this.paths.size, 'container')} to ${this.folder}.`);
  }

  protected override async write({ id, node }: ContainerReport, data: string | Uint8Array): Promise<void> {
    const path = join(this.folder, node, id);
    try {
      if (this.paths.has(path)) return await appendFile(path, data);
      this.paths.add(path);
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, data);
    } catch (error) {
      throw new HeddleError({ code: 'LOGS_UNWRITABLE', path, detail: messageOf(error) });
    }
  }
}

export class JsonLogs implements LogPrinter {
  private readonly files: { container: ContainerReport; first: LogChunk; parts: Uint8Array[] }[] = [];

  async add(container: ContainerReport, chunk: LogChunk): Promise<void> {
    const last = this.files.at(-1);
    if (last?.container === container && last.first.file === chunk.file) last.parts.push(chunk.data);
    else this.files.push({ container, first: chunk, parts: [chunk.data] });
  }

  async finish(): Promise<void> {
    printJson(
      this.files.map(({ container: { id, node }, first: { file, offset, fileBytes, modifiedMs }, parts }) => {
        return { containerId: id, node, file, offset, fileBytes, modifiedMs, text: Buffer.concat(parts).toString() };
      }),
    );
  }
}
