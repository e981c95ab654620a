import { labelAssignments, labelList } from '../../labels.ts';
import { address, boolean, integer, key, text } from '../key.ts';

export const resourceManagerKeys = {
  webAddress: key('yarn.resourcemanager.webapp.address', address, {
    fallback: '${yarn.resourcemanager.hostname}:8088',
    about: 'Where it serves HTTP.',
  }),
  bindHost: key('yarn.resourcemanager.bind-host', text, {
    about: 'The interface to listen on, if not the host in its addresses.',
  }),
  anyPort: key('heddle.resourcemanager.any-port', boolean, {
    fallback: 'false',
    about: 'Take free ports when the configured ones are in use.',
  }),
  stateDirectory: key('heddle.resourcemanager.state-dir', text, {
    fallback: '${heddle.home}/resourcemanager',
    about: "Holds the store, the cluster's secret and the admin's token.",
  }),
  anonymousRead: key('heddle.security.anonymous-read', boolean, {
    fallback: 'false',
    about: 'Give callers without a token the read-only monitor role.',
  }),
  trustUserName: key('heddle.security.trust-user-name', boolean, {
    fallback: 'false',
    about: 'Believe the user name in an HTTP or Hadoop RPC call. Anyone who reaches a port can then run commands.',
  }),
  labels: key('heddle.node-labels', labelList, {
    fallback: '',
    about: 'Labels that the cluster has from the start, beside those added with `rmadmin`.',
  }),
  assumedLabels: key('heddle.node-labels.assumed', labelList, {
    fallback: '',
    about:
      'Labels that exist until `rmadmin` adds them, with either exclusivity. `up` puts here those that nothing declares.',
  }),
  labelAssignments: key('heddle.node-labels.assignments', labelAssignments, {
    fallback: '',
    about: "Nodes' labels, as `n1=X n2=Y`. It overrides a node's own setting, and `rmadmin` overrides it.",
  }),
  heartbeatMs: key('yarn.resourcemanager.nodemanagers.heartbeat-interval-ms', integer(10, 2 ** 31 - 1), {
    fallback: '1000',
    about: 'How often nodes and AppMasters prove that they are alive. News never waits for it.',
  }),
  nodeExpiryMs: key('yarn.nm.liveness-monitor.expiry-interval-ms', integer(100), {
    fallback: '30000',
    about: 'A node that is silent for this long is lost, and its work runs elsewhere.',
  }),
  includePath: key('yarn.resourcemanager.nodes.include-path', text, {
    fallback: '',
    about: 'A file of the only nodes that may join. An empty one admits all.',
  }),
  excludePath: key('yarn.resourcemanager.nodes.exclude-path', text, {
    fallback: '',
    about: 'A file of nodes to decommission and keep out.',
  }),
  decommissionSeconds: key('yarn.resourcemanager.nodemanager-graceful-decommission-timeout-secs', integer(), {
    fallback: '3600',
    about: 'How long a graceful decommission may take. A negative number means for ever.',
  }),
  masterExpiryMs: key('yarn.am.liveness-monitor.expiry-interval-ms', integer(100), {
    fallback: '900000',
    about: 'An AppMaster that is silent for this long has failed.',
  }),
  grantExpiryMs: key('yarn.resourcemanager.rm.container-allocation.expiry-interval-ms', integer(100), {
    fallback: '600000',
    about: 'A grant that is not started within this time is taken back.',
  }),
  recoveryWaitMs: key('yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms', integer(0), {
    fallback: '10000',
    about: 'After a restart, the longest that scheduling waits for known nodes to report what they run.',
  }),
  masterAttempts: key('yarn.resourcemanager.am.max-attempts', integer(1), {
    fallback: '2',
    about: 'AppMaster attempts for an application that names no number.',
  }),
  mostMasterAttempts: key('yarn.resourcemanager.am.global.max-attempts', integer(1), {
    about: 'The most AppMaster attempts that an application may ask for. The default is the key above.',
  }),
  setAsideJobs: key('heddle.blacklist.cluster.jobs', integer(0), {
    fallback: '3',
    about: 'How many jobs must blame a node for it to be set aside for all. 0 means never.',
  }),
  setAsideUsers: key('heddle.blacklist.cluster.users', integer(1), {
    fallback: '2',
    about: 'How many users those jobs must belong to. Set it to 1 on a cluster that has one user.',
  }),
  blameMemoryMs: key('heddle.blacklist.cluster.memory-ms', integer(1), {
    fallback: '3600000',
    about: "How long a job's blame stands, unless a task succeeds on the node first.",
  }),
  probeAfterMs: key('heddle.blacklist.cluster.probe-interval-ms', integer(1), {
    fallback: '30000',
    about: 'How long a node is set aside before it is probed. The wait doubles with each new blame, up to 16 times.',
  }),
  keptApplications: key('yarn.resourcemanager.max-completed-applications', integer(1), {
    fallback: '1000',
    about: 'How many finished applications are remembered.',
  }),
};
