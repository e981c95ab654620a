// A job on a cluster with bad nodes, made from a seed. Nothing here knows how either blacklist policy works.
import { shellSubmission } from '../../client/shell-job.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { resource } from '../../lib/resources.ts';
import { SimulatedCluster } from '../../sim/cluster.ts';
import type { TaskResult } from '../../sim/program.ts';
import { Random } from '../../sim/random.ts';

const LABEL = 'chosen';
const DAY_MS = 86_400_000;

type Fault = { kind: 'permanent' } | { kind: 'flaky'; rate: number } | { kind: 'recovering'; afterMs: number };

export interface Scenario {
  seed: number;
  nodes: { name: string; label: string; slots: number; fault: Fault | undefined }[];
  label: string;
  tasks: number;
  meanTaskMs: number;
  /** Bad nodes fail a task after at most this part of its time. */
  failsWithin: number;
  brokenTasks: ReadonlySet<number>;
}

export function scenarioOf(seed: number): Scenario {
  const random = new Random(seed);
  const count = random.integer(3, 100);
  const bad = random.integer(0, Math.floor(count / 2));
  const isMixed = random.chance(0.5);
  const faultOf = (): Fault => {
    const kind = isMixed ? random.pick(['permanent', 'flaky', 'recovering'] as const) : 'permanent';
    if (kind === 'flaky') return { kind, rate: 0.1 + 0.8 * random.fraction() };
    return kind === 'recovering' ? { kind, afterMs: random.integer(10_000, 600_000) } : { kind };
  };
  const labelledShare = random.chance(0.3) ? 0.05 + 0.5 * random.fraction() : 0;
  const slots = random.pick([2, 4, 8]);
  const nodes = Array.from({ length: count }, (_, index) => ({
    place: random.fraction(),
    fault: index < bad ? faultOf() : undefined,
  }))
    .sort((a, b) => a.place - b.place)
    .map(({ fault }, index) => ({
      name: `n${index}`,
      label: index > 0 && random.chance(labelledShare) ? LABEL : '',
      slots,
      fault,
    }));
  const tasks = random.integer(20, 500);
  const broken = random.chance(0.1) ? random.integer(1, 3) : 0;
  return {
    seed,
    nodes,
    label: nodes.some(({ label }) => label === LABEL) ? LABEL : '',
    tasks,
    meanTaskMs: random.integer(5000, 120_000),
    failsWithin: random.pick([0.05, 0.3, 1]),
    brokenTasks: new Set(Array.from({ length: broken }, () => random.integer(0, tasks - 1))),
  };
}

/** The tasks are sound, every fault is permanent, and the job can use a good node. */
export function isWinnable({ nodes, label, brokenTasks }: Scenario): boolean {
  const arePermanent = nodes.every(({ fault }) => !fault || fault.kind === 'permanent');
  return brokenTasks.size === 0 && arePermanent && nodes.some((node) => node.label === label && !node.fault);
}

export interface Outcome {
  ending: 'finished' | 'lost' | 'hung';
  failedAttempts: number;
  /** Those that failed and, if the job did not finish, all the rest. */
  wastedAttempts: number;
  healthyListed: number;
  healthyBlamed: number;
}

/** The same attempt of the same task has the same luck under either policy. */
function resultOf(
  scenario: Scenario,
  task: number,
  attempt: number,
  fault: Fault | undefined,
  elapsedMs: number,
): TaskResult {
  const random = new Random(scenario.seed * 1_000_003 + task * 101 + attempt);
  const durationMs = scenario.meanTaskMs * (0.5 + random.fraction());
  const isDown =
    fault?.kind === 'flaky'
      ? random.chance(fault.rate)
      : fault && (fault.kind === 'permanent' || elapsedMs < fault.afterMs);
  if (!isDown && !scenario.brokenTasks.has(task)) return { durationMs, exitCode: 0 };
  return { durationMs: durationMs * scenario.failsWithin * random.fraction(), exitCode: 1 };
}

export function play(scenario: Scenario, settings: Record<string, string>): Outcome {
  const configuration = Configuration.of({
    'heddle.node-labels': LABEL,
    // No node falls silent here, so beats would only cost time.
    'yarn.resourcemanager.nodemanagers.heartbeat-interval-ms': '3600000',
    'yarn.nm.liveness-monitor.expiry-interval-ms': `${DAY_MS}`,
    'yarn.am.liveness-monitor.expiry-interval-ms': `${DAY_MS}`,
    ...settings,
  });
  const cluster = new SimulatedCluster(configuration, { audits: false });
  const { clock } = cluster;
  for (const { name, label, slots } of scenario.nodes)
    cluster.addNode({ name, label, resource: resource(slots * 1024, slots) });
  clock.advance(0);
  const faults = new Map(scenario.nodes.map(({ name, fault }) => [name, fault]));
  const startMs = clock.now();
  const attempts = new Map<number, number>();
  let [started, failedAttempts] = [0, 0];
  const submission = shellSubmission({ command: 'work', taskCount: scenario.tasks }, configuration);
  const id = cluster.submit(
    {
      ...submission,
      labelExpression: scenario.label,
      masterAsk: submission.masterAsk && { ...submission.masterAsk, labelExpression: '' },
    },
    {
      task({ task, node }) {
        started++;
        attempts.set(task, (attempts.get(task) ?? 0) + 1);
        return resultOf(scenario, task, attempts.get(task) ?? 0, faults.get(node), clock.now() - startMs);
      },
      exited(_run, exitCode) {
        if (exitCode !== 0) failedAttempts++;
      },
    },
  );
  clock.advance(0);
  const hasEnded = clock.advance(DAY_MS, () => cluster.masters.size === 0);
  const isFinished = cluster.report(id).finalStatus === 'SUCCEEDED';
  const { events } = cluster.history(id);
  const healthy = (kind: string) =>
    new Set(events.filter((event) => event.kind === kind && !faults.get(event.node)).map(({ node }) => node)).size;
  return {
    ending: isFinished ? 'finished' : hasEnded ? 'lost' : 'hung',
    failedAttempts,
    wastedAttempts: isFinished ? failedAttempts : started,
    healthyListed: healthy('NODE_LISTED'),
    healthyBlamed: healthy('NODE_BLAMED'),
  };
}
