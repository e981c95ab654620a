// Usage: npm run bench [NAME...]
import { readdirSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { basename } from 'node:path';
import { print, say } from '../cli/output.ts';
import type { Benchmark } from './measure.ts';

const FOLDER = new URL('benchmarks/', import.meta.url);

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
print(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}`);
for (const name of asked.length > 0 ? asked : known) {
  const { benchmark }: { benchmark: Benchmark } = await import(new URL(`${name}.ts`, FOLDER).href);
  print('', `${name}: ${benchmark.about}`);
  print(...(await benchmark.run()).map((line) => `  ${line}`));
}
