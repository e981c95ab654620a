import { setTimeout as pause } from 'node:timers/promises';
import pLimit from 'p-limit';
import { type HeddleClient, isOutage } from '../../client/client.ts';
import type { ContainerReport, LogChunk } from '../../lib/protocol/messages.ts';
import { explain, hasCode, messageOf } from '../../lib/reasons/reasons.ts';
import { say } from '../output.ts';
import { DEFAULT_RETRY_INTERVAL_MS, type LogFlags } from './flags.ts';
import type { LogPrinter } from './printers.ts';
import { isWanted, spanOf } from './selection.ts';

const MOST_CALLS = 16;

export interface Listing {
  container: ContainerReport;
  /** A chunk with no data for each file. */
  files: LogChunk[];
}

const isNodeDown = (error: unknown) =>
  hasCode(error, 'LOGS_OUT_OF_REACH') || (hasCode(error, 'UNREACHABLE') && !isOutage(error));

/** Fetches logs. One node that is down does not hide the others'. */
export class LogReader {
  hasSkipped = false;
  private readonly silentNodes = new Set<string>();

  constructor(
    private readonly client: HeddleClient,
    private readonly flags: LogFlags,
  ) {}

  /** The listing fixes each file's length, so that a frame is true of a file that is still growing. */
  async list(containers: readonly ContainerReport[]): Promise<Listing[]> {
    const listingOf = async (container: ContainerReport): Promise<Listing> => {
      let files: LogChunk[] = [];
      await this.attempt(container, async () => {
        files = [];
        for await (const entry of this.client.applications.readLogs({ containerId: container.id, maxBytes: 0 })) {
          if (isWanted(entry.file, this.flags)) files.push(entry);
        }
      });
      return { container, files };
    };
    const inTurn = pLimit(MOST_CALLS);
    const listings = await Promise.all(containers.map((container) => inTurn(listingOf, container)));
    return listings.filter(({ files }) => files.length > 0);
  }

  async copy({ container, files }: Listing, printer: LogPrinter): Promise<void> {
    for (const entry of files) {
      let { offset, maxBytes } = spanOf(entry.fileBytes, this.flags);
      await this.attempt(container, async () => {
        if (maxBytes === 0) return printer.add(container, entry);
        const request = { containerId: container.id, files: [entry.file], offsets: { [entry.file]: offset }, maxBytes };
        for await (const chunk of this.client.applications.readLogs(request)) {
          await printer.add(container, { ...chunk, fileBytes: entry.fileBytes });
          if (!process.stdout.writable) return;
          offset += chunk.data.length;
          maxBytes -= chunk.data.length;
        }
      });
    }
  }

  private async attempt({ id, node }: ContainerReport, read: () => Promise<void>): Promise<void> {
    const { client_max_retries: most = 0, client_retry_interval_ms: pauseMs = DEFAULT_RETRY_INTERVAL_MS } = this.flags;
    for (let retries = 0; !this.silentNodes.has(node); retries++) {
      try {
        return await read();
      } catch (error) {
        if (hasCode(error, 'NO_LOGS_ON_NODE')) return this.skip(id, error);
        if (!isNodeDown(error)) throw error;
        if (retries < most) await pause(pauseMs);
        else if (!this.silentNodes.has(node)) {
          this.silentNodes.add(node);
          this.skip(`node ${node}`, error);
        }
      }
    }
  }

  private skip(subject: string, error: unknown): void {
    this.hasSkipped = true;
    say(`heddle: ${explain({ code: 'LOGS_UNREADABLE', subject, detail: messageOf(error) }).message}`);
  }
}
