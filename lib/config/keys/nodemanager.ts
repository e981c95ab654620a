import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isLabelName, isNodeName } from '../../ids.ts';
import { type NodeDirectory, StorageType } from '../../protocol/messages.ts';
import { HeddleError } from '../../reasons/reasons.ts';
import { splitStorageTag } from '../../storage/storage.ts';
import { address, boolean, decimal, integer, type Key, key, list, text, type ValueType } from '../key.ts';

const LARGEST_INT32 = 2 ** 31 - 1;

function textThat(isValid: (value: string) => boolean, expected: string): ValueType<string> {
  return { expected, parse: (value) => (isValid(value.trim()) ? value.trim() : undefined) };
}

const attributeList: ValueType<Record<string, string>> = {
  expected: 'name=value pairs with commas between them, such as os=debian,arch=arm64',
  parse(value) {
    const pairs = (list.parse(value) ?? []).map((entry) => /^([A-Za-z0-9][\w./-]*)\s*=\s*(.*)$/.exec(entry)?.slice(1));
    return pairs.every((pair) => pair !== undefined) ? Object.fromEntries(pairs) : undefined;
  },
};

/** A number above zero, or -1 for "detect it". */
const amountOrDetected: ValueType<number> = {
  expected: 'a whole number above 0, or -1 to detect it',
  parse: (value) => integer(-1, LARGEST_INT32).parse(value) || undefined,
};

