import type { Reason } from './messages.ts';

/** Unlike a node's other refusals, these are an admin's decision, and its work has been given to others. */
export const isExpulsion = (reason: Reason | undefined): boolean =>
  reason?.code === 'NODE_EXCLUDED' || reason?.code === 'NODE_NOT_INCLUDED';
