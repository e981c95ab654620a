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
} satisfies Catalog;
