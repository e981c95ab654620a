// Turns a cluster folder into the settings of each daemon, and refuses a bad folder before anything starts.

import { createHash } from 'node:crypto';
import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { Configuration } from '../../lib/config/configuration.ts';
import type { Key } from '../../lib/config/key.ts';
import { clusterKeys } from '../../lib/config/keys/cluster.ts';
import { fileKeys } from '../../lib/config/keys/files.ts';
import { hadoopKeys } from '../../lib/config/keys/hadoop.ts';
import { healthScriptKeys, nodeManagerKeys, resourceTypeKey } from '../../lib/config/keys/nodemanager.ts';
import { resourceManagerKeys } from '../../lib/config/keys/resourcemanager.ts';
import { schedulerKeys } from '../../lib/config/keys/scheduler.ts';
import { tlsKeys } from '../../lib/config/keys/tls.ts';
import { formatProblem, isError, refusal } from '../../lib/config/problems.ts';
import { DEFAULT_PARTITION, formatLabelList } from '../../lib/labels.ts';
import { type NodeLabel, StorageType } from '../../lib/protocol/messages.ts';
import { labelsNamedBy } from '../../lib/queues/placement.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { examine } from '../check/examine.ts';
import { type ClusterSpec, type NodeSpec, readClusterYaml } from './cluster-yaml.ts';
import { hadoopSettings } from './hadoop.ts';
import type { Settings } from './record.ts';

export const LOOPBACK = '127.0.0.1';
const NODE_MEMORY_MB = 8192;
const NODE_VCORES = 8;
const NODES_PER_PARTITION = 2;

export interface NodePlan {
  name: string;
  label: string;
  overrides: Settings;
}

export interface Plan {
  /** Holds this folder's state and logs, inside the home. */
  directory: string;
  /** The ResourceManager's. */
  stateDirectory: string;
  resourceManager: Settings;
  nodes: NodePlan[];
  warnings: string[];
  /** Set if it serves Hadoop's RPC. */
  hadoop: { resourceTypes: string[] } | undefined;
}

const settingsOf = (...pairs: [Key<unknown>, string | number | undefined][]): Settings =>
  Object.fromEntries(pairs.filter(([, value]) => value !== undefined).map(([key, value]) => [key.name, String(value)]));

const usual = (key: Key<unknown>): [Key<unknown>, string] => [key, key.fallback ?? ''];

/** These replace whatever the folder says, so that a production folder reaches nothing real. -D replaces them. */
const LOCAL_SETTINGS = settingsOf(
  [clusterKeys.resourceManagerHost, LOOPBACK],
  usual(clusterKeys.resourceManagerAddress),
  usual(clusterKeys.isHighlyAvailable),
  usual(resourceManagerKeys.webAddress),
  usual(fileKeys.directory),
  usual(resourceManagerKeys.includePath),
  usual(resourceManagerKeys.excludePath),
  [resourceManagerKeys.bindHost, LOOPBACK],
  [resourceManagerKeys.anyPort, 'true'],
  [resourceManagerKeys.anonymousRead, 'true'],
  [nodeManagerKeys.host, LOOPBACK],
  [nodeManagerKeys.bindHost, LOOPBACK],
  usual(nodeManagerKeys.address),
  usual(nodeManagerKeys.webAddress),
  usual(nodeManagerKeys.tokenFile),
  ...Object.values(tlsKeys).map(usual),
  ...Object.values(hadoopKeys).map(usual),
);

/** The same folder, however it was spelt. */
export function resolveFolder(given: string): string {
  if (!existsSync(given) || !statSync(given).isDirectory()) {
    throw new HeddleError({ code: 'NO_CLUSTER_FOLDER', path: given, isFile: existsSync(given) });
  }
  return realpathSync(given);
}

function directoryFor(home: string, folder: string | undefined): string {
  if (folder === undefined) return join(home, 'clusters', 'default');
  const hash = createHash('sha256').update(folder).digest('hex').slice(0, 8);
  const name = basename(folder).replace(/[^\w.-]+/g, '_');
  return join(home, 'clusters', `${name.slice(0, 24)}-${hash}`);
}

export function planCluster(home: string, folder: string | undefined, settings: Settings): Plan {
  if (home.includes(',')) throw new HeddleError({ code: 'COMMA_IN_HOME', home });
  const directory = directoryFor(home, folder);
  const stateDirectory = join(directory, 'resourcemanager');
  const places = settingsOf([clusterKeys.home, directory], [resourceManagerKeys.stateDirectory, stateDirectory]);
  const exampleNode = ownSettings(directory, { name: 'node' });
  const taken = Object.keys(settings).find((name) => Object.hasOwn({ ...places, ...exampleNode }, name));
  if (taken) throw new HeddleError({ code: 'KEY_SET_BY_UP', key: taken });

  const local = { ...LOCAL_SETTINGS, ...settings, ...ownHealthScripts(settings), ...hostFiles(settings), ...places };
  const { configuration, config: scheduler, problems } = examine(folder, { ...local, ...exampleNode });
  if (!scheduler || problems.some(isError)) throw refusal(problems);
  const servesHadoop = configuration.get(hadoopKeys.isEnabled);
  const common = {
    [nodeManagerKeys.allowsFaults.name]: 'true',
    ...(servesHadoop && hadoopSettings(configuration)),
    ...local,
  };
  const { labels, assumed, nodes } = layoutOf(
    folder,
    configuration.get(resourceManagerKeys.labels),
    labelsNamedBy(scheduler),
  );
  return {
    directory,
    stateDirectory,
    warnings: problems.filter(({ code }) => code !== 'HADOOP_NEEDS_TRUST').map(formatProblem),
    hadoop: servesHadoop ? { resourceTypes: resourceTypesOf(nodes, configuration) } : undefined,
    resourceManager: {
      ...common,
      ...settingsOf(
        [resourceManagerKeys.labels, formatLabelList(labels)],
        [resourceManagerKeys.assumedLabels, formatLabelList(assumed)],
      ),
    },
    nodes: nodes.map((node) => ({
      name: node.name,
      label: node.label ?? DEFAULT_PARTITION,
      overrides: { ...common, ...nodeSettings(directory, node, configuration) },
    })),
  };
}

