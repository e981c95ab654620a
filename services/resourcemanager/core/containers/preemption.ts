// A round of preemption: a container that is chosen is warned, and killed if it is still chosen when the warning has run.
import { deadline } from '../../../../lib/clock.ts';
import { ExitStatus } from '../../../../lib/protocol/exit-status.ts';
import { unreserve } from '../../scheduler/books.ts';
import type { Allocation } from '../../scheduler/model.ts';
import { type Claim, handOver, planFitting } from '../../scheduler/preemption/fitting.ts';
import { planProportional } from '../../scheduler/preemption/proportional.ts';
import { stopContainer } from '../applications/endings.ts';
import { type Container, isRecovering, metersOf, type State, tellMaster } from '../state.ts';

export function preempt(state: State): void {
  const { scheduler, awake, warned, outbox } = state;
  const { enabled, intervalMs, warningMs, observeOnly } = scheduler.rules.config.preemption;
  if (!enabled || isRecovering(state) || awake.now - state.lastPreemptionAwakeMs < intervalMs) return;
  state.lastPreemptionAwakeMs = awake.now;
  const { victims, claims } = choose(state);
  const chosen = new Set(victims.flatMap(({ containerId }) => state.containers.get(containerId) ?? []));
  if (observeOnly) {
    if (chosen.size > 0)
      outbox.log('info', { containers: [...chosen].map(({ report }) => report.id) }, 'would preempt');
    return;
  }
  // A warning lapses, so that a container that is chosen again much later gets a new one.
  for (const [container, since] of warned) {
    if (!chosen.has(container) && awake.now - since > 2 * warningMs) warned.delete(container);
  }
  for (const container of chosen) if (!warned.has(container)) warn(state, container, warningMs);
  const due = [...chosen].filter((container) => awake.now - (warned.get(container) ?? 0) >= warningMs);
  const dying = new Set(due.map(({ allocation }) => allocation));
  handOver(
    scheduler.rules,
    claims.filter((claim) => claim.victims.every((victim) => dying.has(victim))),
  );
  for (const container of due) {
    warned.delete(container);
    if (container.allocation && !container.stop) metersOf(state, container.allocation).preempted++;
    outbox.log('info', { container: container.report.id }, 'preempted a container');
    stopContainer(state, container, {
      exitStatus: ExitStatus.PREEMPTED,
      diagnostics: 'Container preempted by scheduler',
    });
  }
}

function choose(state: State): { victims: Allocation[]; claims: Claim[] } {
  const { scheduler } = state;
  scheduler.prepare();
  const { rules } = scheduler;
  const partitions = [...scheduler.partitions.values()];
  if (rules.policy.preemption === 'proportional') return { victims: planProportional(rules, partitions), claims: [] };
  const warned = new Set([...state.warned.keys()].flatMap(({ allocation }) => allocation ?? []));
  const claims = partitions.flatMap((partition) => {
    const plan = planFitting(scheduler, partition, warned);
    if (!rules.config.preemption.observeOnly) for (const demand of plan.reservations) unreserve(rules, demand);
    return plan.claims;
  });
  return { victims: claims.flatMap(({ victims }) => victims), claims };
}

function warn(state: State, container: Container, warningMs: number): void {
  state.warned.set(container, state.awake.now);
  const value = { containerId: container.report.id, killAtMs: deadline(state.now(), warningMs) };
  tellMaster(state, container.application, { $case: 'preemption', value });
}
