// One line for each thing that happens to a job.
import { parseTaskAttemptId } from '../ids.ts';
import type { AttemptReport, JobEvent } from '../protocol/messages.ts';
import { detailOf } from './diagnostics.ts';

export function describeEvent(event: JobEvent, applicationType?: string): string {
  const { kind, taskAttemptId, node, exitStatus, message } = event;
  const id = parseTaskAttemptId(taskAttemptId);
  const isOfPhase = id && applicationType === 'MAPREDUCE';
  const task = isOfPhase ? `${id.type === 'm' ? 'Map' : 'Reduce'} ${id.task}` : `Task ${event.task}`;
  const attempt = `${task}, attempt ${(id?.attempt ?? 0) + 1},`;
  switch (kind) {
    case 'ATTEMPT_FAILED':
      return `${attempt} failed on ${node} with exit code ${exitStatus}${detailOf(message, exitStatus)}`;
    case 'ATTEMPT_KILLED':
      return `${attempt} was stopped on ${node}${detailOf(message, exitStatus)}`;
    case 'MASTER_STARTED':
      return `AppMaster: ${message}.`;
    case 'TASK_FAILED':
      return `${task} has no attempts left.`;
    case 'JOB_FINISHED':
      return `The job ended as ${message}.`;
    default:
      return message;
  }
}

export function describeMasterEnd({ id, node, exitStatus, diagnostics }: AttemptReport): string {
  return `The AppMaster (${id}) ended${node && ` on ${node}`} with exit code ${exitStatus}${detailOf(diagnostics, exitStatus)}`;
}
