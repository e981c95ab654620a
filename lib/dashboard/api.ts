// What the routes under /ws/v1/heddle take and give. The dashboard's page imports this, so it holds no server code.
import type { Role } from '../auth/tokens.ts';
import type {
  ApplicationPage,
  ApplicationUpdate,
  ClusterLayout,
  ClusterSummary,
  ContainerReport,
  NodeDetail,
  NodeTile,
  QueueHistory,
  QueueList,
  Reason,
} from '../protocol/messages.ts';

export const API_PREFIX = '/ws/v1/heddle';

/** A live stream is never silent for longer, so a reader that hears nothing for twice this may take it for broken. */
export const BEAT_MS = 5000;

/** On a log's bytes: where in the file the first of them is. */
export const LOG_OFFSET_HEADER = 'heddle-log-offset';

/** What a timeline needs. A busy application sends thousands a second, so the rest is left to `GET /containers/ID`. */
export type ContainerBrief = Pick<
  ContainerReport,
  | 'id'
  | 'node'
  | 'isAppMaster'
  | 'tag'
  | 'state'
  | 'exitStatus'
  | 'diagnostics'
  | 'grantedMs'
  | 'startedMs'
  | 'finishedMs'
>;

/** What `GET /live?watch=…` can follow. Each is the name of an event, which replaces the last of that name. */
export interface Topics {
  summary: ClusterSummary;
  /** While its nodes and queues stay the same ones, `tiles` comes in its place. */
  layout: ClusterLayout;
  /** Takes `node`. */
  node: NodeDetail;
  queues: QueueList;
  history: QueueHistory;
  /** Takes `q`, `states`, `finalStatuses`, `queue`, `user`, `waiting`, `offset` and `limit`. */
  apps: ApplicationPage;
  /** Takes `app`. Its containers (by id) and events (by index) add to those already sent on this stream. */
  app: Omit<ApplicationUpdate, 'containers'> & { containers: ContainerBrief[] };
}

export type Topic = keyof Topics;

export interface LiveEvents extends Topics {
  /** The first event, and then one every BEAT_MS. It has the ResourceManager's time. */
  beat: { nowMs: number };
  /** Those of the last `layout` that have changed since it, or since the last `tiles`. */
  tiles: NodeTile[];
  /** A topic cannot be had just now. It is tried again if the reason is retryable; the others go on. */
  problem: { topic: Topic; error: Reason };
}

export function withTiles({ queues, nodes }: ClusterLayout, tiles: readonly NodeTile[]): ClusterLayout {
  const changed = new Map(tiles.map((tile) => [tile.name, tile]));
  return { queues, nodes: nodes.map((tile) => changed.get(tile.name) ?? tile) };
}

/** The body of every answer with a status of 400 or more. */
export interface Refusal {
  error: Reason;
}

export interface Identity {
  user: string;
  role: Role;
  /** False for a reader who came without a token. */
  signedIn: boolean;
  may: { submit: boolean; kill: boolean; readLogs: boolean; changeFaults: boolean };
}

export interface LogFiles {
  files: { name: string; bytes: number; modifiedMs: number }[];
}

export interface ShellJobRequest {
  command: string;
  name?: string;
  queue?: string;
  tasks?: number;
  /** Of each task. */
  memoryMb?: number;
  vcores?: number;
  labelExpression?: string;
  priority?: number;
  environment?: Record<string, string>;
  /** Job keys, as `-D` gives them to `heddle shell`. */
  configuration?: Record<string, string>;
  /** Sending the same one again returns the first application. */
  requestId?: string;
}