function pathOf(location: string): string | undefined {
  if (!/^[a-z][a-z\d+.-]*:\//i.test(location)) return location;
  try {
    return fileURLToPath(location);
  } catch {
    return undefined;
  }
}

/** Text that a file system would take as a name, but that nobody means as one. The first that matches is told. */
const SLIPS = [
  [{ code: 'DIRECTORY_QUOTED' }, /^["'`“‘]/],
  [
    { code: 'DIRECTORIES_JOINED' },
    /[\r\n\t]|[\s;](\[\s*\w*\s*\]\s*)?(~?\/|\.\.?\/|file:)|;\s*(\[|$)|\/.*:(\[\w*\])?\//i,
  ],
  [{ code: 'STORAGE_TAG_MISPLACED' }, /\[\s*(SSD|DISK)\s*\]|^[({<]\s*\w+\s*[)}>]/i],
  [{ code: 'DIRECTORY_UNEXPANDED' }, /^~/],
] as const;

/** Its own error names the entry at fault, which is hard to spot in a list of a dozen disks. */
function directoriesKey(name: string, about: string): Key<NodeDirectory[] | undefined> {
  const parseEntry = (entry: string): NodeDirectory => {
    const tagged = splitStorageTag(entry);
    if (!tagged) throw new HeddleError({ code: 'BAD_STORAGE_TAG', key: name, entry });
    const [slip] = SLIPS.find(([, pattern]) => pattern.test(tagged.rest)) ?? [];
    if (slip) throw new HeddleError({ ...slip, key: name, entry });
    const path = pathOf(tagged.rest);
    if (!path) throw new HeddleError({ code: 'BAD_DIRECTORY', key: name, entry });
    return { path, type: tagged.type ?? StorageType.DISK };
  };
  const parse = (value: string) => {
    const entries = list.parse(value) ?? [];
    const types = new Map<string, StorageType>();
    const directories = entries.map((entry) => {
      const { path, type } = parseEntry(entry);
      const earlier = types.get(resolve(path)) ?? type;
      if (earlier !== type) throw new HeddleError({ code: 'DIRECTORY_OF_TWO_TYPES', key: name, entry, earlier });
      types.set(resolve(path), type);
      return { path, type };
    });
    return directories.length > 0 ? directories : undefined;
  };
  return key(name, { expected: 'one or more directories, such as [SSD]/a,/b', parse }, { about });
}

export const RESOURCE_TYPE_PREFIX = 'yarn.nodemanager.resource-type.';

export const resourceTypeKey = (name: string): Key<number> =>
  key(RESOURCE_TYPE_PREFIX + name, integer(0, LARGEST_INT32), {
    fallback: '0',
    about: 'How many of a countable resource, such as gpu, the node has.',
  });

const HEALTH = 'yarn.nodemanager.health-checker.';
const DISKS = 'yarn.nodemanager.disk-health-checker.';
const LOGS = 'yarn.nodemanager.container-log-monitor.';
const MOST_HEALTH_SCRIPTS = 4;

const scriptNames: ValueType<string[]> = {
  expected: `at most ${MOST_HEALTH_SCRIPTS} names, with commas between them`,
  parse(value) {
    const names = [...new Set(list.parse(value))];
    return names.length <= MOST_HEALTH_SCRIPTS ? names : undefined;
  },
};

export const healthScriptKeys = (name: string) => ({
  path: key(`${HEALTH}${name}.path`, text, { fallback: '', about: 'The program that the script `NAME` runs.' }),
  arguments: key(`${HEALTH}${name}.opts`, list, { fallback: '', about: 'Its arguments, with commas between them.' }),
  intervalMs: key(`${HEALTH}${name}.interval-ms`, integer(0), { about: "This script's own interval." }),
  timeoutMs: key(`${HEALTH}${name}.timeout-ms`, integer(1), { about: "This script's own timeout." }),
});

export const nodeManagerKeys = {
  name: key('heddle.nodemanager.name', textThat(isNodeName, 'a name made of letters, digits, ., - and _'), {
    about: "The node's name in the cluster. The default is the host name.",
  }),
  tokenFile: key('heddle.nodemanager.token-file', text, {
    about: 'A file that holds the token with which the node joins.',
  }),
  rack: key('heddle.nodemanager.rack', text, {
    fallback: '/default-rack',
    about: "The node's rack.",
  }),
  attributes: key('heddle.nodemanager.attributes', attributeList, {
    fallback: '',
    about: "The node's attributes, such as `os=debian,arch=arm64`.",
  }),
  host: key('yarn.nodemanager.hostname', text, {
    fallback: '127.0.0.1',
    about: "The host in the node's default addresses, at which others reach it.",
  }),
  bindHost: key('yarn.nodemanager.bind-host', text, {
    about: 'The interface to listen on, if not the host in its addresses.',
  }),
  address: key('yarn.nodemanager.address', address, {
    fallback: '${yarn.nodemanager.hostname}:0',
    about: 'Where it serves gRPC to AppMasters and the ResourceManager. Port 0 takes a free one.',
  }),
  webAddress: key('yarn.nodemanager.webapp.address', address, {
    fallback: '${yarn.nodemanager.hostname}:0',
    about: 'Where it serves HTTP. Port 0 takes a free one.',
  }),
  localDirectories: directoriesKey(
    'yarn.nodemanager.local-dirs',
    'Where containers work, such as `[SSD]/a,/b`. The default is `nodes/NAME/local` in the home.',
  ),
  logDirectories: directoriesKey(
    'yarn.nodemanager.log-dirs',
    'Where containers log, in the same form. The default is `nodes/NAME/logs` in the home.',
  ),
  stateDirectory: key('yarn.nodemanager.recovery.dir', text, {
    about:
      'Holds what a restarted NodeManager needs to adopt containers. The default is `nodes/NAME/state` in the home.',
  }),
  supervised: key('yarn.nodemanager.recovery.supervised', boolean, {
    fallback: 'false',
    about: 'A clean stop leaves containers running, because something will start the NodeManager again.',
  }),
  memoryMb: key('yarn.nodemanager.resource.memory-mb', amountOrDetected, {
    fallback: '-1',
    about: "Memory for containers; -1 for 80% of the machine's.",
  }),
  vcores: key('yarn.nodemanager.resource.cpu-vcores', amountOrDetected, {
    fallback: '-1',
    about: "Cores for containers; -1 for all of the machine's.",
  }),
  label: key(
    'yarn.nodemanager.node-labels.provider.configured-node-partition',
    textThat((value) => value === '' || isLabelName(value), 'one label, made of letters, digits, - and _'),
    { fallback: '', about: 'The partition that the node asks to be in.' },
  ),
  inheritedVariables: key('yarn.nodemanager.env-whitelist', list, {
    fallback:
      'JAVA_HOME,HADOOP_COMMON_HOME,HADOOP_HDFS_HOME,HADOOP_CONF_DIR,CLASSPATH_PREPEND_DISTCACHE,' +
      'HADOOP_YARN_HOME,HADOOP_HOME,PATH,LANG,TZ',
    about: "The NodeManager's own variables that containers inherit.",
  }),
  killDelayMs: key('yarn.nodemanager.sleep-delay-before-sigkill.ms', integer(0, LARGEST_INT32), {
    fallback: '250',
    about: 'The time between SIGTERM and SIGKILL when a container is stopped.',
  }),
  logRetentionSeconds: key('yarn.nodemanager.log.retain-seconds', integer(0), {
    fallback: '10800',
    about: "How long an application's logs stay after it ends.",
  }),
  checksLogs: key(`${LOGS}enable`, boolean, {
    fallback: 'true',
    about: 'Kill a container whose logs pass a limit.',
  }),
  logIntervalMs: key(`${LOGS}interval-ms`, integer(1, LARGEST_INT32), {
    fallback: '1000',
    about: 'The time between measurements of the logs of running containers.',
  }),
  mostLogDirectoryBytes: key(`${LOGS}dir-size-limit-bytes`, integer(1), {
    fallback: '1000000000',
    about: "The limit on each of a container's log directories.",
  }),
  mostLogBytes: key(`${LOGS}total-size-limit-bytes`, integer(1), {
    fallback: '10000000000',
    about: 'The limit on all of them together.',
  }),
  checksMemory: key('yarn.nodemanager.pmem-check-enabled', boolean, {
    fallback: 'true',
    about: 'Kill a container whose processes hold more memory than it was granted.',
  }),
  monitorsContainers: key('yarn.nodemanager.container-monitor.enabled', boolean, {
    fallback: 'true',
    about: 'Another switch for the check of memory.',
  }),
  monitorIntervalMs: key('yarn.nodemanager.resource-monitor.interval-ms', integer(-1, LARGEST_INT32), {
    fallback: '3000',
    about: 'The time between checks of memory; 0 or -1 for none.',
  }),
  memoryIntervalMs: key('yarn.nodemanager.container-monitor.interval-ms', integer(-1, LARGEST_INT32), {
    about: 'The same. If both are set, this one counts.',
  }),
  deleteDelaySeconds: key('yarn.nodemanager.delete.debug-delay-sec', integer(-1), {
    fallback: '0',
    about: 'Keep work directories until this long after their application ends; -1 for ever.',
  }),
  healthScripts: key(`${HEALTH}scripts`, scriptNames, {
    fallback: 'script',
    about: 'The names of the health scripts, each of which has keys of its own.',
  }),
  healthIntervalMs: key(`${HEALTH}interval-ms`, integer(0), {
    fallback: '600000',
    about: 'The time between runs of a health script; 0 to run it once.',
  }),
  healthTimeoutMs: key(`${HEALTH}timeout-ms`, integer(1), {
    fallback: '1200000',
    about: 'A health script that takes longer is killed, and the node is unhealthy.',
  }),
  checksHealthFirst: key(`${HEALTH}run-before-startup`, boolean, {
    fallback: 'false',
    about: 'Register only once every health script has run.',
  }),
  checksDisks: key(`${DISKS}enable`, boolean, {
    fallback: 'true',
    about:
      'Check directories on an interval, before each launch and after each failure. If off, only a fault takes one out.',
  }),
  diskIntervalMs: key(`${DISKS}interval-ms`, integer(1, LARGEST_INT32), {
    fallback: '5000',
    about: 'The time between checks of the directories.',
  }),
  diskTimeoutMs: key('heddle.nodemanager.disk-health-checker.timeout-ms', integer(1, LARGEST_INT32), {
    fallback: '20000',
    about: 'A directory whose check takes longer has failed.',
  }),
  checksUsedPercent: key(`${DISKS}disk-utilization-threshold.enabled`, boolean, {
    fallback: 'true',
    about: 'Whether the used percentage can make a disk full.',
  }),
  mostUsedPercent: key(`${DISKS}max-disk-utilization-per-disk-percentage`, decimal(0), {
    about: 'A disk is full above this. The default is 90, but only while it also has under 1 GiB free.',
  }),
  returnUsedPercent: key(`${DISKS}disk-utilization-watermark-low-per-disk-percentage`, decimal(0), {
    about: 'A full disk is good again at or below this. The default is the maximum.',
  }),
  checksFreeSpace: key(`${DISKS}disk-free-space-threshold.enabled`, boolean, {
    fallback: 'true',
    about: 'Whether too little free space can make a disk full. One that refuses a write is full in any case.',
  }),
  leastFreeMb: key(`${DISKS}min-free-space-per-disk-mb`, integer(0), {
    fallback: '0',
    about: 'A disk with less free is full.',
  }),
  returnFreeMb: key(`${DISKS}min-free-space-per-disk-watermark-high-mb`, integer(0), {
    about: 'A full disk is good again with this much free. The default is the minimum.',
  }),
  leastHealthyShare: key(`${DISKS}min-healthy-disks`, decimal(0, 1), {
    fallback: '0.25',
    about: 'The node is unhealthy while a smaller share of its local or of its log directories is in service.',
  }),
  drains: key('heddle.nodemanager.health.drain', boolean, {
    fallback: 'false',
    about: 'While the node is unhealthy it gets no new containers, but those that it has may finish.',
  }),
  allowsFaults: key('heddle.faults.enabled', boolean, {
    fallback: 'false',
    about: 'Let an admin break this node on purpose, with `heddle fault`.',
  }),
};
