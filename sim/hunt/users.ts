// The people who submit jobs, follow them, and sometimes kill them.
import type { ApplicationRecord } from '../../lib/protocol/messages.ts';
import { endFor } from '../../services/resourcemanager/core/applications/endings.ts';
import { findApplication } from '../../services/resourcemanager/core/applications/find.ts';
import { submit } from '../../services/resourcemanager/core/applications/submit.ts';
import type { State } from '../../services/resourcemanager/core/state.ts';
import type { Program, TaskRun } from '../program.ts';
import type { DrawnJob } from './job-kind.ts';
import { LABEL, QUEUES, SPARE_QUEUE, USERS } from './layout.ts';
import { mapReduceJob } from './mapreduce-kind.ts';
import { shellJob } from './shell-kind.ts';
import type { Trial } from './trial.ts';

export interface Run extends TaskRun {
  exitCode?: number;
  /** Why its task may run again, whatever became of this run. */
  excuse?: string;
}

export interface Job extends DrawnJob {
  name: string;
  /** The record in the answer to its submission. */
  accepted?: Pick<ApplicationRecord, 'id' | 'user' | 'queue'>;
  /** The first that a client was told. */
  outcome?: string | undefined;
  mayBeKilled: boolean;
  /** Every process that was started for its tasks, as the machines saw it. */
  runs: Run[];
}

const PATIENT = {
  'mapreduce.map.maxattempts': '1000',
  'heddle.blacklist.policy': 'adaptive',
  'heddle.blacklist.expiry-ms': '2000',
  'heddle.blacklist.steering-wait-ms': '5000',
};

/** `started` hears of each run before it is added to the job's. */
export function submitJob(trial: Trial, name: string, started: (job: Job, run: Run) => void): Job {
  const { random, cluster } = trial;
  const [user, queue] = [random.pick(USERS), random.pick(QUEUES)];
  const label = queue === SPARE_QUEUE ? '' : random.pick(['', '', LABEL]);
  const place = { 'mapreduce.job.queuename': queue, 'mapreduce.job.node-label-expression': label };
  const drawn = random.pick([shellJob, mapReduceJob])(trial, { ...PATIENT, ...place }, name);
  const submission = { ...drawn.submission, name, user, requestId: name };
  const job: Job = { ...drawn, submission, name, mayBeKilled: random.chance(0.1), runs: [] };
  const program = programOf(trial, job, started);
  trial.note(`${user} submits ${name} to ${queue}, with the label "${label}"`);
  trial.call(
    (state) => {
      const { record } = submit(state, { user, groups: [], role: 'user' }, submission);
      cluster.install(record.id, program);
      return { ...record };
    },
    (record) => {
      trial.note(`${name} is accepted as ${record.id}`);
      job.accepted = record;
      if (job.mayBeKilled) cluster.clock.after(random.integer(0, 4000), () => kill(trial, job, record.id));
    },
  );
  return job;
}

function programOf(trial: Trial, job: Job, started: (job: Job, run: Run) => void): Program {
  return {
    task(run) {
      trial.note(`  ${job.name} task ${run.task} starts on ${run.node} in ${run.containerId}`);
      started(job, run);
      job.runs.push(run);
      return job.task(run);
    },
    exited(run, exitCode) {
      trial.note(`  ${job.name} task ${run.task} exits with ${exitCode} on ${run.node}`);
      Object.assign(run, { exitCode });
    },
    log: ({ text }) => trial.note(`  ${job.name} master: ${text}`),
  };
}

function kill(trial: Trial, job: Job, id: string): void {
  trial.note(`${job.name} is to be killed`);
  const cause = { code: 'KILLED_BY_USER', user: job.submission.user, diagnostics: '' } as const;
  const end = (state: State) => {
    const application = findApplication(state, id);
    endFor(state, application, 'KILLED', cause);
    return application.record.outcome?.status;
  };
  trial.call(end, (status) => {
    job.outcome ??= status;
  });
}
