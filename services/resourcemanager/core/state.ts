// What the ResourceManager knows, shared by the modules of its core.
import type { Acl } from '../../../lib/auth/acl.ts';
import type { Keyring } from '../../../lib/auth/keyring.ts';
import type { Principal } from '../../../lib/auth/tokens.ts';
import type {
  ApplicationRecord,
  Ask,
  AttemptReport,
  ClusterView,
  ContainerReport,
  ContainerStart,
  ContainerStop,
  FromMaster,
  FromNode,
  JobEvent,
  KeyRecord,
  NodeDescription,
  NodeSettingsRecord,
  NodeState,
  NodeUtilization,
  Submission,
  TokenRecord,
  ToMaster,
} from '../../../lib/protocol/messages.ts';
import type { Cause } from '../../../lib/reasons/reasons.ts';
import type { Resource } from '../../../lib/resources.ts';
import type { Allocation, Tenant, Want } from '../scheduler/model.ts';
import type { Scheduler } from '../scheduler/scheduler.ts';
import type { Settings } from '../settings.ts';
import type { AwakeClock } from './awake-clock.ts';
import type { Outbox } from './effects.ts';
import type { AskAges, Meters, ShareMeters } from './meters.ts';
import type { HostLists } from './nodes/host-lists.ts';

export interface State {
  settings: Settings;
  /** yarn.admin.acl, as last read. */
  admins: Acl;
  clusterId: number;
  epoch: number;
  secret: Uint8Array;
  keyRecords: KeyRecord[];
  /** Made from the two above. */
  keys: Keyring;
  /** By id, oldest first. */
  tokens: Map<string, TokenRecord>;
  /** By name, what the token says that each node last connected with, or has been given since. */
  nodeBearers: Map<string, Principal>;
  /** Where nodes should connect, for when none has. */
  address: string;
  /** Where it serves Hadoop's RPC, if it does. */
  hadoopAddress?: string | undefined;
  now(): number;
  awake: AwakeClock;
  outbox: Outbox;
  meters: Meters;
  scheduler: Scheduler;
  /** Whether each label is exclusive. */
  labels: Map<string, boolean>;
  /** Those whose exclusivity someone has stated. The rest are only assumed. */
  declaredLabels: Set<string>;
  nodeSettings: Map<string, NodeSettingsRecord>;
  nodes: Map<string, ClusterNode>;
  /** Nodes that were running before the restart, and have neither come back nor been given up. */
  awaited: Set<ClusterNode>;
  hosts: HostLists;
  /** Those that are being decommissioned, and by when each must be gone. */
  leavingNodes: Map<ClusterNode, number>;
  /** By name, those that an admin has resized, and when what does not fit is preempted. */
  shrinkingNodes: Map<string, number>;
  /** Those that are blamed or set aside, and perhaps some that no longer are. */
  suspects: Set<ClusterNode>;
  /** What each new session of a node has said before `synced`. */
  registering: Map<string, FromNode[]>;
  largestNode: Resource;
  /** By partition, as last told to AppMasters. */
  runningNodes: Map<string, number>;
  /** Oldest first. */
  applications: Map<string, Application>;
  unfinished: Set<Application>;
  /** Those with nothing left running, in the order in which they are pruned. */
  retired: Set<Application>;
  /** By user and request id. */
  requests: Map<string, Application>;
  lastApplicationSequence: number;
  /** The ids that await a submission, oldest first, with who asked for each. */
  issuedIds: Map<string, string>;
  /** Live ones only. */
  containers: Map<string, Container>;
  unstarted: Set<Container>;
  /** AppMasters that have finished their job, since when, and how long they have to exit. */
  leavingMasters: Map<Container, { sinceAwakeMs: number; graceMs: number }>;
  /** Those that finished just before the restart, and whose AppMasters may still be cleaning up. */
  lingering: Set<Application>;
  /** Containers that are marked for preemption, and since when. */
  warned: Map<Container, number>;
  lastPreemptionAwakeMs: number;
  /** Their AppMasters may need a new view of the cluster. */
  viewsDue: Set<Application>;
  /** Every AppMaster may. */
  nodesChanged: boolean;
  /** No node in service was last heard before this, so most ticks need not look at any. */
  allHeardAwakeMs: number;
  /** Their AppMasters may need the nodes of an ask named anew. */
  namesDue: Set<Application>;
}

