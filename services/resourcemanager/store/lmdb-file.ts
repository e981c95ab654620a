// Reads LMDB's data file with plain reads, trusting nothing in it. LMDB itself maps the file, so it dies of
// SIGBUS on a short one, aborts on a zeroed page, and rewrites its lock file merely by opening.
// The layout is that of LMDB's data version 2, on 64-bit little-endian machines.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { HeddleError } from '../../../lib/reasons/reasons.ts';

const MAGIC = 0xbeefc0de;
const DATA_VERSION = 2;
const NO_PAGE = 2 ** 64;
const PAGE = { number: 0, transaction: 8, flags: 18, pointerBytes: 20, body: 24 };
const KIND = { branch: 1, leaf: 2, overflow: 4, mask: 0x6f };
const META = { magic: 24, version: 28, freeTree: 48, mainTree: 96, lastPage: 144, transaction: 152, end: 160 };
const TREE = { pageBytes: 0, flags: 4, depth: 6, entries: 32, root: 40 };
const NODE = { flags: 4, keyBytes: 6, key: 8 };
const VALUE_IS_ELSEWHERE = 1;

export const dataFileIn = (path: string): string => join(path, 'data.mdb');

const numberAt = (bytes: Buffer, at: number) => bytes.readUInt32LE(at) + bytes.readUInt32LE(at + 4) * 2 ** 32;

type Visit = (key: Buffer, value: Buffer) => void;

/** Hands over every record in key order, and throws STORE_DAMAGED at the first thing that is amiss. */
export function walkRecords(path: string, visit: (key: string, value: Buffer) => void): void {
  withDataFile(path, (file) => {
    file.walk(META.freeTree, () => {});
    file.walk(META.mainTree, (key, value) => visit(key.toString(), value));
  });
}

/** Where the next new page will be written. The file may be longer or shorter. */
export const usedBytes = (path: string): number => withDataFile(path, (file) => file.usedBytes);

function withDataFile<Result>(path: string, work: (file: DataFile) => Result): Result {
  const descriptor = openSync(dataFileIn(path), 'r');
  try {
    return work(new DataFile(descriptor, path));
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new HeddleError({ code: 'STORE_DAMAGED', path, detail: 'a page of data.mdb points outside itself' });
  } finally {
    closeSync(descriptor);
  }
}

class DataFile {
  private readonly fileBytes: number;
  private readonly pageBytes: number;
  /** The newer of the two headers. */
  private readonly meta: Buffer;
  private readonly visited = new Set<number>();

  constructor(
    private readonly descriptor: number,
    private readonly path: string,
  ) {
    this.fileBytes = fstatSync(descriptor).size;
    this.require(this.fileBytes > 0, 'data.mdb is empty');
    const first = this.metaAt(0);
    this.pageBytes = first.readUInt32LE(META.freeTree + TREE.pageBytes);
    // With a damaged header ignored, the store would silently go back one commit.
    const second = this.metaAt(this.pageBytes);
    const lead = numberAt(second, META.transaction) - numberAt(first, META.transaction);
    this.meta = lead > 0 ? second : first;
    const isNew = numberAt(this.meta, META.transaction) === 0;
    const isSameSize = second.readUInt32LE(META.freeTree + TREE.pageBytes) === this.pageBytes;
    this.require(isSameSize && (isNew || Math.abs(lead) === 1), 'the two headers of data.mdb disagree');
  }

  get usedBytes(): number {
    return (numberAt(this.meta, META.lastPage) + 1) * this.pageBytes;
  }

  walk(tree: number, visit: Visit): void {
    const root = numberAt(this.meta, tree + TREE.root);
    const depth = this.meta.readUInt16LE(tree + TREE.depth);
    // The free list's keys are integers, which do not sort as bytes.
    let floor: Buffer | undefined;
    let entries = 0;
    const passKey = (key: Buffer, isRecord: boolean) => {
      if (tree === META.mainTree && floor)
        this.require(floor.compare(key) <= 0, 'the keys of data.mdb are out of order');
      // A record's key with a zero byte added is the least that may follow it.
      floor = isRecord ? Buffer.concat([key, Buffer.of(0)]) : key;
    };
    const descend = (number: number, level: number) => {
      const isLeaf = level === depth;
      const page = this.page(number, isLeaf ? KIND.leaf : KIND.branch, this.pageBytes);
      for (let at = 0; at < page.readUInt16LE(PAGE.pointerBytes); at += 2) {
        const node = page.subarray(PAGE.body + page.readUInt16LE(PAGE.body + at));
        const key = node.subarray(NODE.key, NODE.key + node.readUInt16LE(NODE.keyBytes));
        if (isLeaf) {
          visit(key, this.valueOf(node, NODE.key + key.length));
          passKey(key, true);
          entries++;
        } else {
          if (at > 0) passKey(key, false);
          descend(node.readUIntLE(0, 6), level + 1);
        }
      }
    };
    if (root < NO_PAGE) descend(root, 1);
    const expected = numberAt(this.meta, tree + TREE.entries);
    this.require(entries === expected, `data.mdb has ${entries} records where it should have ${expected}`);
  }

  private valueOf(node: Buffer, at: number): Buffer {
    const bytes = node.readUInt32LE(0);
    const flags = node.readUInt16LE(NODE.flags);
    if (flags === VALUE_IS_ELSEWHERE)
      return this.page(numberAt(node, at), KIND.overflow, PAGE.body + bytes).subarray(PAGE.body);
    this.require(flags === 0 && at + bytes <= node.length, 'a record of data.mdb is malformed');
    return node.subarray(at, at + bytes);
  }

  private page(number: number, kind: number, bytes: number): Buffer {
    const offset = number * this.pageBytes;
    this.require(offset + bytes <= this.usedBytes && !this.visited.has(number), 'the pages of data.mdb form no tree');
    this.visited.add(number);
    const page = this.read(offset, bytes);
    const isSound =
      numberAt(page, PAGE.number) === number &&
      numberAt(page, PAGE.transaction) <= numberAt(this.meta, META.transaction) &&
      (page.readUInt16LE(PAGE.flags) & KIND.mask) === kind;
    this.require(isSound, `page ${number} of data.mdb is zeroed or overwritten`);
    return page;
  }

  private metaAt(offset: number): Buffer {
    const meta = this.read(offset, META.end);
    const isSound = meta.readUInt32LE(META.magic) === MAGIC && meta.readUInt16LE(META.version) === DATA_VERSION;
    this.require(
      isSound && meta.readUInt16LE(META.mainTree + TREE.flags) === 0,
      'a header of data.mdb is zeroed or overwritten',
    );
    return meta;
  }

  private read(offset: number, length: number): Buffer {
    this.require(offset + length <= this.fileBytes, `data.mdb is cut short, at ${this.fileBytes} bytes`);
    const bytes = Buffer.allocUnsafe(length);
    this.require(readSync(this.descriptor, bytes, 0, length, offset) === length, 'data.mdb shrank while it was read');
    return bytes;
  }

  private require(isSound: boolean, detail: string): void {
    if (!isSound) throw new HeddleError({ code: 'STORE_DAMAGED', path: this.path, detail });
  }
}
