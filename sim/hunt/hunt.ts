import { AcceptedJobs } from './checks/accepted-jobs.ts';
import { Books } from './checks/books.ts';
import { broken, type Check } from './checks/check.ts';
import { checkOutcome, unfinishedBusiness } from './checks/ending.ts';
import { Reruns } from './checks/reruns.ts';
import { Strays } from './checks/strays.ts';
import { Faults } from './faults.ts';
import { type Trace, Trial } from './trial.ts';
import { type Job, submitJob } from './users.ts';

// Far longer than the slowest job needs, and shorter than the 10 minutes after which a lost grant would expire unseen.
const CALM_MS = 300_000;
const LOOK_MS = 1000;

/** Plays one seed. Returns what went wrong, if anything did, with the command that replays it. */
export function hunt(seed: number, trace?: Trace): string | undefined {
  try {
    play(new Trial(seed, trace));
    return undefined;
  } catch (error) {
    const what = error instanceof Error ? (trace ? error.stack : error.message) : String(error);
    return `Seed ${seed} failed: ${what}\nReplay it with: npm run sim -- --seed ${seed}`;
  }
}

function play(trial: Trial): void {
  const { random, cluster } = trial;
  const { clock } = cluster;
  const jobs: Job[] = [];
  const reruns = new Reruns(trial, jobs);
  const faults = new Faults(trial, (containerIds) => reruns.poweredOff(containerIds));
  watch(trial, [new Books(trial), new AcceptedJobs(jobs), reruns, new Strays(trial, faults)]);

  const stormMs = random.pick([1500, 6000, 12_000]);
  const sometime = (count: number, action: () => void) => {
    for (let made = 0; made < count; made++) clock.after(random.integer(0, stormMs), action);
  };
  const submit = () => jobs.push(submitJob(trial, `job${jobs.length + 1}`, (job, run) => reruns.started(job, run)));
  submit();
  sometime(random.integer(0, 3), submit);
  sometime(random.integer(3, 20), () => faults.strike());
  clock.advance(stormMs);
  faults.stop();

  for (let calmMs = 0; faults.areUnderWay || unfinishedBusiness(trial); calmMs += LOOK_MS) {
    if (calmMs > CALM_MS) broken(`long after the faults stopped, ${unfinishedBusiness(trial)}`);
    clock.advance(LOOK_MS);
  }
  for (const job of jobs) checkOutcome(trial, job);
}

/** No other process's step can change what the checks read. */
function watch({ cluster }: Trial, checks: readonly Check[]): void {
  let last = { manager: cluster.resourceManager, steps: 0 };
  cluster.clock.afterStep = () => {
    const manager = cluster.resourceManager;
    if (!manager || (manager === last.manager && manager.process.steps === last.steps)) return;
    last = { manager, steps: manager.process.steps };
    for (const check of checks) check.afterStep(manager);
  };
}
