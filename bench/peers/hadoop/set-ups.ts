// Hadoop's configuration: as it comes, and as an expert would tune it for short jobs on a small machine.
import { QUICK_START_FLAGS } from '../../../parity/java.ts';
import { CONTAINER_MB, CONTAINERS_PER_NODE, NODE_MB } from '../layout.ts';

export const PACKAGE = 'org.apache.hadoop.yarn.applications.distributedshell';
const HEARTBEAT_MS = '100';
const QUICK_START = QUICK_START_FLAGS.join(' ');

type Keys = Record<string, string>;

export interface SetUp {
  name: string;
  site: Keys;
  scheduler: Keys;
  logLevel: 'INFO' | 'WARN';
  /** For the cluster's JVM and a client's. */
  flags: string[];
  /** Whether every JVM maps an archive of Hadoop's classes, already parsed and verified. */
  sharesClasses: boolean;
}

/** Only what it takes to run here at all. */
export const DEFAULTS: SetUp = {
  name: 'Hadoop, defaults',
  site: {
    'yarn.minicluster.fixed.ports': 'true',
    'yarn.minicluster.yarn.nodemanager.resource.memory-mb': `${NODE_MB}`,
    'yarn.nodemanager.resource.cpu-vcores': `${CONTAINERS_PER_NODE}`,
    'yarn.resourcemanager.hostname': 'localhost',
    'yarn.nodemanager.env-whitelist': 'JAVA_HOME,JDK_JAVA_OPTIONS,PATH',
    'yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage': '100',
    'fs.file.impl': `${PACKAGE}.LocalFiles$ForFileSystem`,
    'fs.AbstractFileSystem.file.impl': `${PACKAGE}.LocalFiles$ForFileContext`,
    'bench.shell.master': `${PACKAGE}.ApplicationMaster`,
  },
  scheduler: {
    'yarn.scheduler.capacity.root.queues': 'default',
    'yarn.scheduler.capacity.root.default.capacity': '100',
  },
  logLevel: 'INFO',
  flags: [],
  sharesClasses: false,
};

export const TUNED: SetUp = {
  name: 'Hadoop, tuned',
  site: {
    ...DEFAULTS.site,
    'yarn.resourcemanager.nodemanagers.heartbeat-interval-ms': HEARTBEAT_MS,
    'yarn.nodemanager.sleep-delay-before-sigkill.ms': '0',
    'yarn.nodemanager.container-monitor.enabled': 'false',
    'yarn.nodemanager.container-metrics.enable': 'false',
    'yarn.nodemanager.log-container-debug-info.enabled': 'false',
    'yarn.client.application-client-protocol.poll-interval-ms': '10',
    'bench.shell.master': `${QUICK_START} ${PACKAGE}.QuickMaster`,
    'bench.shell.heartbeat-ms': HEARTBEAT_MS,

    'yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms': HEARTBEAT_MS,
    'yarn.app.mapreduce.am.resource.mb': `${CONTAINER_MB}`,
    'yarn.app.mapreduce.am.command-opts': `-Xmx800m ${QUICK_START}`,
    'yarn.app.mapreduce.am.log.level': 'WARN',
    'mapreduce.map.java.opts': '-Xmx800m -XX:+UseSerialGC',
    'mapreduce.reduce.java.opts': `-Xmx800m ${QUICK_START}`,
    'mapreduce.map.speculative': 'false',
    'mapreduce.reduce.speculative': 'false',
    'mapreduce.task.io.sort.factor': '100',
    'io.file.buffer.size': '131072',
  },
  scheduler: {
    ...DEFAULTS.scheduler,
    'yarn.scheduler.capacity.node-locality-delay': '-1',
    'yarn.scheduler.capacity.per-node-heartbeat.maximum-container-assignments': '-1',
    'yarn.scheduler.capacity.per-node-heartbeat.maximum-offswitch-assignments': '100',
  },
  logLevel: 'WARN',
  flags: QUICK_START_FLAGS,
  sharesClasses: true,
};

/** Only a cluster that runs MapReduce pays for the shuffle service. */
export const withMapReduce = (setUp: SetUp, jobKeys: Keys = {}): SetUp => ({
  ...setUp,
  site: {
    ...setUp.site,
    'mapreduce.framework.name': 'yarn',
    'yarn.nodemanager.aux-services': 'mapreduce_shuffle',
    'mapreduce.shuffle.port': '0',
    ...jobKeys,
  },
});