export interface ClusterNode {
  /** What the node says of itself. */
  declared: NodeDescription;
  /** The same, with the size and attributes that admins have set. */
  description: NodeDescription;
  utilization: NodeUtilization | undefined;
  state: NodeState;
  /** Those that it is known to hold. */
  keys: Keyring;
  connected: boolean;
  heardAwakeMs: number;
  heardMs: number;
  containers: Set<Container>;
  /** By application id, oldest first. */
  blames: Map<string, { user: string; awakeMs: number }>;
  /** Set while it is set aside for every job. */
  aside: { sinceAwakeMs: number; confirmations: number; isProbing: boolean; probe?: Container | undefined } | undefined;
}

export interface Application {
  record: ApplicationRecord;
  submission: Submission;
  /** Undefined if it had finished before the restart, or once it is retired. */
  tenant: Tenant | undefined;
  live: Set<Container>;
  /** By id, oldest first, bounded. Once it is retired, this and `events` are only in the store. */
  finished: Map<string, ContainerReport>;
  /** How many have been dropped from `finished` to keep it bounded. */
  forgottenCount: number;
  /** By index, oldest first, bounded. */
  events: Map<number, JobEvent>;
  nextEventIndex: number;
  /** The nodes that hold its files, with its token for each, or '' where a new one is due. */
  nodeTokens: Map<string, string>;
  /** Container id to node, for a Hadoop AppMaster: see masters/hadoop.ts. */
  holdings: Map<string, string> | undefined;
  lastContainerSequence: number;
  masterHeardAwakeMs: number;
  isMasterConnected: boolean;
  session: MasterSession | undefined;
}

export interface MasterSession {
  attemptId: string;
  /** Its AppMaster speaks Hadoop's RPC, through the gateway. */
  isHadoop: boolean;
  /** What it has said before `synced`; undefined afterwards. */
  opening: FromMaster[] | undefined;
  /** By ask id: how it was last worded and compiled, and its grants in this session. */
  asks: Map<number, { wording: Ask; want: Want; granted: number; ages: AskAges }>;
  /** For each ask that wants its nodes named, the names last sent. */
  namedNodes: Map<number, string | undefined>;
  lastView: ClusterView | undefined;
}

export interface Container {
  report: ContainerReport;
  application: Application;
  node: ClusterNode;
  /** Undefined until its node has confirmed it after a restart. */
  allocation: Allocation | undefined;
  grantedAwakeMs: number;
  /** Orders to give again if the node's session is replaced before it acts on them. */
  start: ContainerStart | undefined;
  stop: ContainerStop | undefined;
  /** Its AppMaster died, or got no answer to its start, and its node has been asked whether it started. */
  isRevoked: boolean;
}

export const isFinished = ({ record }: Application): boolean => record.finishedMs > 0;

export const currentAttempt = ({ record }: Application): AttemptReport => record.attempts.at(-1) as AttemptReport;

export const masterToken = ({ keys }: State, application: Application): string =>
  keys.issue({ user: application.record.user, groups: [], role: 'master', subject: currentAttempt(application).id });

export const hasLaunched = ({ record }: Application): boolean =>
  record.attempts.some(({ masterContainerId }) => masterContainerId !== '');

export const metersOf = ({ meters }: State, { tenant, node }: Allocation): ShareMeters =>
  meters.of(tenant.queue.config.path, node.partition.label);

export const isInService = ({ state }: ClusterNode): boolean =>
  state === 'RUNNING' || state === 'UNHEALTHY' || state === 'DECOMMISSIONING';

/** In service, or expected back after the restart. */
export const isPresent = (state: State, node: ClusterNode): boolean => isInService(node) || state.awaited.has(node);

/** Scheduling pauses while usage is only partly known, but not for long. */
export const isRecovering = (state: State): boolean =>
  state.awaited.size > 0 && state.awake.now < state.settings.recoveryWaitMs;

/** What earlier attempts started is known only to nodes, so a new one waits until each is back or lost. */
export const awaitsHistory = (state: State, { record }: Application): boolean =>
  state.awaited.size > 0 && record.attempts.length > 1;

export function recoveryWait({ awaited }: State): Cause {
  return { code: 'RECOVERING', nodes: [...awaited].map(({ description }) => description.name) };
}

/** An AppMaster that is not synced hears nothing: the answer to its full state will cover it. */
export function tellMaster(state: State, application: Application, message: ToMaster): void {
  const { session } = application;
  if (!session || session.opening) return;
  state.outbox.add({ kind: 'toMaster', attemptId: session.attemptId, message });
  state.viewsDue.add(application);
}
