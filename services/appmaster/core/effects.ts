import type {
  Ask,
  BlacklistChange,
  Grant,
  JobEvent,
  JobOutcome,
  JobProgress,
  LaunchSpec,
} from '../../../lib/protocol/messages.ts';
import type { FileResult, FileStep } from './file-steps.ts';

/** A line of the AppMaster's syslog. People search it with habits from Hadoop, so it keeps Hadoop's loggers and words. */
export interface LogLine {
  level: 'INFO' | 'WARN' | 'FATAL';
  logger: string;
  text: string;
}

export const LOGGERS = {
  master: 'org.apache.hadoop.mapreduce.v2.app.MRAppMaster',
  allocator: 'org.apache.hadoop.mapreduce.v2.app.rm.RMContainerAllocator',
  requestor: 'org.apache.hadoop.mapreduce.v2.app.rm.RMContainerRequestor',
  listener: 'org.apache.hadoop.mapred.TaskAttemptListenerImpl',
};

export type Effect =
  | { kind: 'ask'; ask: Ask }
  | { kind: 'launch'; grant: Grant; spec: LaunchSpec }
  | { kind: 'release'; containerId: string }
  | { kind: 'revoke'; containerId: string }
  | { kind: 'blacklist'; change: BlacklistChange }
  | { kind: 'progress'; progress: JobProgress }
  | { kind: 'event'; event: JobEvent }
  | { kind: 'log'; line: LogLine }
  /** Give the result to `resume`, then call `plan`. */
  | { kind: 'file'; step: FileStep; resume(result: FileResult): void }
  /** Call `plan` again by then, even if there is no news. It holds until the next plan. */
  | { kind: 'wake'; atMs: number }
  | { kind: 'finish'; outcome: JobOutcome };
