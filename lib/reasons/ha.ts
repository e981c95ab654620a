// High availability: the election, and etcd as the store.
import { type Catalog, printable, quoted } from './wording.ts';

const endpointsKey = 'heddle.etcd.endpoints';
const idKey = 'yarn.resourcemanager.ha.id';
const filesKey = 'heddle.files.dir';

export const haReasons = {
  NO_ETCD_ENDPOINTS: () => ({
    message: `High availability needs etcd. Set ${endpointsKey}, such as to etcd1:2379,etcd2:2379,etcd3:2379.`,
    key: endpointsKey,
  }),
  OWN_MANAGER_ID_UNCLEAR: (f: { ids: string[] }) => ({
    message: `Cannot tell from their addresses which of ${printable(f.ids.join(', '))} this ResourceManager is. Set ${idKey}.`,
    key: idKey,
  }),
  UNKNOWN_MANAGER_ID: (f: { id: string; ids: string[] }) => ({
    message: `There is no ResourceManager ${quoted(f.id)}. yarn.resourcemanager.ha.rm-ids names ${printable(f.ids.join(', '))}.`,
    key: 'yarn.resourcemanager.ha.rm-ids',
  }),
  NO_MANAGERS_CONFIGURED: () => ({
    message:
      'The configuration does not turn high availability on, so ResourceManagers have no ids. Point HADOOP_CONF_DIR at one that does, or use -getAllServiceState.',
    key: 'yarn.resourcemanager.ha.enabled',
  }),
  MANAGER_UNREACHABLE: (f: { id: string; address: string }) => ({
    message: `The ResourceManager ${printable(f.id)} does not answer at ${f.address}. Check that it runs; -getAllServiceState shows the others.`,
    retryable: true,
  }),
  ETCD_TLS_UNUSABLE: (f: { key: string; detail: string }) => ({
    message: `Cannot set up TLS for etcd (${printable(f.detail)}). Check ${f.key}: a client certificate needs ca-file, cert-file and key-file, all in PEM.`,
    key: f.key,
  }),
  ETCD_UNAVAILABLE: (f: { endpoint: string; detail: string }) => ({
    message: `etcd at ${f.endpoint} did not serve a request (${printable(f.detail)}). Check that most of its members run, and ${endpointsKey}.`,
    key: endpointsKey,
    retryable: true,
  }),
  ETCD_FULL: (f: { endpoint: string }) => ({
    message: `etcd at ${f.endpoint} is out of space. Nothing accepted was lost. Run etcdctl's compact and defrag, or raise --quota-backend-bytes; then run \`etcdctl alarm disarm\`.`,
    retryable: true,
  }),
  ETCD_WRITE_OVERTAKEN: () => ({
    message: 'A write to etcd that had timed out arrived after all, so this one must be made again.',
    retryable: true,
  }),
  ETCD_RECORD_TOO_LARGE: (f: { record: string; bytes: number; limitBytes: number }) => ({
    message: `The record ${printable(f.record)} has ${f.bytes} bytes, and one in etcd may have ${f.limitBytes}. Nothing was written.`,
  }),
  ETCD_HAS_LEADER: (f: { path: string }) => ({
    message: `A ResourceManager, a restore or a backup holds the cluster in ${f.path}. Stop all ResourceManagers, or let that command end. One that was killed holds it until its lease runs out.`,
  }),
  LEADERSHIP_LOST: (f: { detail: string }) => ({
    message: `This ResourceManager no longer leads: ${f.detail}.`,
  }),
  NO_SHARED_FILES_DIRECTORY: (f: { name: string }) => ({
    message: `Cannot take ${quoted(f.name)}, because a failover would lose it. Set ${filesKey} to a directory that all ResourceManagers share.`,
    key: filesKey,
  }),
  FILES_DIRECTORY_UNUSABLE: (f: { path: string; detail: string }) => ({
    message: `Cannot keep jobs' files in ${printable(f.path)} (${printable(f.detail)}). Make it writable, or set ${filesKey}.`,
    key: filesKey,
  }),
  FILES_DIRECTORY_NOT_SHARED: (f: { path: string; marker: string }) => ({
    message: `${printable(f.path)} is not the directory in which this cluster keeps jobs' files. Mount that one, or correct ${filesKey}. If it is gone for good, create an empty file ${f.marker} in the new one.`,
    key: filesKey,
  }),
  FILES_DIRECTORY_AWAY: (f: { fault: string }) => ({
    message: `It waits for the directory of jobs' files to come back. ${f.fault}`,
    key: filesKey,
    retryable: true,
  }),
  FILES_DIRECTORY_TAKEN: (f: { path: string; marker: string }) => ({
    message:
      `${printable(f.path)} holds the job files of another cluster, or of this one before its store was emptied, and starting would remove them. ` +
      `Give this cluster its own ${filesKey}, or run \`heddle restore\`, which takes the directory over. To give those files up, delete ${f.marker} there.`,
    key: filesKey,
  }),
  ETCD_EMPTIED: (f: { path: string; trace: string }) => ({
    message:
      `This ResourceManager had a cluster in ${f.path}, and it is gone. Check ${endpointsKey}, or run \`heddle restore\` with a backup. ` +
      `To start afresh, set a new yarn.resourcemanager.cluster-id and ${filesKey}, or delete ${printable(f.trace)} on each host.`,
    key: endpointsKey,
  }),
  STORE_NOT_IN_ETCD: (f: { path: string; directory: string }) => ({
    message:
      `${printable(f.directory)} holds a cluster's store, and ${f.path} holds none, so its jobs would be hidden. ` +
      'Run `heddle backup` with high availability off, then `heddle restore` with it on. To start afresh, move that directory away.',
    key: 'yarn.resourcemanager.ha.enabled',
  }),
  STORE_IS_IN_ETCD: (f: { path: string; trace: string }) => ({
    message:
      `This ResourceManager's cluster is in ${printable(f.path)}, and high availability is off, so its jobs would be hidden. ` +
      `Run \`heddle backup\` with it on, then \`heddle restore\` with it off. To do without those jobs, delete ${printable(f.trace)}.`,
    key: 'yarn.resourcemanager.ha.enabled',
  }),
  MANAGER_WITHOUT_HOST: (f: { id: string }) => ({
    message: `The ResourceManager ${quoted(f.id)} has no host. Set yarn.resourcemanager.hostname.${printable(f.id)}.`,
    key: 'yarn.resourcemanager.ha.rm-ids',
  }),
  BACKUP_LACKS_HISTORY: (f: { applicationId: string }) => ({
    message: `Some containers or events of the finished ${f.applicationId} are damaged in etcd, so the backup lacks them. Its outcome is saved.`,
  }),
} satisfies Catalog;
