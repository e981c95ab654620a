// Usage: npm run bench -- [NAME...] [--scale 0.05] [--no-peers]
import { readdirSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { basename } from 'node:path';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { print } from '../cli/output.ts';
import { messageOf } from '../lib/reasons/reasons.ts';
import type { Benchmark, Options } from './measure.ts';
import { exitOnSignals } from './scratch.ts';

const FOLDER = new URL('benchmarks/', import.meta.url);
/** What runs when no name is given. */
const SUITE = ['scheduler', 'resourcemanager', 'job', 'containers', 'wordcount', 'start', 'idle', 'big-job'];

// Extra certificates can triple the time that Node takes to start, which would flatter every ratio.
delete process.env.NODE_EXTRA_CA_CERTS;
delete process.env.NODE_OPTIONS;

exitOnSignals();

function parseScale(text: string): number {
  const scale = Number(text);
  if (!(scale > 0 && scale <= 1)) throw new InvalidArgumentError('Give a number above 0 and at most 1, such as 0.05.');
  return scale;
}

const known = readdirSync(FOLDER).map((file) => basename(file, '.ts'));
const command = new Command('npm run bench --')
  .addArgument(new Argument('[names...]', `without any: ${SUITE.join(', ')}`).choices(known))
  .option('--scale <fraction>', 'shrink the work, for a trial run', parseScale, 1)
  .option('--no-peers', 'leave out Hadoop and HyperQueue')
  .parse();
const options = command.opts<Options>();

print(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}`);
if (options.scale < 1) print(`A trial run at ${options.scale} of the size. The targets are for the full size.`);
for (const name of command.args.length > 0 ? command.args : SUITE) {
  try {
    const { benchmark }: { benchmark: Benchmark } = await import(new URL(`${name}.ts`, FOLDER).href);
    print('', `${name}: ${benchmark.about}`);
    print(...(await benchmark.run(options)).map((line) => `  ${line}`));
  } catch (error) {
    // The rest of a long run is still worth having.
    print(`  ${name} FAILED: ${messageOf(error)}`);
    process.exitCode = 1;
  }
}
