import { auditScheduler } from '../scheduler/audit.ts';
import { isInService, type State } from './state.ts';

/** Every way in which the core's books disagree with each other. Anything here is a bug. */
export function auditCore(state: State): string[] {
  const { scheduler } = state;
  const faults = [...auditScheduler(scheduler)];
  for (const [name, node] of state.nodes) {
    if (isInService(node) !== scheduler.nodes.has(name))
      faults.push(`${name} is ${node.state}, which the scheduler does not know`);
  }
  for (const [id, container] of state.containers) {
    const { node, application, allocation } = container;
    if (!node.containers.has(container) || !application.live.has(container))
      faults.push(`${id} is missing from its node or application`);
    if (!allocation && !state.awaited.has(node)) faults.push(`${id} is live, but charged to nobody`);
  }
  for (const { allocations } of scheduler.tenants) {
    for (const allocation of allocations) {
      const id = allocation.containerId;
      if (state.containers.get(id)?.allocation !== allocation) faults.push(`${id} is charged, but not live`);
    }
  }
  return faults;
}
