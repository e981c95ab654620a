// The ResourceManager's state directory and store.
import { storeKeys } from '../config/keys/store.ts';
import { type Catalog, printable } from './wording.ts';

const key = 'heddle.resourcemanager.state-dir';

export const storeReasons = {
  STATE_DIRECTORY_UNUSABLE: (f: { path: string; detail: string }) => ({
    message: `Cannot keep the cluster's state in ${f.path} (${f.detail}). ${/ENOSPC|EDQUOT|EFBIG/.test(f.detail) ? 'Free some space on that disk' : 'Make it writable'}, or set HEDDLE_HOME or ${key}.`,
    key,
  }),
  BAD_SECRET: (f: { path: string }) => ({
    message: `${f.path} does not hold 64 hex digits. Restore it, or delete it to get a new secret and void all tokens.`,
  }),
  STORE_IN_USE: (f: { path: string }) => ({
    message: `Another ResourceManager is using ${f.path}. Stop it, or give this one its own HEDDLE_HOME or ${key}.`,
    key,
  }),
  STORE_TOO_NEW: (f: { path: string; found: number; known: number }) => ({
    message: `The store in ${f.path} has format ${f.found}, and this Heddle reads up to ${f.known}. It was left untouched; run a newer Heddle.`,
    key,
  }),
  STORE_DAMAGED: (f: { path: string; detail: string }) => ({
    message:
      `The store in ${f.path} is damaged: ${printable(f.detail)}. It was left untouched. ` +
      'Move the state directory away (with etcd, set a new cluster id), then run `heddle restore` with a backup, or start afresh.',
    key,
  }),
  STORE_WRITE_FAILED: (f: { path: string; detail: string }) => ({
    message: `Cannot write to the store in ${f.path} (${f.detail}). Nothing accepted was lost. Free some space on that disk, then try again.`,
    key,
    retryable: true,
  }),
  STORE_WRITE_REJECTED: (f: { path: string; detail: string }) => ({
    message: `The store in ${f.path} rejected a write (${f.detail}). Nothing accepted was lost. Check the disk, and start again.`,
    key,
  }),
  STORE_DISK_FULL: (f: { path: string; neededBytes: number }) => ({
    message:
      `The disk that holds ${f.path} is full, so no new job is taken; running jobs go on. ` +
      `Free ${Math.ceil(f.neededBytes / 2 ** 20)} MB on it, then try again.`,
    key: storeKeys.reserveMb.name,
    retryable: true,
  }),
  SUBMISSION_HELD: (f: { applicationId: string; stall: string }) => ({
    message: `${f.stall} This job is held as ${f.applicationId}, and runs once it can be stored, unless this ResourceManager stops or is replaced first: look for it before you submit it again.`,
    retryable: true,
  }),
} satisfies Catalog;
