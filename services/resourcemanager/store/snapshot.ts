import { parseApplicationId } from '../../../lib/ids.ts';
import type {
  ApplicationRecord,
  ClusterRecord,
  ContainerReport,
  JobEvent,
  NodeLabel,
  NodeRecord,
  NodeSettingsRecord,
  Submission,
} from '../../../lib/protocol/messages.ts';
import { HeddleError, messageOf } from '../../../lib/reasons/reasons.ts';
import { FORMAT_VERSION, records } from './records.ts';
import type { Store } from './store.ts';

export interface History {
  containers: ContainerReport[];
  events: JobEvent[];
}

export interface StoredApplication extends History {
  record: ApplicationRecord;
  submission: Submission;
}

/** What a starting ResourceManager needs from its store. */
export interface Snapshot {
  /** Undefined for a new store. */
  cluster: ClusterRecord | undefined;
  labels: NodeLabel[];
  nodes: NodeRecord[];
  nodeSettings: NodeSettingsRecord[];
  /** Oldest first. A finished one's history stays in the store. */
  applications: StoredApplication[];
}

export function readHistory(store: Store, applicationId: string): History {
  return {
    containers: records.containers.read(store, applicationId),
    events: records.events.read(store, applicationId),
  };
}

/** `path` names the store in errors. */
export function readSnapshot(store: Store, path: string): Snapshot {
  try {
    return decodeSnapshot(store, path);
  } catch (error) {
    if (error instanceof HeddleError) throw error;
    throw new HeddleError({ code: 'STORE_DAMAGED', path, detail: `a record cannot be read (${messageOf(error)})` });
  }
}

function decodeSnapshot(store: Store, path: string): Snapshot {
  const [cluster] = records.cluster.read(store);
  if (cluster && cluster.formatVersion > FORMAT_VERSION) {
    throw new HeddleError({ code: 'STORE_TOO_NEW', path, found: cluster.formatVersion, known: FORMAT_VERSION });
  }
  const applications = records.applications.read(store).map((record) => {
    const [submission] = records.submissions.read(store, record.id);
    if (!submission) throw new HeddleError({ code: 'STORE_DAMAGED', path, detail: `${record.id} has no submission` });
    const history = record.finishedMs > 0 ? { containers: [], events: [] } : readHistory(store, record.id);
    return { record, submission, ...history };
  });
  return {
    cluster,
    labels: records.labels.read(store),
    nodes: records.nodes.read(store),
    nodeSettings: records.nodeSettings.read(store),
    applications: applications.sort((a, b) => {
      const [first, second] = [parseApplicationId(a.record.id), parseApplicationId(b.record.id)];
      return first.clusterId - second.clusterId || first.sequence - second.sequence;
    }),
  };
}
