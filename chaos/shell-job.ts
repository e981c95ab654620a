// Shell jobs whose tasks create a file as they start and as they end, and print numbered lines in between.
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Evidence, JobKind, Verdict } from './job.ts';

const STREAMS = ['stdout', 'stderr'] as const;

// All that matters is in the files' names and times, which no kill can leave half written.
const TASK = `
run="$HEDDLE_TASK_INDEX $HEDDLE_TASK_ATTEMPT $NM_HOST $$"
: > "$TRACES/started $run"
for ((line = 0; line < LINE_COUNT; line++)); do
  echo "run $run line $line"
  echo "run $run line $line" >&2
  sleep 0.$((HEDDLE_TASK_INDEX % 3 + 1))
done
: > "$TRACES/ended $run"
[ "$HEDDLE_TASK_INDEX" != "$FAILING_TASK" ]
`;

interface Shape {
  tasks: number;
  lines: number;
}

/** One execution of a task. */
interface Run {
  name: string;
  task: number;
  attempt: number;
  node: string;
  startedMs: number;
  endedMs: number | undefined;
}

export const shellJob: JobKind = (folder, random) => {
  const shape = { tasks: random.integer(1, 12), lines: random.integer(1, 14) };
  const failingTask = random.chance(0.15) ? random.integer(0, shape.tasks - 1) : -1;
  const variables = { TRACES: folder, LINE_COUNT: shape.lines, FAILING_TASK: failingTask };
  const script = join(folder, 'task.sh');
  // The comment makes it a new file to every node's cache.
  writeFileSync(script, `#!/usr/bin/env bash\n# ${random.fraction()}${TASK}`);
  return {
    args: [
      ...['shell', '-num_containers', `${shape.tasks}`],
      // With one attempt, a fault that is charged to a task fails its job.
      ...['--attempts', '1', '--keep-going'],
      ...(random.chance(0.3) ? ['-shell_script', script] : ['-shell_command', TASK]),
      ...Object.entries(variables).flatMap(([name, value]) => ['-shell_env', `${name}=${value}`]),
    ],
    shouldSucceed: failingTask < 0,
    hasStarted: () => runsIn(folder).length > 0,
    judge: (evidence) => judgeShellJob(folder, shape, evidence),
  };
};

export function judgeShellJob(folder: string, { tasks, lines }: Shape, evidence: Evidence): Verdict {
  const runs = runsIn(folder);
  const violations: string[] = [];
  for (let task = 0; task < tasks; task++) {
    const own = runs.filter((run) => run.task === task);
    if (own.at(-1)?.endedMs === undefined) violations.push(`task ${task} did not run to its end`);
    for (const [index, run] of own.entries()) {
      const next = own[index + 1];
      if (next && !mayRunAgain(run, next, evidence)) {
        violations.push(`task ${task} ran again as attempt ${next.attempt}, though ${run.node} stayed up`);
      }
      violations.push(...judgeOutput(run, lines, next === undefined, evidence));
    }
  }
  return { tasks, reruns: runs.length - new Set(runs.map(({ task }) => task)).size, violations };
}

function mayRunAgain(run: Run, next: Run, { absences }: Evidence): boolean {
  // A node that comes back may start a stale attempt after its replacement has begun.
  const fromMs = Math.min(run.startedMs, next.startedMs);
  const reportedMs = run.endedMs === undefined ? Number.POSITIVE_INFINITY : absences.heardBy(run.node, run.endedMs);
  return !absences.stayedUp(run.node, fromMs, Math.min(next.startedMs, reportedMs));
}

function judgeOutput(run: Run, lines: number, isLast: boolean, { follower, absences }: Evidence): string[] {
  if (!follower) return [];
  const wasWarned = follower.stderr.split('\n').some((line) => /may be missing/.test(line) && line.includes(run.node));
  const mayBeCut = !isLast || (wasWarned && !absences.stayedUp(run.node, run.startedMs, follower.endedMs));
  // The report of a failed job quotes its task's stderr.
  const output = { stdout: follower.stdout, stderr: follower.stderr.replace(/^Task failed .*/ms, '') };
  return STREAMS.flatMap((stream) => {
    const prefix = `run ${run.name} line `;
    const shown = output[stream]
      .split('\n')
      .flatMap((line) => (line.startsWith(prefix) ? [line.slice(prefix.length)] : []));
    const isSound = shown.every((text, index) => text === `${index}`) && (mayBeCut || shown.length === lines);
    return isSound ? [] : [`the client showed lines [${shown}] of the ${lines} in task ${run.task}'s ${stream}`];
  });
}

/** In the order of their attempts. */
function runsIn(folder: string): Run[] {
  const runs = readdirSync(folder).flatMap((file) => {
    const [, name = '', task, attempt, node] = /^started ((\d+) (\d+) (\S+) \d+)$/.exec(file) ?? [];
    if (node === undefined) return [];
    const startedMs = statSync(join(folder, file)).mtimeMs;
    const endedMs = statSync(join(folder, `ended ${name}`), { throwIfNoEntry: false })?.mtimeMs;
    return [{ name, task: Number(task), attempt: Number(attempt), node, startedMs, endedMs }];
  });
  return runs.sort((a, b) => a.attempt - b.attempt || a.startedMs - b.startedMs);
}
