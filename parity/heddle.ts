// Puts a scenario to Heddle's real ResourceManager, in the simulator.
import { Configuration } from '../lib/config/configuration.ts';
import { isError } from '../lib/config/problems.ts';
import { type Policy, policyOf } from '../lib/policy.ts';
import { Ask, Submission } from '../lib/protocol/messages.ts';
import { readSchedulerConfig } from '../lib/queues/scheduler-config.ts';
import { HeddleError } from '../lib/reasons/reasons.ts';
import { NOTHING, resource } from '../lib/resources.ts';
import { findApplication } from '../services/resourcemanager/core/applications/find.ts';
import { addLabels } from '../services/resourcemanager/core/nodes/labels.ts';
import { queueReports } from '../services/resourcemanager/core/reports/queues.ts';
import { SimulatedCluster } from '../sim/cluster.ts';
import { ScriptedMaster } from '../sim/scripted-master.ts';
import type { Answer, PlannedApplication, PlannedAsk, Scenario, Standing } from './scenario.ts';

/** Enough for every message to arrive and every container to start. */
const SETTLING_MS = 100;

export function askHeddle(scenario: Scenario, mode: Policy['name'] = 'hadoop'): Answer {
  const configuration = Configuration.of({ ...scenario.settings, 'heddle.compat': mode });
  const fault = readSchedulerConfig(configuration, policyOf(configuration)).problems.find(isError);
  if (fault) return { refusal: fault.message, shares: {}, outcomes: [] };
  const run = new Run(scenario, configuration);
  const shares = run.shares();
  for (const wave of scenario.waves) run.play(wave);
  return { shares, outcomes: [run.outcome()] };
}

interface Application {
  plan: PlannedApplication;
  /** Undefined if it was refused. */
  id: string | undefined;
  master: ScriptedMaster;
  hasAsked: boolean;
  refusedAsks: number[];
}

const askOf = ({ memoryMb, vcores, count, label }: PlannedAsk, id: number) =>
  Ask.create({ id, priority: id, count, resource: resource(memoryMb, vcores), labelExpression: label });

class Run {
  private readonly cluster: SimulatedCluster;
  private readonly partitions: string[];
  private readonly applications: Application[] = [];

  constructor({ labels, nodes }: Scenario, configuration: Configuration) {
    this.cluster = new SimulatedCluster(configuration, { audits: false });
    this.partitions = ['', ...labels.map(({ name }) => name)];
    this.cluster.call((state) => addLabels(state, labels));
    for (const [place, { label, memoryMb, vcores }] of nodes.entries())
      this.cluster.addNode({ name: `n${place}`, label, resource: resource(memoryMb, vcores) });
    this.cluster.clock.advance(SETTLING_MS);
  }

  play(wave: readonly PlannedApplication[]): void {
    this.together(() => {
      for (const plan of wave) this.submit(plan);
    });
    const isReady = ({ master, hasAsked }: Application) => master.client && !hasAsked;
    while (this.applications.some(isReady)) {
      this.together(() => {
        for (const application of this.applications.filter(isReady)) this.ask(application);
      });
    }
  }

  /** Nothing is placed until all of `inputs` have arrived, as in Hadoop between two heartbeats. */
  private together(inputs: () => void): void {
    const { cluster } = this;
    const allowSteps = (stepsPerSlice: number) =>
      Object.assign(cluster.resourceManager?.runtime ?? {}, { stepsPerSlice });
    allowSteps(0);
    inputs();
    allowSteps(Number.POSITIVE_INFINITY);
    cluster.call(() => {});
    cluster.clock.advance(SETTLING_MS);
  }

  private submit(plan: PlannedApplication): void {
    const { user, queue, priority, label } = plan;
    const masterAsk = askOf({ ...plan.master, count: 1 }, 0);
    const submission = {
      user,
      queue,
      priority,
      labelExpression: label,
      masterAsk,
      masterSpec: { command: 'scripted' },
    };
    const master = new ScriptedMaster();
    const application: Application = { plan, id: undefined, master, hasAsked: false, refusedAsks: [] };
    this.applications.push(application);
    try {
      application.id = this.cluster.submit(Submission.create(submission), { master });
    } catch (error) {
      if (!(error instanceof HeddleError)) throw error;
    }
    this.cluster.clock.advance(SETTLING_MS);
  }

  private ask(application: Application): void {
    const { plan, master, refusedAsks } = application;
    application.hasAsked = true;
    for (const [place, ask] of plan.asks.entries()) {
      master.ask(askOf(ask, place + 1));
      this.cluster.clock.advance(SETTLING_MS);
      if (master.refusals.splice(0).length > 0) refusedAsks.push(place);
    }
  }

  shares(): Answer['shares'] {
    const countsCores = this.cluster.call(({ scheduler }) => scheduler.rules.config.calculator === 'dominant');
    const entries = this.cluster
      .call(queueReports)
      .queues.flatMap(({ path, accessibleLabels, shares }) =>
        shares
          .filter(
            ({ partition }) =>
              path !== 'root' && ['', ...accessibleLabels].some((label) => [partition, '*'].includes(label)),
          )
          .map(({ partition, guarantee = NOTHING, ceiling = NOTHING }) => [
            `${path}@${partition}`,
            [guarantee.memoryMb, ceiling.memoryMb, ...(countsCores ? [guarantee.vcores, ceiling.vcores] : [])],
          ]),
      );
    return Object.fromEntries(entries);
  }

  outcome(): Standing[] {
    return this.applications.map(({ id, refusedAsks }) => {
      const tenant = id === undefined ? undefined : this.cluster.call((state) => findApplication(state, id).tenant);
      const labels = [...(tenant?.allocations ?? [])].map(({ node }) => node.partition.label);
      return {
        state: tenant ? (tenant.state === 'active' ? 'active' : 'waiting') : 'refused',
        refusedAsks,
        containers: this.partitions.map((partition) => labels.filter((label) => label === partition).length),
      };
    });
  }
}
