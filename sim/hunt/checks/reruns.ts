import { parseContainerId } from '../../../lib/ids.ts';
import { ExitStatus } from '../../../lib/protocol/exit-status.ts';
import type { State } from '../../../services/resourcemanager/core/state.ts';
import type { SimulatedResourceManager } from '../../cluster.ts';
import type { Trial } from '../trial.ts';
import type { Job, Run } from '../users.ts';
import { broken, type Check, isGivenUp } from './check.ts';

/**
 * A task starts again only if each earlier run failed by itself, died with its machine, was preempted, or was on a
 * node that the ResourceManager gave up before it had heard of a success. So no task succeeds twice otherwise.
 */
export class Reruns implements Check {
  private readonly givenUp = new Set<string>();

  constructor(
    private readonly trial: Trial,
    private readonly jobs: readonly Job[],
  ) {}

  started(job: Job, run: Run): void {
    // A start can outwait its node's pause, and run for the moment that the node takes to learn that it was given up.
    const state = this.trial.cluster.resourceManager?.runtime.state;
    const isWrittenOff = !state?.containers.get(run.containerId)?.allocation;
    if (isWrittenOff && this.givenUp.has(run.node)) run.excuse = 'its node was given up';
    for (const earlier of job.runs) {
      if (earlier.containerId === run.containerId) broken(`${run.containerId} started twice`);
      if (job.repeatsTasks || earlier.task !== run.task || earlier.exitCode || earlier.excuse || run.excuse) continue;
      if (this.wasPreempted(earlier) || this.wasPreempted(run)) continue;
      const fate = earlier.exitCode === 0 ? 'succeeded' : 'has not failed';
      broken(`task ${run.task} of ${job.name} started again, though ${earlier.containerId} on ${earlier.node} ${fate}`);
    }
  }

  poweredOff(containerIds: readonly string[]): void {
    for (const { runs } of this.jobs)
      for (const run of runs) if (containerIds.includes(run.containerId)) run.excuse = 'its machine lost power';
  }

  afterStep({ runtime: { state } }: SimulatedResourceManager): void {
    for (const [name, node] of state.nodes) {
      if (!isGivenUp(node)) continue;
      if (node.state === 'LOST' && !this.trial.troubled.has(name)) broken(`${name} was lost, though it is sound`);
      this.givenUp.add(name);
      for (const { runs } of this.jobs)
        for (const run of runs)
          if (run.node === name && !run.excuse && !hasSucceeded(state, run)) run.excuse = 'its node was given up';
    }
  }

  private wasPreempted({ containerId }: Run): boolean {
    const { containers } = this.trial.cluster.history(parseContainerId(containerId).applicationId);
    return containers.some(({ id, exitStatus }) => id === containerId && exitStatus === ExitStatus.PREEMPTED);
  }
}

function hasSucceeded({ applications }: State, { containerId }: Run): boolean {
  const application = applications.get(parseContainerId(containerId).applicationId);
  return application?.finished.get(containerId)?.exitStatus === ExitStatus.SUCCESS;
}
