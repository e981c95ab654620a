// Tasks' notes, and map outputs on their way to reducers.
import { type Catalog, printable, quoted } from './wording.ts';

export const shuffleReasons = {
  TASK_TIMED_OUT: (f: { tag: string; limitMs: number }) => ({
    message:
      `AttemptID:${printable(f.tag)} Timed out after ${f.limitMs / 1000} secs\n` +
      'It showed no sign of life. Have it report its status, or raise mapreduce.task.timeout.',
    key: 'mapreduce.task.timeout',
  }),
  NOT_OWN_MAP: (f: { attemptId: string; applicationId: string }) => ({
    message: `${quoted(f.attemptId)} is not a map attempt of ${f.applicationId}, which is all that this token reaches.`,
  }),
  MAP_OUTPUT_MISSING: (f: { attemptId: string; node: string }) => ({
    message: `No local directory of ${f.node} has the output of ${f.attemptId}.`,
  }),
  MAP_OUTPUT_UNREADABLE: (f: { attemptId: string; node: string; detail: string }) => ({
    message: `${f.node} cannot read the output of ${f.attemptId}: ${printable(f.detail)}.`,
  }),
  MAP_OUTPUT_CORRUPT: (f: { attemptId: string; node: string }) => ({
    message: `The output of ${f.attemptId} on ${f.node} does not match its size and checksum.`,
  }),
  FETCH_BROKEN_OFF: (f: { node: string }) => ({
    message: `${f.node} stopped sending map outputs.`,
    retryable: true,
  }),
} satisfies Catalog;
