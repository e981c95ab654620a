// What keeps a MapReduce job from being submitted, or deserves a warning first.
import { type Catalog, listed, printable, quoted, suggestion } from './wording.ts';

const RECURSIVE = 'mapreduce.input.fileinputformat.input.dir.recursive';

export const submittingReasons = {
  NOT_AN_APPMASTER: () => ({
    message: "No node started this process as an AppMaster. Submit it with the client's `submitAppMaster`.",
  }),
  JAR_NOT_RUN: (f: { jar: string; program: string }) => ({
    message: `Heddle runs no Java, so ${printable(f.jar)} is not read. This is Heddle's own ${f.program}.`,
  }),
  NO_SUCH_PROGRAM: (f: { program: string | undefined; programs: Record<string, string> }) => ({
    message: [
      f.program === undefined
        ? 'Name a job after the jar.'
        : `There is no built-in job ${quoted(f.program)}.${suggestion(f.program, Object.keys(f.programs))}`,
      'Heddle runs no Java, and never reads the jar. Its built-in jobs are:',
      ...Object.entries(f.programs).map(([name, summary]) => `  ${name.padEnd(11)}${summary}`),
    ].join('\n'),
  }),
  NEEDS_JAVA: (f: { setting: string; instead: string }) => ({
    message: `${printable(f.setting)} needs Java, which Heddle does not run. ${f.instead}`,
  }),
  KEY_UNSUPPORTED: (f: { key: string; where: string; feature: string }) => ({
    message: `Heddle has no ${f.feature}, so it cannot honour ${printable(f.key)} (${f.where}). Leave that key out.`,
    key: f.key,
  }),
  KEY_IDLE_IN_JOB: (f: { key: string; program: string; known: string[] }) => ({
    message: `Warning: ${quoted(f.key)} has no effect on a ${f.program} job.${suggestion(f.key, f.known)}`,
  }),
  FILE_KEYS_IDLE: (f: { file: string; keys: string[] }) => ({
    message: `Warning: Heddle ignores these keys of ${printable(f.file)}: ${printable(listed(f.keys, 20))}.`,
  }),
  FLAG_IDLE: (f: { flag: string; why: string }) => ({
    message: `Warning: ${f.flag} has no effect, as ${f.why}.`,
  }),
  UNCLOSED_QUOTE: (f: { flag: string; command: string }) => ({
    message: `${f.flag} ${quoted(f.command)} opens a quote that it never closes. Quotes group words, and nothing escapes them.`,
  }),
  COMMAND_LOOKS_LIKE_SHELL: (f: { flag: string; word: string }) => ({
    message: `Warning: no shell runs ${f.flag}, so ${quoted(f.word)} is a plain argument. For a shell, write ${f.flag} "bash -c '...'".`,
  }),
  COMMAND_FILE_UNSENT: (f: { flag: string; word: string }) => ({
    message: `Warning: ${f.flag} names ${quoted(f.word)}, a file here that tasks will not have. Send it with -files, and use its name without a folder.`,
  }),
  PATH_NOT_LOCAL: (f: { path: string }) => ({
    message: `${quoted(f.path)} is not a local path, and Heddle has no HDFS or object store. Use a folder that every node mounts at the same path.`,
  }),
  PATH_EMPTY: (f: { role: string }) => ({
    message: `An ${f.role} path is empty. Check the variable that should hold it.`,
  }),
  INPUT_MISSING: (f: { path: string }) => ({
    message: `Input path does not exist: ${printable(f.path)}`,
  }),
  INPUT_UNMATCHED: (f: { pattern: string }) => ({
    message: `Input Pattern ${printable(f.pattern)} matches 0 files. Names that begin with _ or . never match.`,
  }),
  INPUT_HIDDEN: (f: { path: string }) => ({
    message: `${printable(f.path)} cannot be input, as names that begin with _ or . are skipped. Rename it, or link to it.`,
  }),
  INPUT_NAME_NOT_TEXT: (f: { path: string }) => ({
    message: `Cannot read the input ${printable(f.path)}: its name is not UTF-8. Rename it, or link to it under another name.`,
  }),
  INPUT_REFUSED: (f: { path: string; detail: string }) => ({
    message: `Cannot read the input ${printable(f.path)}: ${printable(f.detail)}.`,
  }),
  INPUT_HAS_FOLDER: (f: { path: string }) => ({
    message:
      `Not a file: ${printable(f.path)}. To read such folders, add -D ${RECURSIVE}=true; ` +
      'to skip them, -D mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs=true.',
    key: RECURSIVE,
  }),
  INPUT_CODEC_UNSUPPORTED: (f: { path: string }) => ({
    message: `${printable(f.path)} is compressed, and Heddle reads only gzip (.gz). Unpack it first.`,
  }),
  INPUT_HAS_NO_FILES: () => ({
    message: 'Warning: the input has no files, so the output will be empty.',
  }),
  TOO_MANY_SPLITS: (f: { most: number }) => ({
    message: `The input makes more than ${f.most} splits. Raise mapreduce.input.fileinputformat.split.minsize, or join small files.`,
    key: 'mapreduce.input.fileinputformat.split.minsize',
  }),
  OUTPUT_EXISTS: (f: { path: string }) => ({
    message: `Output directory ${printable(f.path)} already exists. Remove it, or name another.`,
  }),
  OUTPUT_REFUSED: (f: { path: string; detail: string }) => ({
    message: `${printable(f.path)} cannot be the output directory: ${printable(f.detail)}.`,
  }),
} satisfies Catalog;
