// How applications and their tasks end.
import { type Catalog, counted, listed, printable } from './wording.ts';

export const jobReasons = {
  MASTER_FAILED: (f: {
    applicationId: string;
    failures: number;
    attemptId: string;
    exitStatus: number;
    node: string;
    diagnostics: string;
  }) => ({
    message:
      `Application ${f.applicationId} failed ${f.failures} times due to AM Container for ${f.attemptId} ` +
      `exited with  exitCode: ${f.exitStatus} on ${f.node || 'no node'}\n${f.diagnostics}\nFailing the application.`,
    key: 'yarn.resourcemanager.am.max-attempts',
  }),
  KILLED_BY_USER: (f: { user: string; diagnostics: string }) => ({
    message: `Application killed by ${f.user}${f.diagnostics ? `: ${printable(f.diagnostics.slice(0, 1000))}` : '.'}`,
  }),
  LIFETIME_OVER: (f: { lifetimeMs: number }) => ({
    message: `Application killed when its lifetime of ${f.lifetimeMs / 1000} s ran out. Ask for a longer one, within the queue's maximum-application-lifetime.`,
  }),
  START_TIMED_OUT: (f: { timeoutMs: number; waits: string[] }) => ({
    message: [`Application killed: its AppMaster had no container after ${f.timeoutMs / 1000} s.`, ...f.waits].join(
      '\n',
    ),
    key: 'heddle.job.start-timeout-ms',
  }),
  MASTER_SILENT: (f: { node: string; address: string; masterExpiryMs: number }) => ({
    message:
      `Its AppMaster on ${f.node} is not connected. It must be able to reach the ResourceManager, now at ${f.address}; ` +
      `after ${f.masterExpiryMs / 1000} s of silence another takes over.`,
    key: 'yarn.am.liveness-monitor.expiry-interval-ms',
    retryable: true,
  }),
  QUEUE_GONE: (f: { queue: string }) => ({
    message: `Its queue ${f.queue} was gone when the ResourceManager restarted, and no other would take it. Submit it again.`,
  }),
  TASK_FAILED: (f: {
    taskId: string;
    task: number;
    attempts: number;
    nodes: string[];
    exitStatus: number;
    node: string;
    noun: 'task' | 'map' | 'reduce';
    failedMaps: number;
    /** Undefined for a shell job. */
    failedReduces: number | undefined;
    diagnostics: string;
  }) => ({
    message:
      `Task failed ${f.taskId}: ${f.noun} ${f.task} failed ${counted(f.attempts, 'time')} on ${listed(f.nodes)}, ` +
      `last with ${f.exitStatus === 0 ? 'output that could not be fetched' : `exit code ${f.exitStatus}`} on ${f.node}.\n${f.diagnostics.trimEnd()}\n` +
      `Job failed as tasks failed. failedMaps:${f.failedMaps} failedReduces:${f.failedReduces ?? 0}` +
      (f.failedReduces === undefined ? '' : ' killedMaps:0 killedReduces: 0'),
    key: `mapreduce.${f.noun === 'reduce' ? 'reduce' : 'map'}.maxattempts`,
  }),
  BAD_JOB: (f: { detail: string }) => ({
    message: `The AppMaster cannot run this job: ${f.detail}.`,
  }),
} satisfies Catalog;
