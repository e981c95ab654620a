// Sorts the keys that nothing read into Hadoop's, which Heddle ignores, and mistakes.
import { ALL_KEYS } from '../../lib/config/keys/all.ts';
import { leafKeys, ofQueue, partitionKeys, queueKeys } from '../../lib/config/keys/queue.ts';
import { SCHEDULER } from '../../lib/config/keys/scheduler.ts';
import type { Reader } from '../../lib/config/reader.ts';
import { nearest } from '../../lib/reasons/wording.ts';
import { hadoopKeys, hadoopQueueKeys } from './hadoop-keys.ts';
import { intendedKey, slipOf } from './spelling.ts';

type Verdict = 'ignored' | { guess: string | undefined } | { missingQueue: string };

const namesOf = (keys: Record<string, { name: string }>): string[] => Object.values(keys).map(({ name }) => name);

const DECLARED = ALL_KEYS.map(({ name }) => name);
const LABEL_SETTINGS = namesOf(partitionKeys);
const QUEUE_SETTINGS = [...LABEL_SETTINGS, ...namesOf(leafKeys), ...namesOf(queueKeys), ...hadoopQueueKeys.names];
const LABELS = queueKeys.accessibleLabels.name;

/** Reports the mistakes, and returns the names that are merely ignored. */
export function sortUnusedKeys(reader: Reader, names: readonly string[], queuePaths: readonly string[]): string[] {
  const ignored: string[] = [];
  const missingQueues = new Map<string, string[]>();
  const labels = new Set(reader.configuration.names().flatMap((name) => labelsNamedIn(reader, name)));
  for (const key of names) {
    const verdict = key.startsWith(`${SCHEDULER}root.`)
      ? judgeQueueKey(key.slice(SCHEDULER.length), queuePaths, labels)
      : judgeKey(key, queuePaths);
    if (verdict === 'ignored') ignored.push(key);
    else if ('guess' in verdict) reader.report('warning', { code: 'UNKNOWN_KEY', key, guess: verdict.guess });
    else missingQueues.set(verdict.missingQueue, [...(missingQueues.get(verdict.missingQueue) ?? []), key]);
  }
  // Without a tree every queue is missing, and that is already an error.
  for (const [queue, keys] of queuePaths.length > 1 ? missingQueues : []) {
    const [parent, name] = splitAtLastDot(queue);
    const guess = queuePaths.find((path) => nearest(name, [splitAtLastDot(path)[1]], Math.min(2, name.length / 4)));
    const listKey = ofQueue(queueKeys.children, parent).name;
    const facts = { key: keys[0] ?? '', queue, count: keys.length, listKey, guess };
    reader.report('warning', { code: 'SETTINGS_FOR_NO_QUEUE', ...facts });
  }
  return ignored;
}

function splitAtLastDot(name: string): [string, string] {
  const dot = name.lastIndexOf('.');
  return [name.slice(0, Math.max(0, dot)), name.slice(dot + 1)];
}

function labelsNamedIn({ configuration }: Reader, name: string): string[] {
  return name.endsWith(`.${LABELS}`) ? (configuration.setting(name)?.value.match(/[\w-]+/g) ?? []) : [];
}

function judgeKey(name: string, queuePaths: readonly string[]): Verdict {
  const known = [...DECLARED, ...hadoopKeys.names];
  // With high availability, each address is set once for each ResourceManager's id.
  const isForOneResourceManager = /^yarn\.resourcemanager\.(.*address|hostname|bind-host)\.[^.]+$/.test(name);
  if (known.includes(name) || isForOneResourceManager) return 'ignored';
  if (hadoopKeys.inFamily(name)) {
    const guess = slipOf(name, DECLARED);
    return guess ? { guess } : 'ignored';
  }
  const rooted = `root.${name.slice(SCHEDULER.length)}`;
  if (name.startsWith(SCHEDULER) && queuePaths.some((path) => path !== 'root' && rooted.startsWith(`${path}.`))) {
    return { guess: SCHEDULER + rooted };
  }
  const rootKeys = QUEUE_SETTINGS.map((setting) => `${SCHEDULER}root.${setting}`);
  const queueKeyNames = queuePaths.flatMap((path) => QUEUE_SETTINGS.map((setting) => `${SCHEDULER}${path}.${setting}`));
  return {
    guess: slipOf(name, name.includes('.root.') ? queueKeyNames : []) ?? intendedKey(name, [...known, ...rootKeys]),
  };
}

const isQueueSetting = (setting: string): boolean =>
  QUEUE_SETTINGS.includes(setting) ||
  hadoopQueueKeys.inFamily(setting) ||
  setting.startsWith(`${LABELS}.`) ||
  setting.startsWith('user-settings.');

function judgeQueueKey(name: string, queuePaths: readonly string[], labels: ReadonlySet<string>): Verdict {
  const path = queuePaths.findLast((candidate) => name.startsWith(`${candidate}.`)) ?? 'root';
  const setting = name.slice(path.length + 1);
  const guessOf = (guess: string | undefined) => ({ guess: guess && `${SCHEDULER}${path}.${guess}` });
  if (hadoopQueueKeys.names.includes(setting) || hadoopQueueKeys.inFamily(setting)) return 'ignored';
  const parts = setting.split('.');
  const [label = '', last = ''] = parts.slice(-2);
  const isOfLabel =
    parts.length === 3 ? intendedKey(parts[0] ?? '', [LABELS]) : parts.length === 2 && labels.has(label);
  if (isOfLabel) {
    const guess = intendedKey(last, LABEL_SETTINGS);
    const intended = guess && `${LABELS}.${label}.${guess}`;
    return guessOf(intended === setting ? undefined : intended);
  }
  const slip = slipOf(
    setting,
    QUEUE_SETTINGS.filter((known) => !setting.endsWith(`.${known}`)),
  );
  const depth = parts.findIndex((_, at) => at > 0 && isQueueSetting(parts.slice(at).join('.')));
  if (!slip && depth > 0) return { missingQueue: [path, ...parts.slice(0, depth)].join('.') };
  return guessOf(intendedKey(setting, QUEUE_SETTINGS) ?? ACL_SUCCESSORS.get(setting));
}

const ACL_SUCCESSORS = new Map([
  ['acl_submit_jobs', 'acl_submit_applications'],
  ['acl_administer_jobs', 'acl_administer_queue'],
]);
