// MapReduce jobs that count words, by the built-in program or by scripts that take their time.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { jobKeys } from '../lib/config/keys/job.ts';
import { jobClientKeys } from '../lib/config/keys/job-client.ts';
import { reduceKeys } from '../lib/config/keys/stages.ts';
import type { Evidence, JobKind, Verdict } from './job.ts';
import { expectedOutput, readOutput, writeRandomInput } from './word-count.ts';

const SCRIPT = `#!/usr/bin/env bash
export LC_ALL=C
sleep 0.$((mapreduce_task_partition % 3 * 3 + 2))
if [ "$1" = map ]; then
  tr -s ' \\t\\f' '\\n' | sed '/^$/d'
else
  cut -f1 | uniq -c | awk '{ print $2 "\\t" $1 }'
fi
`;

export const mapReduceJob: JobKind = (folder, random) => {
  const [input, output, script] = [join(folder, 'input'), join(folder, 'output'), join(folder, 'count.sh')];
  const texts = writeRandomInput(input, random, 2000);
  const reduces = random.integer(1, 3);
  const isStreaming = random.chance(0.6);
  writeFileSync(script, SCRIPT);
  const program = isStreaming
    ? [
        'streaming',
        '-files',
        script,
        '-mapper',
        'count.sh map',
        '-reducer',
        'count.sh reduce',
        '-input',
        input,
        '-output',
      ]
    : ['jar', 'examples.jar', 'wordcount', input];
  const settings = {
    [jobClientKeys.reduces.name]: reduces,
    [jobClientKeys.blockBytes.name]: random.integer(6000, 20_000),
    // With one attempt, a fault that is charged to a task fails its job.
    [jobKeys.taskAttempts.name]: 1,
    [reduceKeys.attempts.name]: 1,
  };
  const expected = expectedOutput(texts, reduces, isStreaming ? 'part-' : 'part-r-');
  return {
    args: [...program, output, ...Object.entries(settings).flatMap(([name, value]) => ['-D', `${name}=${value}`])],
    shouldSucceed: true,
    hasStarted: () => existsSync(output),
    judge: (evidence) => judgeMapReduceJob(output, expected, evidence),
  };
};

export function judgeMapReduceJob(output: string, expected: Record<string, string>, { follower }: Evidence): Verdict {
  const found = readOutput(output);
  const violations = Object.keys({ ...expected, ...found }).flatMap((name) => {
    if (found[name] === expected[name]) return [];
    if (!(name in expected)) return `its output has a stray ${name}`;
    return name in found ? `its ${name} is wrong` : `its output lacks ${name}`;
  });
  // Counters must take in each task once, however often it ran and however many AppMasters there were.
  const records = Object.values(expected).join('').split('\n').length - 1;
  const [, counted] = /Reduce output records=(\d+)/.exec(follower?.stderr ?? '') ?? [];
  if (follower && counted !== `${records}`) violations.push(`it counted ${counted} output records, of ${records}`);
  // Its tasks leave no traces of their own.
  return { tasks: 0, reruns: 0, violations };
}
