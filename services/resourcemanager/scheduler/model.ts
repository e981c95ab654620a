// What the scheduler knows. books.ts alone changes the usage figures, and line.ts alone the waiting lines.
import type { Policy } from '../../../lib/policy.ts';
import type { StorageType } from '../../../lib/protocol/messages.ts';
import type { QueueConfig, SchedulerConfig } from '../../../lib/queues/queue-config.ts';
import type { Resource } from '../../../lib/resources.ts';
import type { Bar } from './admission.ts';
import type { Allocations } from './allocations.ts';
import type { Calculator } from './calculator.ts';
import type { NodeIndex } from './node-index.ts';
import type { SortedList } from './sorted-list.ts';

export interface Rules {
  config: SchedulerConfig;
  calculator: Calculator;
  policy: Policy;
}

/** What an ask can tell nodes apart by. */
export interface NodeTraits {
  name: string;
  rack: string;
  attributes: Readonly<Record<string, string>>;
  localStorage: readonly StorageType[];
  logStorage: readonly StorageType[];
  /** It is being probed: it takes one task, and closes. */
  takesOne?: boolean;
}

export interface Node extends NodeTraits {
  partition: Partition;
  total: Resource;
  /** After allocations and the reservation, so it may be negative. */
  free: Resource;
  /** Held by AppMasters, and so not freed by waiting for tasks to end. */
  masters: Resource;
  /** A closed node counts towards its partition and keeps its containers, but gets no new ones. */
  open: boolean;
  /** Oldest first. */
  allocations: Allocation[];
  reservation: Demand | undefined;
  lastGrant: number;
  /** Its number in its partition's index, or -1 while closed. */
  indexSlot: number;
}

export interface Partition {
  label: string;
  /** Whether asks for the default partition may borrow its idle nodes. */
  lends: boolean;
  total: Resource;
  /** What decides which resource of a limit is the dominant one: its own total, or the cluster's. */
  yardstick: Resource;
  nodes: Map<string, Node>;
  index: NodeIndex;
  root: Account;
  accounts: Map<Queue, Account>;
  /** Its nodes changed, so shares are stale and every parked demand deserves another look. */
  reshaped: boolean;
  /** Nodes with more room than at the last pass. */
  freed: Set<Node>;
  /** Its containers that are being stopped, and those that are borrowed. */
  leaving: Set<Allocation>;
  borrowed: Set<Allocation>;
  /** Parked demands, by what could cure them. Those that lack space are grouped by kind. */
  reserving: Set<Demand>;
  lackingSpace: Map<string, Set<Demand>>;
  unmatched: Set<Demand>;
  /** The demands, parked or not, of AppMasters whose applications' containers already run. */
  successors: Set<Demand>;
  /** Something happened that could let a demand be placed. */
  dirty: boolean;
  /** A pass has barred an AppMaster that was admitted elsewhere, which events in other partitions could cure. */
  hasBarredVisitor: boolean;
  /** Rises when something outside a leaf, such as where AppMasters run or which nodes are open, could end its stall. */
  epoch: number;
  /** Work done by all passes so far, beside `index.visits`. Tests bound it instead of timing anything. */
  visits: { queues: number; demands: number };
}

export interface Queue {
  config: QueueConfig;
  parent: Queue | undefined;
  /** Its place among its siblings in the file. */
  position: number;
  /** Leaves only. An application that has ended stays until its last container has. */
  tenants: Set<Tenant>;
  /** Not yet admitted under the AppMaster and parallel limits. */
  inactive: SortedList<Tenant>;
  /** Admitted applications, here or below. */
  activeCount: number;
  /** Hadoop's active users: how many admitted applications with open asks each one has. */
  askingUsers: Map<string, number>;
  /** Kept only where the policy admits by it. */
  lastOffer: { limit: Resource; waitingUsers: number } | undefined;
}

/** One queue's standing in one partition. */
export interface Account {
  queue: Queue;
  parent: Account | undefined;
  children: Account[];
  canAccess: boolean;
  guarantee: Resource;
  /** The guarantee, or one container if that is more. */
  basis: Resource;
  ceiling: Resource;
  absoluteCapacity: number;
  absoluteMaximumCapacity: number;
  masterFraction: number;
  /** The most that one user may hold, before weights and sharing. */
  userCap: Resource;
  /** What counts against its limits, AppMasters and reservations included. */
  used: Resource;
  /** What it has borrowed, where the policy leaves that out of `used`. Root counts everything. */
  uncounted: Resource;
  /** `used` against the guarantee or, without one, against the partition. Siblings are served in this order. */
  load: number;
  /** The same with all that it has borrowed, for the order among borrowers. */
  borrowingLoad: number;
  runningMasters: Resource;
  /** Charged at admission, before the container exists. */
  admittedMasters: Resource;
  users: Map<string, UserAccount>;
  own: Line;
  borrowing: Line;
  /** For a leaf whose own limits stop its whole line. Any change to its use, line or users' limits clears it. */
  stall: Stall | undefined;
}

