import { hasCode } from '../lib/reasons/reasons.ts';
import { removeIfPossible } from './local-disks.ts';
import type { Program } from './programs/program.ts';
import { sleep } from './programs/sleep.ts';
import { wordCount } from './programs/word-count.ts';
import { HeldKey, type Records } from './records.ts';
import type { Segment } from './shuffle/segment-file.ts';
import { mergeDown, mergedPartitions } from './sort/merge.ts';
import { readSplit } from './split-reader.ts';
import { Streaming } from './streaming/streaming.ts';
import { lacks, type Task } from './task.ts';

type Fetch = (task: Task) => Promise<Segment[]>;

/** Runs a map or a reduce to its end, and leaves only what the job needs. */
export async function runAttempt(task: Task, fetch: Fetch): Promise<void> {
  const { reporter, disks, job } = task;
  try {
    await (task.id.type === 'm' ? runMap(task) : runReduce(task, fetch));
    disks.removeScratch();
    disks.guard(reporter.path, () => reporter.finish());
  } catch (error) {
    // The node excuses an attempt only if it then finds the disk full. It removes these files once it has looked.
    if (!hasCode(error, 'SPILL_FAILED')) disks.removeScratch();
    disks.removeMapOutput();
    if (job.outputDirectory) removeIfPossible(task.outputDirectory);
    reporter.tryToWrite();
    throw error;
  }
}

function programOf(task: Task): Program {
  const { program = lacks('a program in its plan') } = task.plan;
  switch (program.$case) {
    case 'wordCount':
      return wordCount(task);
    case 'sleep':
      return sleep(task, program.value);
    case 'streaming':
      return new Streaming(task, program.value);
  }
}

function runMap(task: Task): Promise<void> {
  const { plan, job, id, reporter } = task;
  const split = plan.splits[id.task];
  reporter.beginPhase(job.reduceCount > 0 ? 2 / 3 : 1);
  return programOf(task).map(split ? readSplit(task, plan.inputFiles[split.file] ?? '', split) : []);
}

/** As in Hadoop, fetching, merging and reducing are a third of the progress each. */
function runReduce(task: Task, fetch: Fetch): Promise<void> {
  const { reporter } = task;
  reporter.isShuffling = true;
  reporter.beginPhase(1 / 3);
  return programOf(task).reduce(async () => {
    const segments = await fetch(task);
    reporter.isShuffling = false;
    reporter.counts.mergedMapOutputs = reporter.counts.shuffledMaps;
    reporter.beginPhase(2 / 3);
    const fetched = segments.map(({ path, bytes }) => ({ path, bytes, partitions: [{ offset: 0, bytes }] }));
    const runs = mergeDown(task, fetched);
    reporter.beginPhase(1);
    const [records = () => undefined] = mergedPartitions(task, runs, (fraction) => reporter.advance(fraction));
    return countedInput(task, records);
  });
}

function countedInput({ reporter: { counts } }: Task, records: Records): Records {
  const key = new HeldKey();
  return () => {
    const pair = records();
    if (!pair) return undefined;
    counts.reduceInputRecords++;
    if (!key.isKeyOf(pair)) {
      counts.reduceInputGroups++;
      key.hold(pair);
    }
    return pair;
  };
}