function resourceTypesOf(nodes: readonly NodeSpec[], configuration: Configuration): string[] {
  const declared = configuration.get(schedulerKeys.resourceTypes);
  return [...new Set([...declared, ...nodes.flatMap((node) => Object.keys(node.resources ?? {}))])];
}

/** The ResourceManager runs in another directory than this command. */
function hostFiles(settings: Settings): Settings {
  const { includePath, excludePath } = resourceManagerKeys;
  const absolute = (path: string | undefined) => path && resolve(path);
  return settingsOf(
    [includePath, absolute(settings[includePath.name])],
    [excludePath, absolute(settings[excludePath.name])],
  );
}

/** Only a script whose path is given with -D runs, and it takes no arguments from the folder. */
function ownHealthScripts(settings: Settings): Settings {
  const given = Configuration.of(settings);
  const { healthScripts } = nodeManagerKeys;
  const withPaths = given.names().flatMap((name) => /\.health-checker\.(.+)\.path$/.exec(name)?.[1] ?? []);
  const names = given.has(healthScripts)
    ? given.get(healthScripts).filter((name) => withPaths.includes(name))
    : withPaths;
  const withoutArguments = names.map((name) => healthScriptKeys(name).arguments).filter((key) => !given.has(key));
  return settingsOf([healthScripts, names.join(',')], ...withoutArguments.map(usual));
}

/** A file's name may have any letter case, and either of YAML's endings. */
function clusterYamlIn(folder: string): string | undefined {
  const name = readdirSync(folder).find((entry) => /^cluster\.ya?ml$/i.test(entry));
  return name && join(folder, name);
}

/** A label that neither cluster.yaml nor heddle.node-labels declares is assumed to be exclusive. */
export function layoutOf(folder: string | undefined, configured: NodeLabel[], ofQueues: Iterable<string>) {
  const named = [...new Set([...ofQueues, ...configured.map(({ name }) => name)])];
  const file = folder && clusterYamlIn(folder);
  const spec: ClusterSpec = file ? readClusterYaml(file, named) : { labels: [], nodes: undefined };
  const used = [...named, ...(spec.nodes ?? []).flatMap((node) => node.label ?? [])];
  const labels = [...new Map([...configured, ...spec.labels].map((label) => [label.name, label])).values()];
  const assumed = [...new Set(used)]
    .filter((name) => name !== DEFAULT_PARTITION && !labels.some((label) => label.name === name))
    .map((name) => ({ name, exclusive: true }));
  return {
    labels,
    assumed,
    nodes: spec.nodes ?? nodesFor([...labels, ...assumed]),
    listsNodes: spec.nodes !== undefined,
  };
}

function nodesFor(labels: readonly NodeLabel[]): NodeSpec[] {
  return [...labels.map(({ name }) => name).sort(), DEFAULT_PARTITION]
    .flatMap((label) => Array<string>(NODES_PER_PARTITION).fill(label))
    .map((label, index) => ({ name: `n${index + 1}`, label }));
}

export const nodeSettings = (directory: string, node: NodeSpec, configuration: Configuration): Settings => ({
  ...offeredBy(node, configuration),
  ...ownSettings(directory, node),
});

/** A size that cluster.yaml leaves out is the configuration's, if that gives one. */
function offeredBy(node: NodeSpec, configuration: Configuration): Settings {
  const configured = (key: Key<number>) => (configuration.get(key) > 0 ? configuration.get(key) : undefined);
  const attributes = node.attributes && Object.entries(node.attributes).map(([name, value]) => `${name}=${value}`);
  return settingsOf(
    [nodeManagerKeys.memoryMb, node.memory ?? configured(nodeManagerKeys.memoryMb) ?? NODE_MEMORY_MB],
    [nodeManagerKeys.vcores, node.vcores ?? configured(nodeManagerKeys.vcores) ?? NODE_VCORES],
    [nodeManagerKeys.rack, node.rack],
    [nodeManagerKeys.attributes, attributes?.join(',')],
    ...Object.entries(node.resources ?? {}).map(([name, n]): [Key<number>, number] => [resourceTypeKey(name), n]),
  );
}

/** What keeps one node apart from the others, and lets `down` end its containers. Nothing may replace these. */
function ownSettings(directory: string, { name, label, disks = [StorageType.DISK] }: NodeSpec): Settings {
  const root = join(directory, 'nodes', name);
  const directories = (leaf: string) =>
    disks.map((type, index) => {
      const number = disks.slice(0, index + 1).filter((other) => other === type).length;
      return `[${type}]${join(root, `${type.toLowerCase()}${number}`, leaf)}`;
    });
  return settingsOf(
    [nodeManagerKeys.name, name],
    [nodeManagerKeys.label, label ?? DEFAULT_PARTITION],
    [nodeManagerKeys.localDirectories, directories('local').join(',')],
    [nodeManagerKeys.logDirectories, directories('logs').join(',')],
    [nodeManagerKeys.stateDirectory, join(root, 'state')],
    [nodeManagerKeys.supervised, 'false'],
  );
}
