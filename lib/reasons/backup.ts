// `heddle backup` and `heddle restore`.
import { type Catalog, printable, quoted } from './wording.ts';

export const backupReasons = {
  NOTHING_TO_BACK_UP: (f: { path: string }) => ({
    message:
      `No cluster is running, and ${printable(f.path)} holds no store. ` +
      "Name the folder that `heddle up` was given, as `heddle backup FILE FOLDER`, or the ResourceManager's --conf.",
  }),
  BACKUP_UNWRITABLE: (f: { path: string; detail: string }) => ({
    message: `Cannot write the backup ${quoted(f.path)} (${printable(f.detail)}). Name a file in a writable folder that has room, and try again.`,
  }),
  BACKUP_WOULD_OVERWRITE: (f: { path: string }) => ({
    message: `${quoted(f.path)} exists and is not a backup, so it was left alone. Name another file.`,
  }),
  BACKUP_LACKS_FILE: (f: { name: string; user: string }) => ({
    message: `An unfinished job of ${f.user} needs ${quoted(f.name)}, which is gone or damaged, so the backup lacks it. Submit that job again.`,
  }),
  BACKUP_UNREADABLE: (f: { path: string; detail: string }) => ({
    message: `Cannot read the backup ${quoted(f.path)} (${printable(f.detail)}). Check the path and its permissions.`,
  }),
  NOT_A_BACKUP: (f: { path: string }) => ({
    message: `${quoted(f.path)} is not a Heddle backup. Name a file that \`heddle backup\` wrote, unpacked and not converted as text.`,
  }),
  BACKUP_DAMAGED: (f: { path: string }) => ({
    message: `The backup ${quoted(f.path)} is damaged or cut short: it fails its checksum. Nothing was restored; use another copy.`,
  }),
  BACKUP_TOO_NEW: (f: { path: string; found: number; known: number }) => ({
    message: `The backup ${quoted(f.path)} has format ${f.found}, and this Heddle reads up to ${f.known}. Nothing was restored; run a newer Heddle.`,
  }),
  RESTORE_OVER_CONTENT: (f: { place: string }) => ({
    message: `${printable(f.place)} already holds a cluster, and a restore overwrites nothing. Move the state directory away or, with etcd, set a new yarn.resourcemanager.cluster-id.`,
  }),
} satisfies Catalog;