/** What a pass found in a leaf, kept because every later pass would find the same. */
export interface Stall {
  kind: 'settled';
  /** What it keeps back under its ceiling. */
  held: Resource;
  /** It stands while the leaf's ancestors leave it this much, and the partition's epoch is this one. */
  room: Resource;
  epoch: number;
}

export interface UserAccount {
  used: Resource;
  admittedMasters: Resource;
  /** Containers and reservations that are not AppMasters. */
  tasks: number;
}

/** Demands that are worth a look, in the order in which they are served. */
export interface Line {
  /** For a parent: the children whose line is not empty. */
  children: SortedList<Account>;
  /** For a leaf: by user, so that one check passes over all that a user at the limit is waiting for. */
  lanes: Lane[];
}

/** It is dropped once it is empty. */
export interface Lane {
  user: string;
  demands: SortedList<Demand>;
}

/** An application, as the scheduler sees it. */
export interface Tenant {
  id: string;
  user: string;
  priority: number;
  /** Rises with the time of submission. */
  arrival: number;
  queue: Queue;
  state: 'inactive' | 'active' | 'ended';
  /** The AppMaster's size, and the partition that it is charged to once admitted. */
  master: { size: Resource; label: string };
  /** Why it was last passed over, where the policy may let it wait on after that has ceased to hold. */
  lastBar: Bar | undefined;
  /** What it said at submission that it would ask for. */
  plannedTasks: readonly Want[];
  requests: Map<number, Request>;
  outstanding: number;
  /** Whether it is counted in its queue's `askingUsers`. */
  isAsking: boolean;
  /** Node and rack names. */
  blacklist: Set<string>;
  allocations: Allocations;
  used: Resource;
  /** Its key under fair ordering. */
  fairWeight: number;
  nextContainerId(): string;
}

export type NodeTest = (node: NodeTraits) => boolean;

/** An ask, checked and compiled. */
export interface Want {
  askId: number;
  priority: number;
  size: Resource;
  isMaster: boolean;
  expression: string;
  /** The partitions that it may use, in the order named, each with what it asks of a node's attributes. */
  targets: { label: string; accepts: NodeTest | undefined }[];
  /** Labels that the expression mentions. It never borrows from them: `!Y` means not on Y at all. */
  excluded: readonly string[];
  /** What else a node must offer. Each has a name, so that a wait can say what ruled nodes out. Needs of one name are alike, unless `isOwn`. */
  needs: { name: string; accepts: NodeTest; isOwn?: true }[];
  /** Whether a directory that is out of service can be why it waits. */
  mindsDisks: boolean;
  avoided: ReadonlySet<string>;
  preferredNodes: readonly string[];
  /** Tried in order, after the preferred nodes and before any node. */
  preferences: NodeTest[];
}

export interface Request {
  tenant: Tenant;
  want: Want;
  count: number;
  /** Empty until the application is admitted. */
  demands: Demand[];
}

/** Demands of one kind in one partition have the same size. If they are `alike`, the same nodes suit them too. */
export interface Kind {
  name: string;
  alike: boolean;
}

/** One request's claim on one partition. */
export interface Demand {
  request: Request;
  partition: Partition;
  account: Account;
  borrowing: boolean;
  /** Everything but room: expression, needs, avoided nodes and the blacklist. */
  accepts: NodeTest;
  /** Once `kindOf` has worked it out. */
  kind: Kind | undefined;
  /** Undefined while it is in line. */
  parkedIn: Set<Demand> | undefined;
  reservedNode: Node | undefined;
}

export interface Allocation {
  containerId: string;
  tenant: Tenant;
  node: Node;
  size: Resource;
  askId: number;
  priority: number;
  isMaster: boolean;
  borrowed: boolean;
  /** Its node has been told to stop it. */
  isLeaving: boolean;
  /** Its place in the application's `allocations`. */
  tenantSlot: number;
  /** Rises with the time of the grant. */
  sequence: number;
}
