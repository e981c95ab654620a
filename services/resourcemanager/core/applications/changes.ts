// Changes to an application's queue, priority or lifetime.
import type { Principal } from '../../../../lib/auth/tokens.ts';
import type { ApplicationChangeRequest } from '../../../../lib/protocol/messages.ts';
import { findLeaf } from '../../../../lib/queues/placement.ts';
import type { QueueConfig } from '../../../../lib/queues/queue-config.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import { checkRoomInQueue } from '../../scheduler/application-limits.ts';
import type { Tenant } from '../../scheduler/model.ts';
import { checkExpression } from '../../scheduler/wants.ts';
import { requireQueue } from '../access/rights.ts';
import { type Application, isFinished, type State } from '../state.ts';
import { save } from './attempts.ts';
import { applicationFor } from './find.ts';

/** A move takes the right to modify the application where it is, and to submit where it goes. */
export function changeApplicationFor(state: State, caller: Principal, request: ApplicationChangeRequest): Application {
  const application = applicationFor(state, caller, request.applicationId, 'modifyAcl');
  if (request.queue !== undefined && !isFinished(application)) {
    const { path } = findLeaf(state.scheduler.rules.config, request.queue);
    if (path !== application.record.queue) requireQueue(state, caller, path);
  }
  changeApplication(state, application, request);
  return application;
}

/** Moves an application to another queue, with what it holds, or gives it another priority or lifetime. */
export function changeApplication(state: State, application: Application, request: ApplicationChangeRequest): void {
  const { record, tenant } = application;
  if (!tenant || isFinished(application)) throw new HeddleError({ code: 'ALREADY_FINISHED', applicationId: record.id });
  const { config } = state.scheduler.rules;
  const queue = request.queue === undefined ? tenant.queue.config : findLeaf(config, request.queue);
  if (queue !== tenant.queue.config) checkMove(state, application, tenant, queue);
  if (request.expiresMs !== undefined) record.expiresMs = allowedExpiry(state, application, queue, request.expiresMs);
  record.queue = queue.path;
  record.priority = Math.min(request.priority ?? record.priority, config.maximumApplicationPriority);
  state.scheduler.moveTenant(tenant, record.queue, record.priority);
  state.viewsDue.add(application);
  save(state, application);
}

function allowedExpiry(state: State, { record }: Application, queue: QueueConfig, wantedMs: number): number {
  const agoMs = state.now() - wantedMs;
  if (agoMs > 0) throw new HeddleError({ code: 'EXPIRY_PASSED', applicationId: record.id, agoMs });
  const mostMs = queue.maximumLifetimeSeconds * 1000;
  return mostMs > 0 ? Math.min(wantedMs, record.startedMs + mostMs) : wantedMs;
}

function checkMove(
  state: State,
  { record, submission, session }: Application,
  tenant: Tenant,
  queue: QueueConfig,
): void {
  checkRoomInQueue(state.scheduler, queue, record.user);
  const expressions = new Set([
    record.masterLabelExpression,
    submission.labelExpression,
    ...submission.plannedAsks.map(({ labelExpression }) => labelExpression),
    ...Array.from(session?.asks.values() ?? [], ({ want }) => want.expression),
    ...Array.from(tenant.allocations, ({ node, borrowed }) => (borrowed ? undefined : node.partition.label)),
  ]);
  for (const expression of expressions) {
    if (expression !== undefined) checkExpression(state.scheduler.rules, state, queue, expression);
  }
}
