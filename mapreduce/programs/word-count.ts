import { type Blocks, LF } from '../lines.ts';
import { PartFile } from '../part-file.ts';
import { copyBytes, drain, HeldKey, Pair, type Records, withRoom } from '../records.ts';
import { MapOutput } from '../sort/map-output.ts';
import type { Task } from '../task.ts';
import { counted, type Program } from './program.ts';
import { isWhiteSpace, WordTable } from './word-table.ts';

const ZERO = 0x30;
const MOST_DIGITS = 16;

/** Hadoop's example. A count is decimal text throughout, so the reducer is also the combiner. */
export function wordCount(task: Task): Program {
  return {
    map: (input) => (task.job.reduceCount > 0 ? countWords(task, input) : listWords(task, input)),
    async reduce(shuffle) {
      const output = counted(task, new PartFile(task, 'part-r', false));
      drain(summed(await shuffle()), output);
      await output.close();
    },
  };
}

async function countWords(task: Task, input: Blocks): Promise<void> {
  const { counts } = task.reporter;
  const halfBytes = Math.floor(task.sortBytes / 2);
  const output = new MapOutput(task, halfBytes, (records) =>
    summed(records, (taken) => {
      counts.combineInputRecords += taken;
      counts.combineOutputRecords++;
    }),
  );
  const record = new CountRecord();
  const table = new WordTable(halfBytes, (bytes, start, end, count) => {
    counts.combineInputRecords += count;
    counts.combineOutputRecords++;
    output.write(record.of(bytes, start, end, count));
  });
  for await (const block of input) {
    table.count(block);
    counts.mapInputRecords = table.lines;
    counts.mapOutputRecords = table.words;
    counts.mapOutputBytes = table.wordBytes + table.words;
  }
  table.empty();
  output.close();
}

/** With no reducers Hadoop combines nothing, and writes each word with a 1. */
async function listWords(task: Task, input: Blocks): Promise<void> {
  const output = counted(task, new PartFile(task, 'part-m', false));
  const record = new CountRecord();
  for await (const block of input) {
    for (let start = 0, at = 0; at < block.length; at++) {
      if (!isWhiteSpace(block[at] as number)) continue;
      if (at > start) output.write(record.of(block, start, at, 1));
      if (block[at] === LF) task.reporter.counts.mapInputRecords++;
      start = at + 1;
    }
  }
  await output.close();
}

/** One record for each key. `onSum` is told how many went into it. */
function summed(records: Records, onSum?: (taken: number) => void): Records {
  const key = new HeldKey();
  const record = new CountRecord();
  let next = records();
  return () => {
    if (!next) return undefined;
    key.hold(next);
    let sum = 0;
    let taken = 0;
    for (; next && key.isKeyOf(next); next = records(), taken++) sum += countOf(next);
    onSum?.(taken);
    return record.of(key.bytes, 0, key.length, sum);
  };
}

function countOf({ bytes, valueStart, valueEnd }: Pair): number {
  let count = 0;
  for (let at = valueStart; at < valueEnd; at++) count = 10 * count + (bytes[at] as number) - ZERO;
  return count;
}

class CountRecord {
  private readonly pair = new Pair();

  of(word: Buffer, start: number, end: number, count: number): Pair {
    const bytes = withRoom(this.pair.bytes, end - start + MOST_DIGITS, 0);
    const wordBytes = copyBytes(word, start, end, bytes, 0);
    const digits = String(count);
    for (let at = 0; at < digits.length; at++) bytes[wordBytes + at] = digits.charCodeAt(at);
    return this.pair.set(bytes, 0, wordBytes, digits.length);
  }
}
