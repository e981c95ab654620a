// What a node remembers across restarts. Each record replaces the one before it with the same id.
import { parseContainerId } from '../../../lib/ids.ts';
import { ExitStatus } from '../../../lib/protocol/exit-status.ts';
import {
  type ContainerOnNode,
  type ContainerStart,
  ContainerStatus,
  type ContainerStop,
  type Grant,
  type Reason,
} from '../../../lib/protocol/messages.ts';

/** A container from its start until the ResourceManager says to forget it. */
export interface ContainerRecord {
  kind: 'container';
  id: string;
  applicationId: string;
  status: ContainerStatus;
  gpus: number[];
  /** The local and log directories that it may use, once it has any. */
  roots?: string[] | undefined;
  /** One of them that was moved, deleted or unmounted under it. */
  lostRoot?: string;
  /** Why one of them was last found full. Another container's ending may free the space before this one's is judged. */
  fullness?: Reason;
  /** Set if it takes notes. */
  notes?: { silenceLimitMs: number } | undefined;
  /** The first stop that it was given. */
  stop?: ContainerStop;
}

/** A container id that must not start: it has run already, or was stopped before it came. */
export interface SpentRecord {
  kind: 'spent';
  id: string;
  ran: boolean;
  untilMs: number;
  /** Of one that ran, for an AppMaster that asks late. */
  exitStatus?: number;
}

export interface ApplicationRecord {
  kind: 'application';
  id: string;
  /** Unset if it never had a container here. */
  user?: string;
  finishedMs?: number;
}

export type NodeRecord = ContainerRecord | SpentRecord | ApplicationRecord;

export function newRecord({ spec }: ContainerStart, grant: Grant): ContainerRecord {
  const id = grant.containerId;
  const status = ContainerStatus.create({
    grant: { ...grant, nodeToken: '' },
    tag: spec?.tag,
    exitStatus: ExitStatus.INVALID,
  });
  return {
    kind: 'container',
    id,
    applicationId: parseContainerId(id).applicationId,
    status,
    gpus: [],
    roots: undefined,
    notes: spec?.takesNotes ? { silenceLimitMs: spec.silenceLimitMs } : undefined,
  };
}

export function containerOnNode({ id, applicationId, status, stop }: ContainerRecord): ContainerOnNode {
  const { grant, state, exitStatus, diagnostics } = status;
  const [user, resource] = [grant?.user ?? '', grant?.resource];
  return { id, applicationId, user, resource, state, stopping: stop !== undefined, exitStatus, diagnostics };
}
