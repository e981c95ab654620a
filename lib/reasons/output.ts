// A MapReduce job's output folder, and why its AppMaster runs a task again.
import { type Catalog, printable } from './wording.ts';

export const outputReasons = {
  OUTPUT_UNSEEN: (f: { path: string; parent: string; node: string }) => ({
    message:
      `The AppMaster cannot make the output directory ${printable(f.path)}, since its node ${f.node} cannot see ` +
      `${printable(f.parent)}. Output must be on a file system that every node mounts at the same path.`,
  }),
  OUTPUT_FOLDER_UNWRITABLE: (f: { path: string; node: string; detail: string }) => ({
    message:
      `The AppMaster on ${f.node} cannot write the output directory ${printable(f.path)}: ${printable(f.detail)}. ` +
      'The user who runs the NodeManagers must be able to write there.',
  }),
  OUTPUT_LOST: (f: { path: string; missing: string; node: string }) => ({
    message:
      `The output in ${printable(f.path)} cannot be completed: the AppMaster on ${f.node} cannot see ` +
      `${printable(f.missing)}. It was removed while the job ran, or the nodes do not share that file system.`,
  }),
  MAP_NODE_UNUSABLE: (f: { node: string; state: string }) => ({
    message: `TaskAttempt killed because it ran on unusable node ${f.node}, which is ${f.state}. Reducers still need its output.`,
  }),
  TOO_MANY_FETCH_FAILURES: (f: { reducer: string; node: string }) => ({
    message: `Too many fetch failures. Failing the attempt. Last failure reported by ${f.reducer} from host ${f.node}`,
  }),
  REDUCER_CANNOT_FETCH: (f: { map: number; node: string; sources: string[] }) => ({
    message:
      `Map ${f.map} ran again, and the reducer still could not fetch its output from ${f.sources.join(' or ')}. ` +
      `Its log says why. Check that ${f.node} can reach the other NodeManagers' ports.`,
  }),
  REDUCER_PREEMPTED: () => ({ message: 'Reducer preempted to make room for pending map attempts' }),
  REDUCER_RESTARTED: () => ({
    message: 'Reducer restarted to go on without a map that has failed for good',
    key: 'mapreduce.map.failures.maxpercent',
  }),
  TOO_MANY_JOB_COUNTERS: (f: { count: number; most: number }) => ({
    message:
      f.count > f.most
        ? `Too many counters: ${f.count} max=${f.most}. Use fewer, or raise mapreduce.job.counters.max.`
        : `Too many counters: the names of these ${f.count} are too long to store. Use fewer, or shorter ones.`,
    key: 'mapreduce.job.counters.max',
  }),
} satisfies Catalog;
