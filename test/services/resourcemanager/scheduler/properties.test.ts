// `SCHEDULER_SEEDS=5000 npx vitest run scheduler/properties` searches further.
import { isDeepStrictEqual } from 'node:util';
import { expect, test } from 'vitest';
import { auditScheduler } from '../../../../services/resourcemanager/scheduler/audit.ts';
import { unreserve } from '../../../../services/resourcemanager/scheduler/books.ts';
import { diagnose } from '../../../../services/resourcemanager/scheduler/diagnosis/diagnose.ts';
import { Scans } from '../../../../services/resourcemanager/scheduler/diagnosis/scans.ts';
import { handOver, planFitting } from '../../../../services/resourcemanager/scheduler/preemption/fitting.ts';
import { Oracle } from './oracle.ts';
import { World } from './world.ts';

const SEEDS = Number(process.env.SCHEDULER_SEEDS ?? 40);
/** Odd ones are in Hadoop's mode. */
const PINNED_SEEDS = [
  // An application moves out of a queue in which another waits for admission.
  47, 63, 157,
  // A change to another partition's nodes puts a user under the limit.
  473,
  // An AppMaster leaves a partition in which one from elsewhere was barred.
  228,
];
const CHANGES = 120;
const MOST_STEPS = 2000;

/** Schedules a step at a time, judging each grant. */
function* settle(scheduler) {
  const oracle = new Oracle(scheduler);
  for (let steps = 0; steps < MOST_STEPS; steps++) {
    const wants = [...scheduler.tenants].flatMap(({ requests }) => [...requests.values()]);
    const { granted, done } = scheduler.schedule(1);
    for (const grant of granted) {
      const { want } = wants.find((each) => each.tenant === grant.tenant && each.want.askId === grant.askId);
      yield* oracle.faultsOfGrant(grant, want);
    }
    if (done) return;
  }
  yield 'scheduling never settles';
}

function* faultsAtRest(scheduler) {
  yield* auditScheduler(scheduler);
  const oracle = new Oracle(scheduler);
  yield* oracle.placeable();
  const shared = new Scans();
  for (const tenant of scheduler.tenants) {
    const reasons = [...tenant.requests.values()].reduce((count, { want }) => count + want.targets.length, 0);
    const causes = diagnose(scheduler, tenant);
    if (!isDeepStrictEqual(diagnose(scheduler, tenant, shared), causes))
      yield `${tenant.id} is told otherwise in a listing`;
    // That one speaks of tasks to come, and stands beside the reasons of those that wait.
    const waits = causes.filter(({ code }) => code !== 'NEVER_FIT_TOGETHER');
    if (waits.length !== reasons) yield `${tenant.id} waits without a reason`;
    for (const cause of causes)
      if (!oracle.isTrue(tenant, cause)) yield `${tenant.id} is told ${JSON.stringify(cause)}`;
  }
}

/** With no other change, rounds of preemption must come to an end. */
function* faultsOfPreemption(world) {
  const { scheduler } = world;
  for (let round = 0; round < 30; round++) {
    const plans = [...scheduler.partitions.values()].map((each) => planFitting(scheduler, each, new Set()));
    const claims = plans.flatMap((plan) => plan.claims);
    const victims = claims.flatMap((claim) => claim.victims);
    if (victims.length === 0) return;
    for (const demand of plans.flatMap((plan) => plan.reservations)) unreserve(scheduler.rules, demand);
    handOver(scheduler.rules, claims);
    for (const victim of victims) {
      const { tenant, askId } = victim;
      world.release(victim);
      const request = tenant.requests.get(askId);
      if (request) scheduler.ask(tenant, request.want, request.count + 1);
    }
    yield* settle(scheduler);
  }
  yield 'preemption never ends';
}

function firstFault(seed) {
  const world = new World(seed);
  for (let change = 0; change < CHANGES; change++) {
    world.change();
    if (world.random.chance(0.3)) continue;
    const preempts = world.scheduler.rules.policy.preemption === 'fitting' && change % 20 === 19;
    const [fault] = [
      ...settle(world.scheduler),
      ...(preempts ? faultsOfPreemption(world) : []),
      ...faultsAtRest(world.scheduler),
    ];
    if (fault) return [`seed ${seed}, change ${change}: ${fault}`];
  }
  return [];
}

test('grants keep every rule, the books balance, and what waits cannot be placed and has a true reason', () => {
  const seeds = new Set([...Array(SEEDS).keys(), ...PINNED_SEEDS]);
  expect([...seeds].flatMap(firstFault)).toEqual([]);
}, 600_000);
