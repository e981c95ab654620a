import { appendFileSync, closeSync, existsSync, openSync, readFileSync } from 'node:fs';
import type { Log } from '../../../lib/log.ts';
import { HeddleError, messageOf } from '../../../lib/reasons/reasons.ts';
import { writePrivately } from '../../../lib/system/credentials.ts';
import type { NodeRecord } from '../core/records.ts';
import type { RecordStore } from '../runtime.ts';

const HEADER = 'heddle node journal 1';
const LEAST_LINES_TO_COMPACT = 2000;

type Entry = NodeRecord | { kind: 'erased'; id: string };

/**
 * The node's records, as a file with one line of JSON for each change. Appends are not flushed: they outlive
 * the process, and a power cut that loses them ends the containers too.
 */
export class Journal implements RecordStore {
  private readonly records = new Map<string, NodeRecord>();
  /** Unset after a failed write, until the whole file has been written afresh. */
  private descriptor: number | undefined;
  private lines = 0;

  constructor(
    private readonly path: string,
    private readonly log: Log,
  ) {
    const [header, ...lines] = existsSync(path) ? readFileSync(path, 'utf8').split('\n') : [HEADER];
    if (header !== HEADER) throw new HeddleError({ code: 'NODE_STATE_UNREADABLE', path });
    for (const line of lines.filter(Boolean)) this.replay(line);
    this.compact();
  }

  values(): Iterable<NodeRecord> {
    return this.records.values();
  }

  set(id: string, record: NodeRecord): void {
    this.records.set(id, record);
    this.append(record);
  }

  delete(id: string): void {
    if (this.records.delete(id)) this.append({ kind: 'erased', id });
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private replay(line: string): void {
    try {
      const entry = JSON.parse(line) as Entry;
      if (entry.kind === 'erased') this.records.delete(entry.id);
      else this.records.set(entry.id, entry);
    } catch {
      this.log.warn({ path: this.path }, 'skipped a line of the journal that was cut short');
    }
  }

  private append(entry: Entry): void {
    const { descriptor } = this;
    try {
      const isBloated = ++this.lines > Math.max(LEAST_LINES_TO_COMPACT, this.records.size * 4);
      if (descriptor === undefined || isBloated) this.compact();
      else appendFileSync(descriptor, `${JSON.stringify(entry)}\n`);
    } catch (error) {
      this.close();
      if (descriptor === undefined) return;
      this.log.error({ path: this.path, reason: messageOf(error) }, 'cannot save what a restart would need');
    }
  }

  private compact(): void {
    this.close();
    const lines = [HEADER, ...[...this.records.values()].map((record) => JSON.stringify(record))];
    writePrivately(this.path, `${lines.join('\n')}\n`);
    this.descriptor = openSync(this.path, 'a');
    this.lines = lines.length;
  }
}
