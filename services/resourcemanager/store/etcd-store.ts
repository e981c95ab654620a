// The store in etcd. A commit that is too large for one transaction goes through a journal: its batches are staged,
// one key commits them all, and each then leaves the journal in the transaction that applies it.
import { randomUUID } from 'node:crypto';
import type { ICompare, IKeyValue, IRequestOp } from 'etcd3';
import { type KeyRecord, KeyringRecord } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import type { Leadership } from '../ha/election.ts';
import type { Etcd } from '../ha/etcd.ts';
import { sealed, unsealed } from './checksum.ts';
import { batchesOf, decodeBatch, encodeBatch } from './etcd-batches.ts';
import { records } from './records.ts';
import type { Entry, OnDamage, Store, Write } from './store.ts';

const RECORDS = 'records/';
const JOURNAL = 'journal/';
/** Writing it commits the journal. */
const COMMITTED = 'journal-length';
/** Each transaction requires the value that the last one left here, so one that timed out cannot land out of turn. */
const HEAD = 'head';
const FIRST_PAGE_RECORDS = 32;
const MOST_PAGE_RECORDS = 4096;
/** Pages grow while they are below this. */
const PAGE_BYTES = 2 * 1024 * 1024;

const pieceName = (index: number) => JOURNAL + String(index).padStart(8, '0');

interface Piece {
  name: string;
  batch: Write[];
}

/** The journal is asked first, since a restore's cluster record may be on its way from there. */
export const holdsCluster = async (etcd: Etcd): Promise<boolean> =>
  Boolean((await etcd.get(COMMITTED)) ?? (await etcd.get(RECORDS + records.cluster.keyOf())));

/** For a standby, which reads nothing else of the store. Undefined before the first rotation. */
export async function newestKey(etcd: Etcd): Promise<KeyRecord | undefined> {
  const key = RECORDS + records.keyring.keyOf();
  const pair = await etcd.get(key);
  return pair && KeyringRecord.decode(unsealed({ key, value: pair.value }, etcd.path).value).keys.at(-1);
}

/** One commit at a time. Nothing is written before the first, so a store that is refused stays as it was. */
export class EtcdStore implements Store {
  /** Undefined at first and after a failure, when what etcd holds must be found out. */
  private head: Buffer | undefined;
  /** From this revision on the journal is known to hold no commit, which saves each read a call. */
  private appliedFrom = Number.POSITIVE_INFINITY;
  private hasWritten = false;
  /** Each with a revision no later than its own, which must not be compacted away. */
  private readonly openReads = new Set<{ earliest: number }>();
  private nextCompaction = 0;

  constructor(
    private readonly etcd: Etcd,
    private readonly leadership: Leadership,
  ) {}

  commit(writes: readonly Write[], done: (error?: Error) => void): void {
    this.write(writes).then(() => done(), done);
  }

  async scan(prefix: string, onDamage?: OnDamage): Promise<Entry[]> {
    const read = { earliest: this.nextCompaction };
    this.openReads.add(read);
    try {
      const { pairs, revision } = await this.readPages(RECORDS + prefix);
      const entries = pairs.flatMap((pair) => {
        const key = this.etcd.nameOf(pair.key).slice(RECORDS.length);
        try {
          return { key, value: this.payloadOf(pair) };
        } catch (error) {
          if (!onDamage) throw error;
          onDamage(key, error);
          return [];
        }
      });
      if (revision >= this.appliedFrom) return entries;
      const pieces = await this.readJournal(revision);
      if (pieces.length > 0) return overlaid(entries, pieces, prefix);
      if (!this.hasWritten) this.appliedFrom = revision;
      return entries;
    } finally {
      this.openReads.delete(read);
    }
  }

  /** Discards the history from before the previous call, without which etcd only grows. */
  async compact(): Promise<void> {
    if (!this.leadership.isHeld()) return;
    const revision = Math.min(this.nextCompaction, ...Array.from(this.openReads, ({ earliest }) => earliest));
    const { header } = await this.etcd.call(({ kv }, options) => kv.range({ key: this.etcd.key(HEAD) }, options));
    this.nextCompaction = Number(header.revision);
    if (revision === 0) return;
    await this.etcd.call(({ kv }, options) =>
      kv.compact({ revision }, options).catch((error: Error) => {
        if (!error.message.includes('has been compacted')) throw error;
      }),
    );
  }

  private async write(writes: readonly Write[]): Promise<void> {
    const batches = batchesOf(writes);
    this.hasWritten = true;
    if (!this.head) await this.settle();
    if (batches.length <= 1) {
      await this.transact(batches.flat().map((write) => this.operationOf(write)));
      return;
    }
    const pieces = batches.map((batch, index) => ({ name: pieceName(index), batch }));
    for (const { name, batch } of pieces) await this.transact([this.put(name, encodeBatch(batch))]);
    this.appliedFrom = Number.POSITIVE_INFINITY;
    await this.transact([this.put(COMMITTED, Buffer.from(String(pieces.length)))]);
    await this.apply(pieces);
  }

