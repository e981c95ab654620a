import { formatIndexRanges, indexRanges } from '../../../lib/job/index-ranges.ts';
import { MOST_TASKS } from '../../../lib/protocol/limits.ts';
import { Ask, type Reason, type ShellJob as Shape } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { jobStorage } from '../../../lib/storage/job-storage.ts';
import { storageEnvironment } from '../../../lib/storage/storage.ts';
import { chooseBlacklist } from './blacklist/choose.ts';
import { type Briefing, Job, keptOf, retryRulesOf } from './job.ts';
import { Stage, type StageWork } from './stage.ts';

// On the command's own line, so that the line numbers in bash's errors stay right.
const ENTER_DIRECTORY = 'cd -- "$HEDDLE_CWD" || exit; ';

/** One stage of tasks that run the same command. */
export class ShellJob extends Job {
  protected readonly stages: readonly [Stage];

  constructor(
    private readonly shape: Shape,
    briefing: Briefing,
  ) {
    super(briefing.outbox);
    const { id, configuration, outbox } = briefing;
    const blacklistFor = chooseBlacklist(id.applicationId, configuration, outbox);
    const work = shellWork(shape, briefing);
    const stage = new Stage(id, work, blacklistFor(work.type, work.attempts), outbox);
    this.stages = [stage];
    const { containers } = keptOf(briefing);
    stage.begin(containers);
    this.announce(id.attempt, containers);
  }

  protected decide(): void {
    const [stage] = this.stages;
    if (stage.isDone || (stage.failed > 0 && !this.shape.keepGoing)) {
      this.conclude(this.failureOf(stage));
      return;
    }
    stage.ask();
    this.reportProgress();
  }

  protected conclude(failure: Reason | undefined): void {
    const unfinished = this.stages[0].tasks.filter(({ state }) => state !== 'succeeded');
    this.finish(failure, { unfinishedIndices: formatIndexRanges(unfinished.map(({ index }) => index)) });
  }
}

function shellWork(job: Shape, { files, configuration }: Briefing): StageWork {
  const { taskCount, workingDirectory } = job;
  if (taskCount < 1 || taskCount > MOST_TASKS) {
    throw new HeddleError({
      code: 'BAD_JOB',
      detail: `it has ${taskCount} tasks, and may have from 1 to ${MOST_TASKS}`,
    });
  }
  const indices =
    job.indices === '' ? Array.from({ length: taskCount }, (_, index) => index) : indexRanges.parse(job.indices);
  if (!indices || (indices.at(-1) ?? 0) >= taskCount) {
    throw new HeddleError({ code: 'BAD_JOB', detail: `its indices must be ranges below ${taskCount}` });
  }
  const storage = jobStorage(configuration, job.resource, job.environment);
  const environment = { ...job.environment, ...storageEnvironment(storage) };
  return {
    type: 'm',
    indices,
    ask: Ask.create({ resource: job.resource, priority: job.priority, ...storage }),
    retryPriority: job.priority - 1,
    askIds: { first: 0, step: 1 },
    listsNodes: false,
    ...retryRulesOf(configuration),
    launchSpec: (index, attempt) => ({
      command: workingDirectory ? ENTER_DIRECTORY + job.command : job.command,
      environment: {},
      literalEnvironment: {
        ...environment,
        ...(workingDirectory && { HEDDLE_CWD: workingDirectory }),
        HEDDLE_TASK_INDEX: String(index),
        HEDDLE_TASK_COUNT: String(taskCount),
        HEDDLE_TASK_ATTEMPT: String(attempt),
        YARN_SHELL_ID: String(index + 1),
      },
      tag: '',
      files,
      takesNotes: false,
      silenceLimitMs: 0,
    }),
  };
}
