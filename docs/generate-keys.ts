// `npm run docs:keys`: writes the tables of configuration.md from the keys that the code declares.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Key } from '../lib/config/key.ts';
import { accessKeys } from '../lib/config/keys/access.ts';
import { ALL_KEYS } from '../lib/config/keys/all.ts';
import { clientKeys } from '../lib/config/keys/client.ts';
import { clusterKeys } from '../lib/config/keys/cluster.ts';
import { fileKeys } from '../lib/config/keys/files.ts';
import { haKeys } from '../lib/config/keys/ha.ts';
import { hadoopKeys } from '../lib/config/keys/hadoop.ts';
import { isolationKeys } from '../lib/config/keys/isolation.ts';
import { jobKeys } from '../lib/config/keys/job.ts';
import { jobClientKeys } from '../lib/config/keys/job-client.ts';
import { limitKeys } from '../lib/config/keys/limits.ts';
import { healthScriptKeys, nodeManagerKeys, resourceTypeKey } from '../lib/config/keys/nodemanager.ts';
import { preemptionKeys } from '../lib/config/keys/preemption.ts';
import { leafKeys, partitionKeys, queueKeys } from '../lib/config/keys/queue.ts';
import { resourceManagerKeys } from '../lib/config/keys/resourcemanager.ts';
import { schedulerKeys } from '../lib/config/keys/scheduler.ts';
import { shuffleKeys } from '../lib/config/keys/shuffle.ts';
import { mapKeys, mapReduceMasterKeys, reduceKeys } from '../lib/config/keys/stages.ts';
import { storeKeys } from '../lib/config/keys/store.ts';
import { taskKeys } from '../lib/config/keys/task.ts';
import { tlsKeys } from '../lib/config/keys/tls.ts';

export const KEYS_PAGE = fileURLToPath(new URL('configuration.md', import.meta.url));

const MARKER = '<!-- `npm run docs:keys` writes all that follows, from lib/config/keys. -->\n';

interface Section {
  title: string;
  note?: string;
  /** The keys with such names come here, whichever group declares them. */
  gathers?: RegExp;
  groups?: Record<string, Key<unknown>>[];
}

const SECTIONS: Section[] = [
  { title: 'Every process', groups: [clusterKeys, clientKeys] },
  { title: 'The ResourceManager', groups: [resourceManagerKeys, storeKeys] },
  { title: 'Nodes', groups: [nodeManagerKeys, { resourceType: resourceTypeKey('TYPE') }] },
  {
    title: 'The scheduler',
    note: '`yarn.resource-types.TYPE.maximum-allocation` bounds a container in any type of resource.',
    groups: [schedulerKeys],
  },
  {
    title: 'Queues',
    note:
      "A queue's keys follow `yarn.scheduler.capacity.PATH.`, as in `yarn.scheduler.capacity.root.research.capacity`. " +
      "Beside these, `user-settings.USER.weight` multiplies one user's limit, and is inherited.",
    groups: [queueKeys],
  },
  {
    title: "A queue's share of a partition",
    note: 'These hold for the default partition. For a label, put `accessible-node-labels.LABEL.` before the key.',
    groups: [partitionKeys],
  },
  { title: 'Leaf queues', note: 'These mean nothing on a parent, and are not inherited.', groups: [leafKeys] },
  { title: 'Preemption', note: 'A refresh applies all of these.', groups: [preemptionKeys] },
  { title: 'Jobs', note: 'These hold for shell jobs and for MapReduce.', groups: [jobKeys] },
  { title: 'Job files', groups: [fileKeys] },
  { title: 'MapReduce', groups: [mapReduceMasterKeys, jobClientKeys, mapKeys, reduceKeys, taskKeys, shuffleKeys] },
  {
    title: 'Blacklisting',
    note: "Those under `heddle.blacklist.cluster.` are the ResourceManager's, and the rest are each job's.",
    gathers: /blacklist|maxtaskfailures/,
  },
  { title: 'Storage', gathers: /-dirs$|storage-type|disk-health-checker/ },
  { title: 'Health scripts', gathers: /nodemanager\.health/, groups: [healthScriptKeys('NAME')] },
  { title: 'Security', gathers: /^heddle\.security\./, groups: [accessKeys, isolationKeys, tlsKeys] },
  { title: 'Quotas', groups: [limitKeys] },
  { title: 'High availability', gathers: /resourcemanager\.ha\./, groups: [haKeys] },
  { title: "Hadoop's RPC", groups: [hadoopKeys] },
];

function keysOf(section: Section): Key<unknown>[] {
  const gatherer = (key: Key<unknown>) => SECTIONS.find(({ gathers }) => gathers?.test(key.name));
  const gathered = ALL_KEYS.filter((key) => gatherer(key) === section);
  const own = (section.groups ?? []).flatMap((group) => Object.values(group));
  return [...new Set([...gathered, ...own.filter((key) => (gatherer(key) ?? section) === section)])];
}

function defaultOf({ fallback }: Key<unknown>): string {
  if (!fallback) return '';
  // A space after each comma lets a long list wrap.
  return { ' ': 'one space', '\t': 'a tab' }[fallback] ?? `\`${fallback.replaceAll(',', ', ')}\``;
}

function row(key: Key<unknown>): string {
  const meaning = [key.about, ...key.oldNames.map((name) => `Another name is \`${name}\`.`)].join(' ');
  return `| \`${key.name}\` | ${defaultOf(key)} | ${meaning.replaceAll('|', '\\|')} |`;
}

function sectionText(section: Section): string {
  const table = ['| Key | Default | Meaning |', '| --- | --- | --- |', ...keysOf(section).map(row)].join('\n');
  return [`## ${section.title}`, section.note, table].filter(Boolean).join('\n\n');
}

/** The page as it should be. What stands above the marker is written by hand, and is kept. */
export function keysPage(): string {
  const [introduction] = readFileSync(KEYS_PAGE, 'utf8').split(MARKER);
  return `${introduction}${MARKER}\n${SECTIONS.map(sectionText).join('\n\n')}\n`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(KEYS_PAGE, keysPage());
