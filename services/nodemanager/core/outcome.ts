import { ExitStatus } from '../../../lib/protocol/exit-status.ts';
import type { ContainerStatus, Reason } from '../../../lib/protocol/messages.ts';
import { explain } from '../../../lib/reasons/reasons.ts';
import { isFull } from '../../../lib/storage/storage.ts';
import type { Ending } from './effects.ts';
import type { ContainerRecord } from './records.ts';

export type Outcome = Pick<ContainerStatus, 'exitStatus' | 'diagnostics'>;

export const STOPPED_BY_MASTER: Outcome = {
  exitStatus: ExitStatus.KILLED_BY_APPMASTER,
  diagnostics: explain({ code: 'STOPPED_BY_MASTER' }).message,
};

export const STOPPED_WITH_APPLICATION: Outcome = {
  exitStatus: ExitStatus.KILLED_AFTER_APP_COMPLETION,
  diagnostics: explain({ code: 'STOPPED_WITH_APPLICATION' }).message,
};

export const STOPPED_WITH_NODE: Outcome = {
  exitStatus: ExitStatus.ABORTED,
  diagnostics: explain({ code: 'STOPPED_WITH_NODE' }).message,
};

export const timedOut = (tag: string, limitMs: number): Outcome => ({
  exitStatus: ExitStatus.KILLED_BY_APPMASTER,
  diagnostics: explain({ code: 'TASK_TIMED_OUT', tag, limitMs }).message,
});

/** `problems` are those of the directories that the container was given. */
export function outcomeOf(ending: Ending, { stop, notes }: ContainerRecord, problems: readonly Reason[]): Outcome {
  if (stop) return { exitStatus: stop.exitStatus, diagnostics: stop.diagnostics };
  const own = ownOutcome(ending);
  if (own.exitStatus === ExitStatus.SUCCESS) return own;
  // A command may have filled the disk itself, so it pays. One that takes notes is a framework's task: it spills
  // where the node told it to, and its AppMaster bounds how often it may fail for free.
  const isExcused = problems.some((problem) => !isFull(problem) || ending.launchFailure || notes);
  const failedFirst = problems.toSorted((a, b) => Number(isFull(a)) - Number(isFull(b)));
  return {
    exitStatus: isExcused ? ExitStatus.DISKS_FAILED : own.exitStatus,
    diagnostics: [...failedFirst.map(({ message }) => message), own.diagnostics].join('\n'),
  };
}

function ownOutcome({ exitCode, exitStatus, launchFailure, stderrTail }: Ending): Outcome {
  if (launchFailure) return { exitStatus: exitStatus ?? ExitStatus.LAUNCH_FAILED, diagnostics: launchFailure.message };
  if (exitCode === 0) return { exitStatus: ExitStatus.SUCCESS, diagnostics: '' };
  const { message } = explain(
    exitCode === undefined ? { code: 'EXIT_CODE_LOST' } : { code: 'NON_ZERO_EXIT', exitCode },
  );
  return { exitStatus: exitCode ?? ExitStatus.LOST, diagnostics: `${message}\n${stderrTail}`.trimEnd() };
}
