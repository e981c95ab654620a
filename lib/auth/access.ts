import { accessKeys } from '../config/keys/access.ts';
import { HeddleError } from '../reasons/reasons.ts';
import { type Acl, appoints, NOBODY } from './acl.ts';
import type { Principal, Role } from './tokens.ts';

/** `listed` is a user whom yarn.admin.acl admits. `anyone` needs no token, and is shown nothing of the cluster. */
type Party = Role | 'listed' | 'anyone';

const ADMINS: readonly Party[] = ['admin', 'listed'];
const READERS: readonly Party[] = ['admin', 'user', 'monitor'];
const SUBMITTERS: readonly Party[] = ['admin', 'user'];

/** Who may attempt each operation, on every front end. An operation that is not listed is denied. */
const ROLES = new Map<string, readonly Party[]>([
  ['Health/Check', ['anyone']],
  ['Health/Watch', ['anyone']],
  ['ServerReflection/ServerReflectionInfo', ['anyone']],
  ['Web/GetHealth', ['anyone']],
  ['Web/GetPage', ['anyone']],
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
  ['Admin/RefreshQueues', ADMINS],
  ['Admin/RefreshAdminAcls', ADMINS],
  ['Admin/RefreshNodes', ADMINS],
  ['Admin/AddLabels', ADMINS],
  ['Admin/RemoveLabels', ADMINS],
  ['Admin/ReplaceLabelsOnNodes', ADMINS],
  ['Admin/RefreshMaximumPriority', ADMINS],
  ['Admin/UpdateNodeResource', ADMINS],
  ['Admin/ChangeNodeAttributes', ADMINS],
  ['Admin/ChangeFaults', ADMINS],
  ['Backups/Take', ['admin']],
  ['Tokens/Issue', ['admin']],
  ['Tokens/List', ['admin']],
  ['Tokens/Revoke', ['admin']],
  ['Tokens/RotateKey', ['admin']],
  ['Tokens/RetireKeys', ['admin']],
  ['ResourceTracker/Heartbeat', ['node']],
  ['Callers/Identify', ['node']],
  ['Callers/CheckViewer', ['node']],
  ['Allocator/Allocate', ['master']],
  ['Outputs/WatchOutputs', ['task']],
  ['Shuffle/FetchMapOutputs', ['task']],
  ['NodeManager/StartContainers', ['master']],
  ['NodeManager/Launch', ['master']],
  ['NodeManager/StopContainers', ['master']],
  ['NodeManager/GetContainerStatus', ['master']],
  ['NodeManager/GetNode', READERS],
  ['NodeManager/ReadLogs', SUBMITTERS],
  ['NodeManager/ChangeFaults', ['admin']],
]);

export const ANONYMOUS: Principal = { user: 'dr.who', groups: [], role: 'monitor' };

const isOpenTo = (party: Party, operation: string): boolean => ROLES.get(operation)?.includes(party) ?? false;

export const isPublic = (operation: string): boolean => isOpenTo('anyone', operation);

export const mayCall = (principal: Principal, operation: string, admins = NOBODY): boolean =>
  isOpenTo(principal.role, operation) || (isOpenTo('listed', operation) && appoints(admins, principal));

export function authorize(principal: Principal, operation: string, admins?: Acl): void {
  if (mayCall(principal, operation, admins)) return;
  if (principal === ANONYMOUS) throw new HeddleError({ code: 'NO_TOKEN' });
  const { user, role } = principal;
  const list = role === 'user' && isOpenTo('listed', operation) && { key: accessKeys.admins.name };
  throw new HeddleError({ code: 'ROLE_DENIED', user, role, operation, ...list });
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
