import { integer, key, type ValueType } from '../key.ts';

const path: ValueType<string> = { expected: 'a path', parse: (value) => value.trim() || undefined };

export const fileKeys = {
  directory: key('heddle.files.dir', path, {
    fallback: '${heddle.resourcemanager.state-dir}/files',
    about: "Where the ResourceManager keeps jobs' files. With high availability, set it to one that all of them share.",
  }),
  mostFileMb: key('heddle.files.max-file-mb', integer(1), {
    fallback: '4096',
    about: 'The largest file or archive that a job may send.',
  }),
  mostStoredMb: key('heddle.files.max-total-mb', integer(1), {
    fallback: '20480',
    about: "The most that the ResourceManager keeps of jobs' files. Each counts as at least 16 KiB.",
  }),
  abandonedAfterMs: key('heddle.files.abandoned-after-ms', integer(100), {
    fallback: '3600000',
    about: 'A file that no remembered application names is removed this long after it was last sent.',
  }),
  cacheTargetMb: key('yarn.nodemanager.localizer.cache.target-size-mb', integer(0), {
    fallback: '10240',
    about: 'Above this, a node removes the cached files that no container uses, least recently used first.',
  }),
  mostUnpackedMb: key('heddle.nodemanager.archive.max-unpacked-mb', integer(1), {
    fallback: '32768',
    about: 'The most that one archive may unpack to.',
  }),
  mostArchiveEntries: key('heddle.nodemanager.archive.max-entries', integer(1), {
    fallback: '1000000',
    about: 'The most files, folders and links that one archive may hold.',
  }),
};
