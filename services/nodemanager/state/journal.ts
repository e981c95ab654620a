import { appendFileSync, closeSync, existsSync, openSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import type { Log } from '../../../lib/log.ts';
import { ContainerStatus } from '../../../lib/protocol/messages.ts';
import { HeddleError, messageOf } from '../../../lib/reasons/reasons.ts';
import type { NodeRecord } from '../core/records.ts';
import type { RecordStore } from '../ports.ts';

/** The version of the whole state directory. */
const HEADER = 'heddle node journal 1';
// Size counts, not lines: the records that last are short, and the ones that they replace are long.
const LEAST_LENGTH_TO_COMPACT = 2 ** 20;

type Entry = NodeRecord | { kind: 'erased'; id: string };

/** JSON has no bytes, so a note is kept in base64. */
function toLine(entry: Entry): string {
  if (entry.kind !== 'container' || !entry.status.note) return JSON.stringify(entry);
  const note = Buffer.from(entry.status.note).toString('base64');
  return JSON.stringify({ ...entry, status: { ...entry.status, note } });
}

function fromLine(line: string): Entry {
  const entry = JSON.parse(line);
  if (typeof entry.status?.note === 'string') entry.status.note = Buffer.from(entry.status.note, 'base64');
  // A field that is newer than the line gets its default.
  if (entry.status) entry.status = ContainerStatus.create(entry.status);
  return entry;
}

/**
 * The node's records, as a file with one line of JSON for each change. Appends are not flushed: they outlive
 * the process, and a power cut that loses them ends the containers too.
 */
export class Journal implements RecordStore {
  private readonly records = new Map<string, NodeRecord>();
  /** Unset at first and after a failed write: the file may end in half a line, so it is written afresh. */
  private descriptor: number | undefined;
  /** What may be appended before the file is written afresh. */
  private room = 0;
  private isFailing = false;

  constructor(
    private readonly path: string,
    private readonly log: Log,
  ) {
    const [header, ...lines] = existsSync(path) ? readFileSync(path, 'utf8').split('\n') : [HEADER];
    if (header !== HEADER) throw new HeddleError({ code: 'NODE_STATE_UNREADABLE', path });
    for (const line of lines.filter(Boolean)) this.replay(line);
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
      const entry = fromLine(line);
      if (entry.kind === 'erased') this.records.delete(entry.id);
      else this.records.set(entry.id, entry);
    } catch {
      this.log.warn({ path: this.path }, 'skipped a line of the journal that was cut short');
    }
  }

  private append(entry: Entry): void {
    const { descriptor } = this;
    try {
      const line = `${toLine(entry)}\n`;
      this.room -= line.length;
      if (descriptor === undefined || this.room < 0) this.compact();
      else appendFileSync(descriptor, line);
      this.isFailing = false;
    } catch (error) {
      this.close();
      if (this.isFailing) return;
      this.isFailing = true;
      this.log.error({ path: this.path, reason: messageOf(error) }, 'cannot save what a restart would need');
    }
  }

  private compact(): void {
    this.close();
    const lines = [HEADER, ...[...this.records.values()].map(toLine)];
    const text = `${lines.join('\n')}\n`;
    // One name for every draft, so that failures on a full disk leave no heap of them.
    writeFileSync(`${this.path}.new`, text, { mode: 0o600, flush: true });
    renameSync(`${this.path}.new`, this.path);
    this.descriptor = openSync(this.path, 'a');
    this.room = Math.max(LEAST_LENGTH_TO_COMPACT - text.length, text.length);
  }
}
