import { taskKeys } from '../../lib/config/keys/task.ts';
import type { StreamingProgram } from '../../lib/protocol/messages.ts';
import { type Blocks, countLines, LF, LineBlock } from '../lines.ts';
import { PartFile } from '../part-file.ts';
import { counted, type Program } from '../programs/program.ts';
import { compareBytes, drain, Pair, type Records, type Sink } from '../records.ts';
import { MapOutput } from '../sort/map-output.ts';
import { SortBuffer } from '../sort/sort-buffer.ts';
import type { Task } from '../task.ts';
import { aggregated } from './aggregate.ts';
import { pipeThrough } from './command.ts';

/** Hadoop Streaming: the mapper, combiner and reducer are programs that read and print lines. */
export class Streaming implements Program {
  constructor(
    private readonly task: Task,
    private readonly program: StreamingProgram,
  ) {}

  async map(input: Blocks): Promise<void> {
    const { task, program } = this;
    const { configuration } = task;
    const output = counted(task, this.mapOutput());
    const take = parser(
      configuration.get(taskKeys.mapOutputSeparator),
      configuration.get(taskKeys.mapKeyFields),
      output,
    );
    const lines = this.countedLines(input);
    if (program.mapper.length > 0) await pipeThrough(task, program, 'mapper', lines, take);
    else for await (const block of lines) await take(block);
    await output.close();
  }

  async reduce(shuffle: () => Promise<Records>): Promise<void> {
    const { task, program } = this;
    const output = counted(task, this.partFile());
    const records = await shuffle();
    if (program.aggregates) drain(aggregated(records), output);
    else if (program.reducer.length === 0) drain(records, output);
    else await this.pipeRecords('reducer', records, output);
    await output.close();
  }

  private partFile(): Sink {
    return new PartFile(this.task, 'part', this.program.isOutputLazy);
  }

  private mapOutput(): Sink {
    if (this.task.job.reduceCount === 0) return this.partFile();
    return this.program.combiner.length > 0 ? this.combiningOutput() : new MapOutput(this.task, this.task.sortBytes);
  }

  /** Each bufferful goes through the combiner. What that prints is sorted afresh, so it may come in any order. */
  private combiningOutput(): Sink {
    const { reporter, sortBytes } = this.task;
    const { counts } = reporter;
    const buffer = new SortBuffer(Math.floor((sortBytes * 2) / 3), 1);
    const output = new MapOutput(this.task, Math.floor(sortBytes / 3));
    const write = (pair: Pair) => {
      counts.combineOutputRecords++;
      output.write(pair);
    };
    const combine = async () => {
      counts.combineInputRecords += buffer.recordCount;
      for (const records of buffer.takeSorted(() => reporter.tick())) {
        await this.pipeRecords('combiner', records, { write });
      }
    };
    return {
      write: (pair) => buffer.add(pair),
      async makeRoom() {
        if (buffer.isFull) await combine();
      },
      async close() {
        if (buffer.recordCount > 0) await combine();
        output.close();
      },
    };
  }

  private pipeRecords(role: 'combiner' | 'reducer', records: Records, output: Omit<Sink, 'close'>): Promise<void> {
    const { configuration } = this.task;
    const input = linesOf(records, configuration.get(taskKeys.reduceInputSeparator));
    const separator = configuration.get(taskKeys.reduceOutputSeparator);
    const take = parser(separator, configuration.get(taskKeys.reduceKeyFields), output);
    return pipeThrough(this.task, this.program, role, input, take);
  }

  private async *countedLines(input: Blocks): AsyncGenerator<Buffer> {
    const { reporter } = this.task;
    for await (const block of input) {
      reporter.counts.mapInputRecords += countLines(block);
      yield block;
    }
  }
}

function* linesOf(records: Records, separator: string): Generator<Buffer> {
  const lines = new LineBlock(separator);
  for (let pair = records(); pair; pair = records()) {
    lines.add(pair);
    if (lines.isFull) yield lines.take();
  }
  yield lines.take();
}

/** Writes each line of a block as a record. With too few separators, the whole line is the key. */
function parser(separatorText: string, keyFields: number, output: Omit<Sink, 'close'>) {
  const separator = Buffer.from(separatorText);
  const pair = new Pair();
  return async (block: Buffer): Promise<void> => {
    pair.bytes = block;
    for (let start = 0; start < block.length; start = pair.valueEnd + 1) {
      const end = block.indexOf(LF, start);
      pair.keyStart = start;
      pair.keyEnd = keyEndOf(block, start, end, separator, keyFields);
      pair.valueStart = Math.min(pair.keyEnd + separator.length, end);
      pair.valueEnd = end;
      output.write(pair);
    }
    await output.makeRoom?.();
  };
}

function keyEndOf(line: Buffer, start: number, end: number, separator: Buffer, keyFields: number): number {
  const { length } = separator;
  const first = separator[0];
  let fields = 0;
  for (let at = start; at <= end - length; at++) {
    if (line[at] !== first || compareBytes(line, at, at + length, separator, 0, length) !== 0) continue;
    if (++fields === keyFields) return at;
    at += length - 1;
  }
  return end;
}
