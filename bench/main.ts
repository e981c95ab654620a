// Usage: npm run bench [NAME...]
import { readdirSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { basename } from 'node:path';
import { type Column, print, say, table } from '../cli/output.ts';
import { type Benchmark, median, millisecondsOf } from './measure.ts';
import { node } from './programs.ts';

const ROUNDS = 9;
const FOLDER = new URL('benchmarks/', import.meta.url);

interface Result extends Benchmark {
  name: string;
  timesMs: number[];
  baselinesMs: number[];
}

const ratioOf = (result: Result) => median(result.timesMs) / median(result.baselinesMs);
const whole = (value: number) => Math.round(value).toString();

const COLUMNS: Column<Result>[] = [
  { title: 'Name', cell: ({ name }) => name },
  { title: 'Median', cell: ({ timesMs }) => `${whole(median(timesMs))} ms` },
  { title: 'Range', cell: ({ timesMs }) => `${whole(Math.min(...timesMs))}-${whole(Math.max(...timesMs))} ms` },
  { title: 'node -e 0', cell: ({ baselinesMs }) => `${whole(median(baselinesMs))} ms` },
  { title: 'Ratio', cell: (result) => `${ratioOf(result).toFixed(1)}×` },
  { title: 'Aim', cell: (result) => `under ${result.aim}×, ${ratioOf(result) < result.aim ? 'met' : 'MISSED'}` },
  { title: 'What is timed', cell: ({ about }) => about },
];

async function measure(name: string): Promise<Result> {
  say(`Running ${name}`);
  const { benchmark }: { benchmark: Benchmark } = await import(new URL(`${name}.ts`, FOLDER).href);
  const result: Result = { ...benchmark, name, timesMs: [], baselinesMs: [] };
  await benchmark.run(async (round) => {
    // The first round fills the file cache and is not counted.
    await round();
    // Taking turns gives both the same load from the rest of the machine.
    while (result.timesMs.length < ROUNDS) {
      result.baselinesMs.push(await millisecondsOf(() => node(['-e', '0'])));
      result.timesMs.push(await round());
    }
  });
  return result;
}

// Extra certificates can triple the time that Node takes to start, which would flatter every ratio.
delete process.env.NODE_EXTRA_CA_CERTS;
delete process.env.NODE_OPTIONS;

const known = readdirSync(FOLDER).map((file) => basename(file, '.ts'));
const asked = process.argv.slice(2);
const unknown = asked.find((name) => !known.includes(name));
if (unknown !== undefined) {
  say(`There is no benchmark ${unknown}. Choose from: ${known.join(', ')}.`);
  process.exit(2);
}
const results: Result[] = [];
for (const name of asked.length > 0 ? asked : known) results.push(await measure(name));
print(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}, ${ROUNDS} rounds`);
print('', ...table(COLUMNS, results));
