// Jobs' files, from the command line to a container's work directory.
import { fileKeys as keys } from '../config/keys/files.ts';
import { type Catalog, printable, quoted } from './wording.ts';

export const megabytes = (bytes: number): string => `${Math.ceil(bytes / 2 ** 20)} MB`;

const NAME_FLAWS = {
  empty: 'it is empty',
  outside: 'it must be a relative path with no ".", ".." or empty part',
  long: 'it is too long',
  reserved: "tmp is the container's own folder",
  tokens: "that is the container's token file",
};
export type NameFlaw = keyof typeof NAME_FLAWS;

const ENTRY_FLAWS = {
  outside: 'lies outside the archive',
  linksOutside: 'is a link that leads outside the archive',
  linksNowhere: 'is a hard link to no earlier file',
  long: 'has a name or link target of more than 4096 bytes',
  special: 'is neither a plain file, a folder nor a link',
  corrupt: 'does not match its checksum',
};
export type EntryFlaw = keyof typeof ENTRY_FLAWS;

export const fileReasons = {
  JOB_FILE_MISSING: (f: { path: string }) => ({
    message: `There is no file ${quoted(f.path)} to send. Check the path; commas separate files, and # begins a name.`,
  }),
  JOB_FILE_IS_FOLDER: (f: { path: string }) => ({
    message: `${quoted(f.path)} is a folder. Pack it with tar or zip, and send that with -archives.`,
  }),
  JOB_FILE_NOT_LOCAL: (f: { uri: string }) => ({
    message: `${quoted(f.uri)} is not a file on this machine. Give a path, or a URI such as file:///data/a.txt.`,
  }),
  JOB_FILE_CHANGED: (f: { name: string }) => ({
    message: `${quoted(f.name)} changed while it was being sent. Submit the job again once nothing writes to it.`,
  }),
  NOT_AN_ARCHIVE: (f: { path: string }) => ({
    message: `${quoted(f.path)} does not end in .zip, .jar, .tar, .tar.gz or .tgz. Rename it, or send it with -files.`,
  }),
  BAD_LINK_NAME: (f: { name: string; flaw: NameFlaw }) => ({
    message: `A job's file cannot be named ${quoted(f.name)}: ${NAME_FLAWS[f.flaw]}. Give another name as PATH#NAME.`,
  }),
  LINK_NAME_TAKEN: (f: { name: string }) => ({
    message: `Two of the job's files need the name ${quoted(f.name)}. Give one another name as PATH#NAME.`,
  }),
  JOB_FILE_TOO_LARGE: (f: { name: string; bytes: number; limitBytes: number; key: string }) => ({
    message:
      `${quoted(f.name)} has ${megabytes(f.bytes)}, and a job's file may have ${megabytes(f.limitBytes)}. ` +
      `Put it where every node can read it, or raise ${f.key}.`,
    key: f.key,
  }),
  FILE_STORE_FULL: (f: { name: string; bytes: number; heldBytes: number; limitBytes: number }) => ({
    message:
      `The ResourceManager has no room for ${quoted(f.name)} (${megabytes(f.bytes)}): unfinished jobs and recent ` +
      `uploads hold ${megabytes(f.heldBytes)} of ${megabytes(f.limitBytes)}. Wait, or raise ${keys.mostStoredMb.name}.`,
    key: keys.mostStoredMb.name,
    retryable: true,
  }),
  FILE_STORE_FAILED: (f: { name: string; detail: string }) => ({
    message: `The ResourceManager's disk failed it on ${quoted(f.name)} (${printable(f.detail)}). Check that disk.`,
  }),
  FILE_NOT_STORED: (f: { name: string; user: string }) => ({
    message:
      `The ResourceManager does not have ${quoted(f.name)} from ${quoted(f.user)}: it was never sent, was found ` +
      'damaged, or made room for newer files. Submit the job with that file again.',
  }),
  STORED_FILE_DAMAGED: (f: { name: string }) => ({
    message: `The ResourceManager's copy of ${quoted(f.name)} is damaged. Submit the job with that file again.`,
  }),
  ARCHIVE_UNREADABLE: (f: { archive: string; detail: string }) => ({
    message: `Cannot unpack ${quoted(f.archive)} (${printable(f.detail)}). Check that it is whole, and what its name says.`,
  }),
  ARCHIVE_ENTRY_REFUSED: (f: { archive: string; entry: string; flaw: EntryFlaw }) => ({
    message: `Cannot unpack ${quoted(f.archive)}: ${quoted(f.entry)} ${ENTRY_FLAWS[f.flaw]}. Mend that, and pack it again.`,
  }),
  BAD_ARCHIVE_PATTERN: (f: { pattern: string; flaw: 'malformed' | 'slow' }) => ({
    message:
      `The pattern ${quoted(f.pattern)} ${f.flaw === 'slow' ? 'takes too long to match' : 'is no regular expression'}. ` +
      'Give a plain one, such as (?:classes/|lib/).*',
  }),
  RESOURCE_NOT_LOCAL: (f: { url: string }) => ({
    message:
      `Heddle cannot read ${quoted(f.url)}: its nodes read only file: paths, and it has no HDFS. Put the file on a file ` +
      'system that every node sees, and set fs.defaultFS to file:/// (for Spark, spark.yarn.stagingDir too).',
  }),
  ARCHIVE_TOO_LARGE: (f: { archive: string; limitBytes: number }) => ({
    message:
      `${quoted(f.archive)} unpacks to more than ${megabytes(f.limitBytes)}. ` +
      `Make it smaller, or raise ${keys.mostUnpackedMb.name}.`,
    key: keys.mostUnpackedMb.name,
  }),
  ARCHIVE_TOO_MANY_ENTRIES: (f: { archive: string; limit: number }) => ({
    message: `${quoted(f.archive)} has more than ${f.limit} entries. Split it, or raise ${keys.mostArchiveEntries.name}.`,
    key: keys.mostArchiveEntries.name,
  }),
  ARCHIVE_NAMES_TOO_LONG: (f: { archive: string; limitBytes: number }) => ({
    message:
      `The names and link targets in ${quoted(f.archive)} come to more than ${megabytes(f.limitBytes)}. ` +
      `Split it, or raise ${keys.mostArchiveEntries.name}.`,
    key: keys.mostArchiveEntries.name,
  }),
  LOCALIZATION_DISK_FAILED: (f: { detail: string }) => ({
    message: `The node could not store the container's files (${printable(f.detail)}). Check its local directories.`,
    retryable: true,
  }),
  LOCALIZATION_INTERRUPTED: () => ({
    message: "The NodeManager stopped while it was fetching the container's files, so the container never started.",
    retryable: true,
  }),
} satisfies Catalog;
