import { HeddleError } from '../reasons/reasons.ts';
import type { Principal, Role } from './tokens.ts';

const READERS: readonly Role[] = ['admin', 'user', 'monitor'];
const SUBMITTERS: readonly Role[] = ['admin', 'user'];

/** The roles that may attempt each operation, on every front end. An operation that is not listed is denied. */
const ROLES = new Map<string, readonly Role[]>([
  ['Applications/NewApplication', SUBMITTERS],
  ['Applications/Submit', SUBMITTERS],
  ['Applications/GetApplication', READERS],
  ['Applications/GetSubmission', SUBMITTERS],
  ['Applications/ListApplications', READERS],
  ['Applications/Watch', READERS],
  ['Applications/Kill', SUBMITTERS],
  ['Applications/Change', SUBMITTERS],
  ['Applications/FailAttempt', SUBMITTERS],
  ['Applications/SignalContainer', SUBMITTERS],
  ['Applications/ListContainers', READERS],
  ['Applications/GetContainer', READERS],
  ['Applications/ListEvents', READERS],
  ['Applications/ReadLogs', SUBMITTERS],
  ['Files/Upload', SUBMITTERS],
  ['Files/Fetch', ['node']],
  ['Metrics/GetMetrics', READERS],
  ['Cluster/GetCluster', READERS],
  ['Cluster/ListNodes', READERS],
  ['Cluster/ListQueues', READERS],
  ['Overview/GetSummary', READERS],
  ['Overview/GetLayout', READERS],
  ['Overview/GetNodeDetail', READERS],
  ['Overview/GetQueueHistory', READERS],
  ['Overview/SearchApplications', READERS],
  ['Cluster/ListNodeAttributes', READERS],
  ['Admin/RefreshQueues', ['admin']],
  ['Admin/RefreshNodes', ['admin']],
  ['Admin/AddLabels', ['admin']],
  ['Admin/RemoveLabels', ['admin']],
  ['Admin/ReplaceLabelsOnNodes', ['admin']],
  ['Admin/RefreshMaximumPriority', ['admin']],
  ['Admin/UpdateNodeResource', ['admin']],
  ['Admin/ChangeNodeAttributes', ['admin']],
  ['Admin/ChangeFaults', ['admin']],
  ['Backups/Take', ['admin']],
  ['ResourceTracker/Heartbeat', ['node']],
  ['Callers/Identify', ['node']],
  ['Allocator/Allocate', ['master']],
  ['Outputs/WatchOutputs', ['task']],
  ['Shuffle/FetchMapOutputs', ['task']],
  ['NodeManager/StartContainers', ['master']],
  ['NodeManager/StopContainers', ['master']],
  ['NodeManager/GetNode', READERS],
  ['NodeManager/ReadLogs', SUBMITTERS],
  ['NodeManager/ChangeFaults', ['admin']],
]);

export const ANONYMOUS: Principal = { user: 'dr.who', groups: [], role: 'monitor' };

export const mayCall = ({ role }: Principal, operation: string): boolean =>
  ROLES.get(operation)?.includes(role) ?? false;

export function authorize(principal: Principal, operation: string): void {
  if (mayCall(principal, operation)) return;
  if (principal === ANONYMOUS) throw new HeddleError({ code: 'NO_TOKEN' });
  throw new HeddleError({ code: 'ROLE_DENIED', user: principal.user, role: principal.role, operation });
}

export function requireOwner(principal: Principal, owner: string, subject: string): void {
  if (principal.role === 'admin' || principal.user === owner) return;
  throw new HeddleError({ code: 'NOT_OWNER', user: principal.user, subject });
}

/** A token without a subject speaks for any peer of its role. */
export function requireSubject(principal: Principal, peer: string): void {
  if (principal.subject === undefined || principal.subject === peer) return;
  throw new HeddleError({ code: 'WRONG_SUBJECT', subject: principal.subject, peer });
}
