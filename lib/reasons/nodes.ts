// What a NodeManager refuses or reports.
import { type Catalog, quoted } from './wording.ts';

export const nodeReasons = {
  BAD_STORAGE_TAG: (f: { key: string; entry: string }) => ({
    message: `${f.key} has the entry ${quoted(f.entry)}, whose tag is not [SSD] or [DISK]. Use one of those, or none.`,
    key: f.key,
  }),
  BAD_DIRECTORY: (f: { key: string; entry: string }) => ({
    message: `${f.key} has the entry ${quoted(f.entry)}, which names no local directory. Give a path or a file: URI.`,
    key: f.key,
  }),
} satisfies Catalog;
