import type { ApplicationReport } from './messages.ts';

export const hasEnded = ({ state }: ApplicationReport): boolean =>
  state === 'FINISHED' || state === 'FAILED' || state === 'KILLED';