  /** Shuts out any transaction that is still on its way, then applies the journal if it was committed, else drops it. */
  private async settle(): Promise<void> {
    const revision = await this.transact([]);
    try {
      await this.apply(await this.readJournal(revision));
    } catch (error) {
      this.head = undefined;
      throw error;
    }
  }

  private async apply(pieces: readonly Piece[]): Promise<void> {
    for (const { name, batch } of pieces) {
      await this.transact([...batch.map((write) => this.operationOf(write)), this.delete(name)]);
    }
    this.appliedFrom = await this.transact([
      this.delete(COMMITTED),
      { request_delete_range: this.etcd.range(JOURNAL) },
    ]);
  }

  /** Returns the revision that it made. */
  private async transact(operations: IRequestOp[]): Promise<number> {
    const [key, last, next] = [this.etcd.key(HEAD), this.head, Buffer.from(randomUUID())];
    const inTurn: ICompare[] = last ? [{ key, target: 'Value', result: 'Equal', value: last }] : [];
    this.head = undefined;
    const written = await this.leadership.write([...operations, { request_put: { key, value: next } }], inTurn);
    if (!written) throw new HeddleError({ code: 'ETCD_WRITE_OVERTAKEN' });
    this.head = next;
    return written.revision;
  }

  /** The batches that were committed but not yet applied. */
  private async readJournal(revision: number): Promise<Piece[]> {
    const { etcd } = this;
    const { kvs } = await etcd.call(({ kv }, options) => kv.range({ key: etcd.key(COMMITTED), revision }, options));
    if (!kvs[0]) return [];
    const count = Number(Buffer.from(this.payloadOf(kvs[0])).toString());
    const { pairs } = await this.readPages(JOURNAL, revision);
    return pairs.map((pair, index) => {
      const name = pieceName(count - pairs.length + index);
      if (etcd.nameOf(pair.key) === name) return { name, batch: decodeBatch(this.payloadOf(pair)) };
      throw new HeddleError({ code: 'STORE_DAMAGED', path: etcd.path, detail: 'a part of the journal is missing' });
    });
  }

  /** All pages are of one revision. 0 means the latest. */
  private async readPages(prefix: string, revision = 0): Promise<{ pairs: IKeyValue[]; revision: number }> {
    const pairs: IKeyValue[] = [];
    const request = { ...this.etcd.range(prefix), limit: FIRST_PAGE_RECORDS, revision };
    for (;;) {
      const { kvs, more, header } = await this.etcd.onAnyMember(() =>
        this.etcd.call(({ kv }, options) => kv.range(request, options)),
      );
      pairs.push(...kvs);
      request.revision ||= Number(header.revision);
      const last = kvs.at(-1);
      if (!more || !last) return { pairs, revision: request.revision };
      const isSmall = kvs.reduce((bytes, { value }) => bytes + value.length, 0) < PAGE_BYTES;
      request.limit = isSmall ? Math.min(request.limit * 4, MOST_PAGE_RECORDS) : FIRST_PAGE_RECORDS;
      request.key = Buffer.concat([last.key, Buffer.of(0)]);
    }
  }

  private payloadOf({ key, value }: IKeyValue): Uint8Array {
    return unsealed({ key: this.etcd.nameOf(key), value }, this.etcd.path).value;
  }

  private operationOf(write: Write): IRequestOp {
    if (write.kind === 'deleteAll') return { request_delete_range: this.etcd.range(RECORDS + write.prefix) };
    return write.kind === 'put' ? this.put(RECORDS + write.key, write.value) : this.delete(RECORDS + write.key);
  }

  private put(name: string, value: Uint8Array): IRequestOp {
    return { request_put: { key: this.etcd.key(name), value: sealed({ key: name, value }) } };
  }

  private delete(name: string): IRequestOp {
    return { request_delete_range: { key: this.etcd.key(name) } };
  }
}

/** The entries as they will be once the journal is applied. */
function overlaid(entries: readonly Entry[], pieces: readonly Piece[], prefix: string): Entry[] {
  const values = new Map(entries.map(({ key, value }) => [key, value]));
  for (const write of pieces.flatMap(({ batch }) => batch)) {
    if (write.kind === 'deleteAll') {
      for (const key of values.keys()) if (key.startsWith(write.prefix)) values.delete(key);
    } else if (write.kind === 'delete') {
      values.delete(write.key);
    } else if (write.key.startsWith(prefix)) {
      values.set(write.key, write.value);
    }
  }
  return Array.from(values, ([key, value]) => ({ key, value })).sort((a, b) => (a.key < b.key ? -1 : 1));
}
