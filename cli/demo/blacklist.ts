// One job and one bad node, under each blacklist policy.
import { shellSubmission } from '../../client/shell-job.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import type { ApplicationReport, JobEvent } from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { counted } from '../../lib/reasons/wording.ts';
import { type Column, print, table } from '../output.ts';
import type { Demo, Venue } from './demo.ts';

const BAD_NODE = 'h4';
/** More tasks than the good nodes have room for, so that the bad node is where the rest can go. */
const JOB = { command: 'sleep 4', taskCount: 16 };
/** A job this small that takes longer is stuck. */
const LIFETIME_MS = 120_000;

interface Run {
  report: ApplicationReport;
  events: JobEvent[];
}

export const blacklistDemo: Demo = {
  example: 'blacklist',
  async show(venue) {
    const change = { $case: 'inject', value: { kind: 'TASKS_FAIL' } } as const;
    await venue.client.admin.changeFaults({ node: BAD_NODE, change });
    print(
      '',
      `There are four nodes, h1 to h4, with room for four containers each. Every task on ${BAD_NODE} now fails:`,
      `  heddle fault ${BAD_NODE} tasks-fail`,
      "Hadoop's policy ignores a job's blacklist once it holds a given share of the nodes, which is 1% here.",
      'The same job runs under each policy in turn:',
    );
    const [hadoop, adaptive] = [await runJob(venue, 'hadoop'), await runJob(venue, 'adaptive')];
    print('', ...sideBySide(hadoop, adaptive), '');
    check('hadoop', hadoop, `listed, released, FAILED`);
    check('adaptive', adaptive, `listed, SUCCEEDED`);
    print(
      `Both policies listed ${BAD_NODE}. Hadoop's then released it for good, and a task used up its attempts there.`,
      `The adaptive policy, which is the default, kept ${BAD_NODE} listed and finished the job on the other nodes.`,
      '',
    );
  },
};

async function runJob({ client, signal }: Venue, policy: string): Promise<Run> {
  const key = 'heddle.blacklist.policy';
  print(`  heddle shell -D ${key}=${policy} -num_containers ${JOB.taskCount} -shell_command "${JOB.command}"`);
  const submission = shellSubmission(JOB, Configuration.of({ [key]: policy }));
  const { id } = await client.submit({ ...submission, lifetimeMs: LIFETIME_MS });
  const report = await client.waitFor(id, { signal, patienceMs: 0 });
  const events: JobEvent[] = [];
  for await (const event of client.applications.listEvents({ applicationId: id })) events.push(event);
  return { report, events };
}

function sideBySide(hadoop: Run, adaptive: Run): string[] {
  const [left, right] = [storyOf(hadoop), storyOf(adaptive)];
  const columns: Column<number>[] = [
    { title: 'hadoop', cell: (row) => (left[row] ?? '').padEnd(44) },
    { title: 'adaptive', cell: (row) => right[row] ?? '' },
  ];
  return table(columns, [...Array(Math.max(left.length, right.length)).keys()]);
}

/** A line for each turn of the story. Failures that follow each other on one node share a line. */
function storyOf({ report, events }: Run): string[] {
  const lines: string[] = [];
  let failures = 0;
  for (const [at, event] of events.entries()) {
    const next = events[at + 1];
    if (event.kind === 'ATTEMPT_FAILED') failures++;
    if (event.kind === 'ATTEMPT_FAILED' && next?.kind === event.kind && next.node === event.node) continue;
    const words = wordsFor(event, failures, report);
    if (words) lines.push(`${((event.timeMs - report.startedMs) / 1000).toFixed(1).padStart(4)} s  ${words}`);
    failures = 0;
  }
  return lines;
}

function wordsFor({ kind, node, task }: JobEvent, failures: number, report: ApplicationReport): string | undefined {
  const words: Partial<Record<JobEvent['kind'], string>> = {
    ATTEMPT_FAILED: `${counted(failures, 'attempt')} failed on ${node}`,
    NODE_LISTED: `${node} is listed`,
    NODE_RELEASED: `${node} is released`,
    NODE_BLAMED: `work that failed on ${node} succeeded elsewhere`,
    TASK_FAILED: `task ${task} has no attempts left`,
    JOB_FINISHED: `${report.finalStatus}: ${report.progress?.succeeded ?? 0} of ${JOB.taskCount} tasks done`,
  };
  return words[kind];
}

function check(policy: string, { report, events }: Run, expected: string): void {
  const turns = events.filter(({ kind, node }) => node === BAD_NODE && ['NODE_LISTED', 'NODE_RELEASED'].includes(kind));
  const found = [...turns.map(({ kind }) => (kind === 'NODE_LISTED' ? 'listed' : 'released')), report.finalStatus];
  if (found.join(', ') === expected) return;
  throw new HeddleError({
    code: 'DEMO_WENT_WRONG',
    expected: `"${expected}" of ${policy}`,
    found: `"${found.join(', ')}"`,
  });
}
