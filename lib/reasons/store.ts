// The ResourceManager's state directory and store.
import type { Catalog } from './wording.ts';

const key = 'heddle.resourcemanager.state-dir';

export const storeReasons = {
  STATE_DIRECTORY_UNUSABLE: (f: { path: string; detail: string }) => ({
    message: `Cannot keep the cluster's state in ${f.path} (${f.detail}). Make it writable, or set HEDDLE_HOME or ${key}.`,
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
    message: `The store in ${f.path} is damaged: ${f.detail}. It was left untouched; restore a copy, or move it away to start afresh.`,
    key,
  }),
  STORE_WRITE_FAILED: (f: { path: string; detail: string }) => ({
    message: `Cannot write to the store in ${f.path} (${f.detail}). Nothing accepted was lost; free some space and start again.`,
    key,
  }),
} satisfies Catalog;
