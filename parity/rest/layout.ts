// The cluster that both systems are given.
import { schedulerSettings } from '../generate/scenarios.ts';

export const LABEL = 'X';
export const QUEUE = 'a';

/** The first has room for two containers, and gets the label. */
export const NODES = [
  { memoryMb: 2048, vcores: 2 },
  { memoryMb: 16_384, vcores: 16 },
] as const;

/** More than the labelled node holds, so that a request stays pending. */
export const HELD_CONTAINERS = 3;

export const QUEUES = schedulerSettings({
  'maximum-am-resource-percent': '0.5',
  'root.queues': 'a,p',
  'root.accessible-node-labels.X.capacity': '100',
  'root.a.capacity': '50',
  'root.a.user-limit-factor': '2',
  'root.a.accessible-node-labels': 'X',
  'root.a.accessible-node-labels.X.capacity': '50',
  'root.p.capacity': '50',
  'root.p.accessible-node-labels': 'X',
  'root.p.accessible-node-labels.X.capacity': '50',
  'root.p.queues': 'b',
  'root.p.b.accessible-node-labels.X.capacity': '100',
  'root.p.b.capacity': '100',
  'root.p.b.accessible-node-labels': 'X',
});

export const SITE = { 'yarn.node-labels.enabled': 'true', 'yarn.cluster.max-application-priority': '10' };

export interface RunningCluster {
  /** http://host:port */
  web: string;
  /** Makes a request an admin's. */
  sign(url: URL, headers: Headers): void;
  /** Submits a job that succeeds, or one that runs on LABEL and asks for HELD_CONTAINERS there. Gives its id. */
  submit(kind: 'brief' | 'holding', bySubmitRoute: (command: string) => Promise<string>): Promise<string>;
  stop(): Promise<void>;
}
