// Finding queues among their reports, for those who have no configuration.
import type { QueueReport } from '../protocol/messages.ts';
import { HeddleError } from '../reasons/reasons.ts';

/** A parent stands for the queues below it. */
export const isWithin = (path: string, queue: QueueReport): boolean => `${path}.`.startsWith(`${queue.path}.`);

/** By its full path, or by its last name if that is unique. */
export function queueNamed(queues: readonly QueueReport[], given: string): QueueReport {
  const wanted = given.trim();
  const byName = queues.filter(({ name }) => name === wanted);
  const queue = queues.find(({ path }) => path === wanted) ?? (byName.length === 1 ? byName[0] : undefined);
  if (queue) return queue;
  const paths = (some: readonly QueueReport[]) => some.map(({ path }) => path);
  if (byName.length > 1) throw new HeddleError({ code: 'AMBIGUOUS_QUEUE', queue: wanted, paths: paths(byName) });
  throw new HeddleError({ code: 'NO_SUCH_QUEUE', queue: wanted, known: paths(queues) });
}
