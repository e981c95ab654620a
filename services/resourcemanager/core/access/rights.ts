// What a caller may do with a queue or an application, once the access table has let the call in.

import { admits, isAdmin, parseAcl } from '../../../../lib/auth/acl.ts';
import type { Principal } from '../../../../lib/auth/tokens.ts';
import { jobKeys } from '../../../../lib/config/keys/job.ts';
import { ofQueue, queueKeys } from '../../../../lib/config/keys/queue.ts';
import type { ViewerRequest, ViewerVerdict } from '../../../../lib/protocol/messages.ts';
import { administersQueue, maySubmitTo } from '../../../../lib/queues/acls.ts';
import { type Cause, explain, HeddleError } from '../../../../lib/reasons/reasons.ts';
import type { Application, State } from '../state.ts';

/** As in Hadoop, neither implies the other. */
export type Right = 'viewAcl' | 'modifyAcl';

export function hasRight(state: State, caller: Principal, { record, submission }: Application, right: Right): boolean {
  return (
    isAdmin(caller, state.admins) ||
    (caller.role === 'user' && caller.user === record.user) ||
    admits(parseAcl(submission[right] ?? ''), caller) ||
    administersQueue(state.scheduler.rules.config, record.queue, caller)
  );
}

export function requireRight(state: State, caller: Principal, application: Application, right: Right): void {
  if (hasRight(state, caller, application, right)) return;
  throw new HeddleError(denial(caller, application.record.id, application.record.queue, right));
}

function denial({ user }: Principal, subject: string, queue: string, right: Right): Cause {
  return {
    code: 'NOT_OWNER',
    user,
    subject,
    key: jobKeys[right].name,
    queueKey: ofQueue(queueKeys.administrators, queue).name,
  };
}

/** For a node, which keeps no lists. Its logs may outlast the application's record, and then only admins are left. */
export function viewerVerdict(state: State, { applicationId, ...viewer }: ViewerRequest): ViewerVerdict {
  const caller: Principal = { ...viewer, role: 'user' };
  const application = state.applications.get(applicationId);
  if (application ? hasRight(state, caller, application, 'viewAcl') : isAdmin(caller, state.admins))
    return { refusal: undefined };
  return { refusal: explain(denial(caller, applicationId, application?.record.queue ?? 'root', 'viewAcl')) };
}

/** An admin who acts as another `user` has only the rights of that name. */
export function requireQueue(state: State, caller: Principal, queue: string, user = caller.user): void {
  const isSelf = user === caller.user;
  const submitter: Principal = isSelf ? caller : { user, groups: [], role: 'user' };
  if (isAdmin(submitter, state.admins) || maySubmitTo(state.scheduler.rules.config, queue, submitter)) return;
  const { name: key } = ofQueue(queueKeys.submitters, queue);
  const hasToken = isSelf && !caller.claimed;
  throw new HeddleError({ code: 'QUEUE_DENIED', user, groups: [...submitter.groups], queue, key, hasToken });
}
