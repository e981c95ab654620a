// What `check` prints, for scripts and for people.
import { isError, type Problem } from '../../lib/config/problems.ts';
import { placeName } from '../../lib/reasons/configuration.ts';
import { counted, listed, printable, quoted } from '../../lib/reasons/wording.ts';
import { type Column, table } from '../output.ts';
import type { Changes } from './compare.ts';
import { type Examination, isValid } from './examine.ts';
import { keysThatHadoopMisreads } from './extensions.ts';
import { formatShare, partitionTitle, type QueueShares, queueShares } from './queue-shares.ts';

const MOST_IGNORED_SHOWN = 12;

export function jsonOf(examination: Examination) {
  const { policy, problems, config, partitions, usedKeys, ignoredKeys } = examination;
  return {
    valid: isValid(examination),
    mode: policy.name,
    hadoopRefuses: problems.some((found) => found.hadoopRefuses),
    hadoopMisreads: keysThatHadoopMisreads(examination),
    problems,
    queues: config ? queueShares(config, partitions) : [],
    usedKeys,
    ignoredKeys,
  };
}

/** A blank line between those that have anything to say. */
export const sections = (...parts: string[][]): string[] =>
  parts.filter((lines) => lines.length > 0).flatMap((lines, at) => (at === 0 ? lines : ['', ...lines]));

/** In the form that editors follow to the line. */
const problemLine = (found: Problem): string =>
  `${found.file && `${placeName(found)}: `}${found.severity}: ${found.message}`;

export const problemLines = ({ problems }: Examination): string[] => problems.map(problemLine);

export function verdictLines(examination: Examination): string[] {
  const { folder, policy, problems } = examination;
  const errors = problems.filter(isError).length;
  const counts = `${counted(errors, 'error')}, ${counted(problems.length - errors, 'warning')}`;
  const verdict = `${printable(folder)} is ${errors ? 'not valid' : 'valid'} in ${policy.name} mode: ${counts}.`;
  const refused = problems.filter((found) => found.hadoopRefuses);
  const places = [...new Set(refused.filter(({ file }) => file).map(placeName))];
  const where = places.length > 0 ? `: see ${listed(places, 3)}` : '';
  if (refused.length > 0) return [verdict, `Hadoop 3.4 would refuse it${where}.`];
  const misread = keysThatHadoopMisreads(examination);
  const caveat = misread.length > 0 ? `, but would misread Heddle's own syntax in ${listed(misread, 3)}` : '';
  return [verdict, `Hadoop 3.4 would accept it${caveat}.`];
}

export function ignoredLines({ ignoredKeys }: Examination): string[] {
  if (ignoredKeys.length === 0) return [];
  const shown = ignoredKeys.slice(0, MOST_IGNORED_SHOWN).map(({ key }) => `  ${printable(key)}`);
  const rest = ignoredKeys.length - shown.length;
  if (rest > 0) shown.push(`  and ${rest} more, which --json lists`);
  return [`Heddle ignores ${counted(ignoredKeys.length, 'key')} that Hadoop knows:`, ...shown];
}

export function shareLines({ config, partitions }: Examination): string[] {
  if (!config) return [];
  const notesOf = ({ state, defaultLabelExpression: label }: QueueShares) =>
    [state === 'STOPPED' && 'stopped', label && `defaults to ${label}`].filter(Boolean).join(', ');
  const columns: Column<QueueShares>[] = [
    { title: 'QUEUE', cell: (queue) => queue.path },
    ...partitions.map((label) => ({
      title: partitionTitle(label),
      cell: (queue: QueueShares) => formatShare(queue.partitions[label]),
    })),
    { title: '', cell: notesOf },
  ];
  return [
    'Guarantee / ceiling in each partition (- for no access):',
    ...table(columns, queueShares(config, partitions).slice(1)),
  ];
}

export function changeLines(changes: Changes | undefined): string[] {
  if (!changes) return ['The two cannot be compared until their queues are valid.'];
  const { addedQueues, removedQueues, queuesToEmpty, shares, keys, refreshRefusal, hadoopRefreshRefusal } = changes;
  if (keys.length + shares.length === 0) return ['No share changes, nor any key that Heddle acts on.'];
  const all = Number.POSITIVE_INFINITY;
  const shown = (value: string | undefined) => (value === undefined ? 'unset' : quoted(value));
  const condition = queuesToEmpty.length > 0 ? `, once no application is left in ${listed(queuesToEmpty, all)}` : '';
  const shareTable = table<Changes['shares'][number]>(
    [
      { title: 'QUEUE', cell: (share) => share.path },
      { title: 'PARTITION', cell: (share) => partitionTitle(share.partition) },
      { title: 'BEFORE', cell: (share) => formatShare(share.before) },
      { title: 'AFTER', cell: (share) => formatShare(share.after) },
    ],
    shares,
  );
  return sections(
    keys.map(({ key, before, after }) => `${printable(key)}: ${shown(before)} -> ${shown(after)}`),
    [
      ...(addedQueues.length > 0 ? [`Added: ${listed(addedQueues, all)}`] : []),
      ...(removedQueues.length > 0 ? [`Removed: ${listed(removedQueues, all)}`] : []),
    ],
    shares.length > 0 ? ['Guarantee / ceiling, where they change:', ...shareTable] : ['No share changes.'],
    [
      refreshRefusal
        ? `A refresh would be refused. ${refreshRefusal}`
        : `A refresh would apply the queues${condition}.`,
      ...(hadoopRefreshRefusal && !refreshRefusal
        ? [`Hadoop 3.4 would refuse the refresh. ${hadoopRefreshRefusal}`]
        : []),
    ],
  );
}
