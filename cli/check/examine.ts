// Everything that can be said of one folder without starting it.
import { BUILT_IN, type Configuration } from '../../lib/config/configuration.ts';
import { type Key, key, text, untrimmed } from '../../lib/config/key.ts';
import { ALL_KEYS } from '../../lib/config/keys/all.ts';
import { clusterKeys } from '../../lib/config/keys/cluster.ts';
import { hadoopKeys } from '../../lib/config/keys/hadoop.ts';
import { jobKeys } from '../../lib/config/keys/job.ts';
import {
  healthScriptKeys,
  nodeManagerKeys,
  RESOURCE_TYPE_PREFIX,
  resourceTypeKey,
} from '../../lib/config/keys/nodemanager.ts';
import { resourceManagerKeys } from '../../lib/config/keys/resourcemanager.ts';
import { readConfiguration } from '../../lib/config/load.ts';
import { keysOfManager, managerIds } from '../../lib/config/managers.ts';
import { isError, judged, type Place, type Problem } from '../../lib/config/problems.ts';
import { Reader } from '../../lib/config/reader.ts';
import { unboundVariable } from '../../lib/config/variables.ts';
import { HEDDLE_POLICY, type Policy, policyOf } from '../../lib/policy.ts';
import { labelsNamedBy } from '../../lib/queues/placement.ts';
import type { SchedulerConfig } from '../../lib/queues/queue-config.ts';
import { readExpression } from '../../lib/queues/read-queue.ts';
import { readSchedulerConfig } from '../../lib/queues/scheduler-config.ts';
import { examineFolder } from './folder.ts';

import { sortUnusedKeys } from './unused-keys.ts';

export interface Examination {
  folder: string;
  configuration: Configuration;
  policy: Policy;
  /** In the order of the files. */
  problems: Problem[];
  /** Undefined if the queues could not be read. */
  config: SchedulerConfig | undefined;
  /** Every label that the folder names, after "" for the default partition. */
  partitions: string[];
  /** The keys that are set and that Heddle acts on, with their variables expanded. */
  usedKeys: (Place & { key: string; value: string })[];
  ignoredKeys: (Place & { key: string })[];
}

export const isValid = ({ problems }: Examination): boolean => !problems.some(isError);

export function examine(folder: string | undefined, overrides: Record<string, string> = {}): Examination {
  const loaded = readConfiguration({ folder, overrides });
  const { configuration } = loaded;
  const reader = new Reader(configuration);
  const policy = 'value' in configuration.read(clusterKeys.compat) ? policyOf(configuration) : HEDDLE_POLICY;
  const { scheduler, partitions, ofFolder } = readQueues(folder, configuration, policy);
  checkValues(reader, scheduler.keysRead);
  const written = configuration.names().filter((name) => configuration.setting(name)?.file !== BUILT_IN);
  const isUsed = (name: string) => scheduler.keysRead.has(name) || reader.keysRead.has(name);
  const usedKeys = written
    .filter(isUsed)
    .map((name) => ({ ...placeOf(configuration, name), value: textOf(reader, name) }));
  const variables = variablesIn(configuration);
  const unused = written.filter((name) => !isUsed(name) && !variables.has(name));
  const ignoredKeys = sortUnusedKeys(reader, unused, scheduler.queuePaths).map((name) => placeOf(configuration, name));
  warnOfOtherScheduler(reader);
  warnOfUntrustedNames(reader);
  // The queues may well be in a file that could not be read.
  const isWhole = !loaded.problems.some(isError);
  const ofQueues = scheduler.problems.filter(({ code }) => isWhole || code !== 'NO_QUEUES');
  const problems = [...ofFolder, ...loaded.problems, ...ofQueues, ...reader.problems];
  const faulty = new Set(problems.filter(isError).map((found) => found.key));
  return {
    folder: folder ?? '',
    configuration,
    policy,
    problems: judged(problems, policy)
      .filter((found) => found.code !== 'UNBOUND_VARIABLE' || !faulty.has(found.key))
      .sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line),
    config: isWhole ? scheduler.config : undefined,
    partitions,
    usedKeys,
    ignoredKeys,
  };
}

