// One attempt of a map or a reduce. It exits with 0 if it succeeded; otherwise the end of its stderr says why not.
import { existsSync, readFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { PLAN_FILE } from '../lib/mapreduce/layout.ts';
import { MapReducePlan } from '../lib/protocol/messages.ts';
import { HeddleError } from '../lib/reasons/reasons.ts';
import { runAttempt } from './attempt.ts';
import { fetchSegments } from './shuffle/fetch-segments.ts';
import { lacks, log, Task } from './task.ts';

async function main(): Promise<void> {
  const plan = existsSync(PLAN_FILE) ? MapReducePlan.decode(readFileSync(PLAN_FILE)) : lacks(PLAN_FILE);
  await runAttempt(new Task(plan, process.env as Record<string, string>, process.cwd()), fetchSegments);
}

// Stands if the event loop runs dry before the attempt has ended.
process.exitCode = 1;
main().then(
  () => process.exit(0),
  (error) => {
    log(`${error instanceof HeddleError ? `Error: ${error.message}` : inspect(error)}\n`);
    process.exit(1);
  },
);
