import type { Blocks } from '../lines.ts';
import type { Pair, Records, Sink } from '../records.ts';
import type { Task } from '../task.ts';

/** What sets one kind of job apart. Each method opens and closes the task's output. */
export interface Program {
  /** `input` is blocks of whole lines, each line ended by LF. */
  map(input: Blocks): Promise<void>;
  /** `shuffle` gives the partition's records in order. Open the output first, so that a bad path fails at once. */
  reduce(shuffle: () => Promise<Records>): Promise<void>;
}

/** `sink`, counting what it is given as the task's output. */
export function counted({ reporter: { counts }, id }: Task, sink: Sink): Sink {
  const writeMapped = (pair: Pair) => {
    counts.mapOutputRecords++;
    counts.mapOutputBytes += pair.keyEnd - pair.keyStart + pair.valueEnd - pair.valueStart;
    sink.write(pair);
  };
  const writeReduced = (pair: Pair) => {
    counts.reduceOutputRecords++;
    sink.write(pair);
  };
  return {
    write: id.type === 'm' ? writeMapped : writeReduced,
    makeRoom: async () => sink.makeRoom?.(),
    close: () => sink.close(),
  };
}