/** cluster.yaml may use the labels of the queues, and the queues are judged on its labels too, as under `up`. */
function readQueues(folder: string | undefined, configuration: Configuration, policy: Policy) {
  const alone = readSchedulerConfig(configuration, policy);
  const { config } = alone;
  if (!config) {
    // Which labels the queues mean is unknown, so none can be called undeclared.
    const ofFolder = examineFolder(folder, []).problems.filter(({ code }) => code !== 'UNDECLARED_LABEL');
    return { scheduler: alone, partitions: [], ofFolder };
  }
  const declared = configuration.get(resourceManagerKeys.labels).map(({ name }) => name);
  const named = [...labelsNamedBy(config), ...declared];
  const { problems, labels } = examineFolder(folder, named);
  const withLabels = configuration.with({ [resourceManagerKeys.labels.name]: [...declared, ...labels].join(',') });
  const partitions = [...new Set([...config.root.partitions.keys(), ...named, ...labels])].sort();
  return { scheduler: readSchedulerConfig(withLabels, policy), partitions, ofFolder: problems };
}

function placeOf(configuration: Configuration, name: string): Place & { key: string } {
  const { file = '', line = 0 } = configuration.setting(name) ?? {};
  return { key: name, file, line };
}

function checkValues(reader: Reader, alreadyRead: ReadonlySet<string>): void {
  const resourceTypes = reader.configuration
    .names()
    .filter((name) => name.startsWith(RESOURCE_TYPE_PREFIX))
    .map((name) => resourceTypeKey(name.slice(RESOURCE_TYPE_PREFIX.length)));
  const scripts = reader.configuration.read(nodeManagerKeys.healthScripts);
  const ofScripts = ('value' in scripts ? scripts.value : []).flatMap((name) => Object.values(healthScriptKeys(name)));
  const ids = reader.attempt(clusterKeys.managerIds.name, () => managerIds(reader.configuration)) ?? [];
  const keys: Key<unknown>[] = [
    ...ALL_KEYS,
    ...resourceTypes,
    ...ofScripts,
    ...ids.flatMap((id) => keysToCheck(reader, id)),
  ];
  for (const source of keys.filter(({ name }) => !alreadyRead.has(name))) {
    // Hadoop's daemons start whatever is in a job's keys, or in Heddle's own.
    const isForDaemons = source.name.startsWith('yarn.') && !source.name.startsWith('yarn.app.');
    reader.attempt(source.name, () => reader.get(source, isForDaemons ? 'error' : 'heddleError'));
  }
  for (const source of [jobKeys.labelExpression, jobKeys.masterLabelExpression]) readExpression(reader, source);
}

/** Without a host, the addresses that are not set have no default. Hadoop refuses that too. */
function keysToCheck(reader: Reader, id: string): Key<unknown>[] {
  const keys = keysOfManager(id, reader.get(hadoopKeys.isEnabled));
  const [host, ...addresses] = keys.map((each) => reader.configuration.has(each));
  if (host || addresses.every(Boolean)) return keys;
  reader.report('error', { code: 'MANAGER_WITHOUT_HOST', id }, clusterKeys.managerIds.name);
  return keys.filter((each) => reader.configuration.has(each));
}

function textOf(reader: Reader, name: string): string {
  const reading = reader.configuration.read(key(name, untrimmed, { fallback: '', about: '' }));
  const value = 'value' in reading ? reading.value : '';
  const variable = unboundVariable(value);
  if (variable) reader.report('warning', { code: 'UNBOUND_VARIABLE', key: name, variable });
  return value;
}

/** A key may exist only to be used in other values. */
function variablesIn(configuration: Configuration): Set<string> {
  const values = configuration.names().map((name) => configuration.setting(name)?.value ?? '');
  return new Set(values.flatMap((value) => value.match(/(?<=\$\{)[^}$ ]+(?=\})/g) ?? []));
}

function warnOfOtherScheduler(reader: Reader): void {
  const source = key('yarn.resourcemanager.scheduler.class', text, { about: 'Ignored.' });
  const value = reader.get(source);
  if (value && !value.endsWith('.CapacityScheduler'))
    reader.report('warning', { code: 'OTHER_SCHEDULER', key: source.name, value });
}

/** Only a ResourceManager refuses this. The folder may be a node's, or for `up`, which adds the trust. */
function warnOfUntrustedNames(reader: Reader): void {
  if (reader.get(hadoopKeys.isEnabled) && !reader.get(resourceManagerKeys.trustUserName))
    reader.report('warning', { code: 'HADOOP_NEEDS_TRUST' }, hadoopKeys.isEnabled.name);
}
