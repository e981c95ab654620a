// How an application comes back from the store after a restart.
import { placeApplication } from '../../../../lib/queues/placement.ts';
import type { QueueConfig } from '../../../../lib/queues/queue-config.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import type { StoredApplication } from '../../store/snapshot.ts';
import { addUsage } from '../containers/containers.ts';
import { expectContainer } from '../containers/reconcile.ts';
import { noteIfLingering } from '../masters/lingering.ts';
import { leavesOf } from '../queues.ts';
import { type Application, currentAttempt, isFinished, type State } from '../state.ts';
import { askForMaster, save } from './attempts.ts';
import { endFor } from './endings.ts';
import { addTenant, enter } from './submit.ts';

/** Takes up an application where the store left it. Its running containers come back with their nodes. */
export function recover(state: State, stored: StoredApplication): void {
  const application = enter(state, stored);
  noteIfLingering(state, application);
  if (isFinished(application)) return;
  const { record } = application;
  // The record is not saved at every container's end, so its sums are behind.
  Object.assign(record, { memoryMbSeconds: 0, vcoreSeconds: 0, preemptedContainers: 0 });
  for (const report of stored.containers) addUsage(record, report, report.finishedMs);

  const queue = survivingQueue(state, application);
  if (!queue) {
    endFor(state, application, 'FAILED', { code: 'QUEUE_GONE', queue: record.queue });
    return;
  }
  if (queue.path !== record.queue) {
    state.outbox.log(
      'warn',
      { application: record.id, from: record.queue, to: queue.path },
      'its queue is gone, so an application moved',
    );
    record.queue = queue.path;
    save(state, application);
  }
  addTenant(state, application, queue);
  const { state: progress, masterContainerId, node } = currentAttempt(application);
  if (application.tenant && (progress !== 'SCHEDULED' || record.attempts.length > 1))
    state.scheduler.activate(application.tenant);
  if (progress === 'SCHEDULED') askForMaster(state, application);
  else expectContainer(state, application, { id: masterContainerId, node, isAppMaster: true });
}

/** If the queue file has changed meanwhile: a leaf of the same name, else where a new submission would go. */
function survivingQueue(state: State, { record, submission }: Application): QueueConfig | undefined {
  const leaves = leavesOf(state);
  const namesakes = leaves.filter(({ name }) => record.queue.endsWith(`.${name}`));
  const same = leaves.find(({ path }) => path === record.queue) ?? (namesakes.length === 1 ? namesakes[0] : undefined);
  if (same) return same;
  try {
    const placing = { queue: 'default', user: record.user, groups: [], name: submission.name };
    return placeApplication(state.scheduler.rules.config, placing);
  } catch (error) {
    if (error instanceof HeddleError) return undefined;
    throw error;
  }
}
