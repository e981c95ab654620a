import { ExitStatus } from '../../../lib/protocol/exit-status.ts';
import type { ContainerStatus, ContainerStop } from '../../../lib/protocol/messages.ts';
import { explain } from '../../../lib/reasons/reasons.ts';
import type { Ending } from './effects.ts';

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

export function outcomeOf(ending: Ending, stop: ContainerStop | undefined): Outcome {
  const { exitCode, launchFailure, exitStatus = ExitStatus.LAUNCH_FAILED, stderrTail } = ending;
  if (stop) return { exitStatus: stop.exitStatus, diagnostics: stop.diagnostics };
  if (launchFailure) return { exitStatus, diagnostics: launchFailure.message };
  if (exitCode === 0) return { exitStatus: ExitStatus.SUCCESS, diagnostics: '' };
  const { message } = explain(
    exitCode === undefined ? { code: 'EXIT_CODE_LOST' } : { code: 'NON_ZERO_EXIT', exitCode },
  );
  return { exitStatus: exitCode ?? ExitStatus.LOST, diagnostics: `${message}\n${stderrTail}`.trimEnd() };
}
