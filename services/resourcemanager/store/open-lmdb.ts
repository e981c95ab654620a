// The LMDB store of a state directory: checked before use, and created whole or not at all.
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import type { Log } from '../../../lib/log.ts';
import { ClusterRecord } from '../../../lib/protocol/messages.ts';
import { HeddleError, messageOf } from '../../../lib/reasons/reasons.ts';
import { writePrivately } from '../../../lib/system/credentials.ts';
import { unsealed } from './checksum.ts';
import { dataFileIn, walkRecords } from './lmdb-file.ts';
import { LmdbStore } from './lmdb-store.ts';
import { FORMAT_VERSION, records } from './records.ts';
import { Reserve, sizeOf } from './reserve.ts';

// Above what LMDB makes of it, so that it has nothing to add.
const LOCK_FILE_BYTES = 16 * 1024;
// Enough for the two headers and a first commit.
const ROOM_TO_CREATE_BYTES = 256 * 1024;

interface Options {
  /** 0 for none. */
  reserveBytes: number;
  log: Log;
}

/** The caller holds the directory's lock. Nothing is changed unless the store is sound. */
export async function openLmdb(stateDirectory: string, options?: Options): Promise<LmdbStore> {
  const path = join(stateDirectory, 'store');
  // It lies outside the store, so that a store that has vanished is not taken for a new one.
  const marker = join(stateDirectory, 'store-format');
  try {
    const isMarked = existsSync(marker);
    if (isMarked) requireKnownFormat(Number(readFileSync(marker, 'utf8')), path);
    if (isMarked || (existsSync(path) && readdirSync(path).length > 0)) check(path);
    else await create(path);
    if (!isMarked) writePrivately(marker, `${FORMAT_VERSION}\n`);
    allocateLockFile(path);
    return new LmdbStore(path, options && new Reserve(path, options.reserveBytes, options.log));
  } catch (error) {
    if (error instanceof HeddleError) throw error;
    throw new HeddleError({ code: 'STATE_DIRECTORY_UNUSABLE', path: stateDirectory, detail: messageOf(error) });
  }
}

function requireKnownFormat(found: number, path: string): void {
  if (found > FORMAT_VERSION) throw new HeddleError({ code: 'STORE_TOO_NEW', path, found, known: FORMAT_VERSION });
}

function check(path: string): void {
  if (!existsSync(dataFileIn(path)))
    throw new HeddleError({ code: 'STORE_DAMAGED', path, detail: 'data.mdb is missing' });
  const clusterKey = records.cluster.keyOf();
  walkRecords(path, (key, stored) => {
    const { value } = unsealed({ key, value: stored }, path);
    if (key === clusterKey) requireKnownFormat(ClusterRecord.decode(value).formatVersion, path);
  });
}

/** Under another name, so that a start that is cut short leaves nothing that looks like damage. */
async function create(path: string): Promise<void> {
  const draft = `${path}.new`;
  rmSync(draft, { recursive: true, force: true });
  try {
    mkdirSync(draft, { recursive: true, mode: 0o700 });
    allocateLockFile(draft);
    const probe = join(draft, 'probe');
    writeFileSync(probe, Buffer.alloc(ROOM_TO_CREATE_BYTES));
    rmSync(probe);
    await new LmdbStore(draft).close();
    // LMDB leaves a new file's headers unflushed.
    appendFileSync(dataFileIn(draft), '', { flush: true });
    renameSync(draft, path);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

/** LMDB would map a sparse file, and the first touch of it on a full disk is a SIGBUS. */
function allocateLockFile(path: string): void {
  const file = join(path, 'lock.mdb');
  const missingBytes = LOCK_FILE_BYTES - sizeOf(file);
  if (missingBytes > 0) appendFileSync(file, Buffer.alloc(missingBytes));
}
