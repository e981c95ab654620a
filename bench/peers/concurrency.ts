// Checks that a contender runs every task, and as many at a time as it should.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** `marks` has a + for each start and a - for each end, in order. */
export function countTasks(marks: string): { ended: number; mostAtOnce: number } {
  let [running, ended, mostAtOnce] = [0, 0, 0];
  for (const mark of marks) {
    if (mark === '+') mostAtOnce = Math.max(mostAtOnce, ++running);
    if (mark === '-') [running, ended] = [running - 1, ended + 1];
  }
  return { ended, mostAtOnce };
}

/** `run` gets a count of tasks and their command. Each waits for `atOnce` to start, then leaves time for one too many. */
export async function checkConcurrency(
  { name, atOnce, folder }: { name: string; atOnce: number; folder: string },
  run: (tasks: number, command: string) => Promise<unknown>,
): Promise<void> {
  const [script, marks] = [join(folder, 'task'), join(folder, 'marks')];
  const lines = [
    '#!/bin/sh',
    'cd "$(dirname "$0")"',
    'echo + >> marks',
    `for try in $(seq 150); do [ "$(grep -c + marks)" -ge ${atOnce} ] && break; sleep 0.2; done`,
    'sleep 1',
    'echo - >> marks',
  ];
  writeFileSync(script, `${lines.join('\n')}\n`, { mode: 0o755 });
  const tasks = atOnce + 2;
  await run(tasks, script);
  const { ended, mostAtOnce } = countTasks(readFileSync(marks, 'utf8'));
  if (ended !== tasks || mostAtOnce !== atOnce) {
    throw new Error(
      `${name} ran ${ended} of ${tasks} tasks, and ${mostAtOnce} at a time where it should run ${atOnce}.`,
    );
  }
}
