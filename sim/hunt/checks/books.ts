import { parseContainerId } from '../../../lib/ids.ts';
import { auditCore } from '../../../services/resourcemanager/core/audit.ts';
import { type Container, isFinished, type State } from '../../../services/resourcemanager/core/state.ts';
import type { SimulatedResourceManager } from '../../cluster.ts';
import type { Trial } from '../trial.ts';
import { broken, type Check, isGivenUp } from './check.ts';

/**
 * The books balance, and labels are as admins were told. After a restart, each container that still runs is charged
 * as it was, as soon as its node is back. The audit adds those charges up to the usage of queues and users.
 */
export class Books implements Check {
  private state: State | undefined;
  /** What earlier ResourceManagers charged for running containers, until this one has been seen to. */
  private readonly charges = new Map<string, { node: string; charge: string }>();

  constructor(private readonly trial: Trial) {}

  afterStep({ runtime: { state } }: SimulatedResourceManager): void {
    const faults = auditCore(state);
    if (faults.length > 0) broken(`the books do not balance:\n${faults.join('\n')}`);
    for (const [name, labels] of this.trial.labels) {
      const label = state.scheduler.nodes.get(name)?.partition.label;
      if (label !== undefined && !labels.includes(label))
        broken(`${name} has the label "${label}", not "${labels[0]}"`);
    }
    if (this.state && this.state !== state) this.noteCharges(this.state);
    this.state = state;
    for (const [id, { node, charge }] of this.charges) {
      const known = state.nodes.get(node);
      if (known && isGivenUp(known)) this.charges.delete(id);
      if (!known?.connected) continue;
      this.charges.delete(id);
      this.compare(state, id, node, charge);
    }
  }

  private noteCharges({ containers, unstarted }: State): void {
    for (const [id, container] of containers)
      if (container.allocation && !unstarted.has(container) && !container.stop)
        this.charges.set(id, { node: container.report.node, charge: chargeOf(container) });
  }

  private compare(state: State, id: string, node: string, before: string): void {
    const application = state.applications.get(parseContainerId(id).applicationId);
    const container = state.containers.get(id);
    const isOver = !application || isFinished(application);
    if (!container && (isOver || !this.trial.cluster.nodes.get(node)?.running.includes(id))) return;
    const after = container ? chargeOf(container) : 'nothing';
    if (after !== before) broken(`${id} was charged as ${before} before the restart, and is as ${after} after it`);
  }
}

function chargeOf({ allocation }: Container): string {
  if (!allocation) return 'nothing';
  const { size, tenant, isMaster, node } = allocation;
  return `${size.memoryMb} MB of ${node.name} to ${tenant.user}'s ${isMaster ? 'master' : 'task'} in ${tenant.id}`;
}
