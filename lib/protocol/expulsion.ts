import type { Reason } from './messages.ts';

/** Unlike a node's other refusals, these are an admin's decision, and its work has been given to others. */
export const isExpulsion = (reason: Reason | undefined): boolean =>
  ['NODE_EXCLUDED', 'NODE_NOT_INCLUDED', 'TOKEN_REVOKED', 'KEY_RETIRED'].includes(reason?.code ?? '');
