import { parseApplicationId } from '../../../lib/ids.ts';
import type {
  ApplicationRecord,
  ClusterRecord,
  ContainerReport,
  HeldContainer,
  IssuedIdRecord,
  JobEvent,
  KeyRecord,
  NodeLabel,
  NodeRecord,
  NodeSettingsRecord,
  Submission,
  TokenRecord,
} from '../../../lib/protocol/messages.ts';
import { HeddleError, messageOf } from '../../../lib/reasons/reasons.ts';
import { FORMAT_VERSION, records } from './records.ts';
import type { Reading } from './store.ts';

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
  /** Undefined until the first rotation. */
  keys: KeyRecord[] | undefined;
  /** Oldest first. */
  tokens: TokenRecord[];
  labels: NodeLabel[];
  nodes: NodeRecord[];
  nodeSettings: NodeSettingsRecord[];
  /** Oldest first. */
  issuedIds: IssuedIdRecord[];
  /** Oldest first. A finished one's history stays in the store. */
  applications: StoredApplication[];
  holdings: HeldContainer[];
}

export function* historyOf(applicationId: string): Reading<History> {
  return {
    containers: yield* records.containers.under(applicationId),
    events: yield* records.events.under(applicationId),
  };
}

/** `path` names the store in errors. */
export function* snapshotOf(path: string): Reading<Snapshot> {
  try {
    return yield* decodeSnapshot(path);
  } catch (error) {
    if (error instanceof HeddleError) throw error;
    throw new HeddleError({ code: 'STORE_DAMAGED', path, detail: `a record cannot be read (${messageOf(error)})` });
  }
}

function* decodeSnapshot(path: string): Reading<Snapshot> {
  const [cluster] = yield* records.cluster.under();
  if (cluster && cluster.formatVersion > FORMAT_VERSION) {
    throw new HeddleError({ code: 'STORE_TOO_NEW', path, found: cluster.formatVersion, known: FORMAT_VERSION });
  }
  const applications: StoredApplication[] = [];
  const submissions = yield* records.submissions.byKey();
  for (const record of yield* records.applications.under()) {
    const submission = submissions.get(records.submissions.keyOf(record.id));
    if (!submission) throw new HeddleError({ code: 'STORE_DAMAGED', path, detail: `${record.id} has no submission` });
    const history = record.finishedMs > 0 ? { containers: [], events: [] } : yield* historyOf(record.id);
    applications.push({ record, submission, ...history });
  }
  const nodes = yield* records.nodes.under();
  // Starting afresh would take the epoch back to 0.
  if (!cluster && applications.length + nodes.length > 0) {
    throw new HeddleError({ code: 'STORE_DAMAGED', path, detail: "the cluster's own record is missing" });
  }
  return {
    cluster,
    keys: (yield* records.keyring.under())[0]?.keys,
    tokens: (yield* records.tokens.under()).sort((a, b) => a.issuedMs - b.issuedMs),
    labels: yield* records.labels.under(),
    nodes,
    nodeSettings: yield* records.nodeSettings.under(),
    issuedIds: (yield* records.issuedIds.under()).sort((a, b) => byAge(a.applicationId, b.applicationId)),
    applications: applications.sort((a, b) => byAge(a.record.id, b.record.id)),
    holdings: yield* records.holdings.under(),
  };
}

function byAge(a: string, b: string): number {
  const [first, second] = [parseApplicationId(a), parseApplicationId(b)];
  return first.clusterId - second.clusterId || first.sequence - second.sequence;
}
