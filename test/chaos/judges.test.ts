import { mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Absences } from '../../chaos/absences.ts';
import { EXPIRY_MS } from '../../chaos/cluster.ts';
import { judgeMapReduceJob } from '../../chaos/mapreduce-job.ts';
import { judgeShellJob } from '../../chaos/shell-job.ts';
import { expectedOutput } from '../../chaos/word-count.ts';
import { RESOURCE_MANAGER } from '../../cli/local/record.ts';

test("the judge of MapReduce jobs knows Hadoop's partitions, and finds each flaw of an output", () => {
  const expected = expectedOutput(['hello a\nHadoop \xc3\xa9 a'], 10);
  expect(expected).toMatchObject({
    'part-r-00008': 'a\t2\n',
    'part-r-00003': 'hello\t1\n',
    'part-r-00006': 'Hadoop\t1\n',
    'part-r-00001': '\xc3\xa9\t1\n',
  });
  const folder = mkdtempSync(join(tmpdir(), 'heddle-judge-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const { _SUCCESS, ...flawed } = { ...expected, 'part-r-00008': 'a\t4\n', _temporary: '' };
  for (const [name, text] of Object.entries(flawed)) writeFileSync(join(folder, name), text, 'latin1');
  expect(judgeMapReduceJob(folder, expected, { follower: { stderr: 'Reduce output records=8' } }).violations).toEqual([
    'its output lacks _SUCCESS',
    'its part-r-00008 is wrong',
    'its output has a stray _temporary',
    'it counted 8 output records, of 4',
  ]);
});

describe('the judge of shell jobs', () => {
  const START_MS = 1_700_000_000_000;
  const [FIRST, SECOND] = ['0 0 n1 100', '0 1 n2 101'];

  /** One task of two lines, whose runs start 10 s apart. `away` is when n1 was, counted from the first start. */
  function judge({ runs = [FIRST], ended = runs, away, managerAway, shown, warning = '' }) {
    const folder = mkdtempSync(join(tmpdir(), 'heddle-judge-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    for (const [index, run] of runs.entries()) {
      const [path, time] = [join(folder, `started ${run}`), new Date(START_MS + index * 10_000)];
      writeFileSync(path, '');
      utimesSync(path, time, time);
    }
    for (const run of ended) {
      const [path, time] = [join(folder, `ended ${run}`), new Date(START_MS + runs.indexOf(run) * 10_000 + 500)];
      writeFileSync(path, '');
      utimesSync(path, time, time);
    }
    const absences = new Absences();
    if (away) absences.add('n1', START_MS + away[0], START_MS + away[1]);
    if (managerAway) absences.add(RESOURCE_MANAGER, START_MS + managerAway[0], START_MS + managerAway[1]);
    const stdout = shown?.map((line) => `run ${FIRST} line ${line}\n`).join('');
    const follower = shown && { status: 0, stdout, stderr: stdout + warning, endedMs: START_MS + 20_000 };
    return judgeShellJob(folder, { tasks: 1, lines: 2 }, { absences, follower }).violations.join('\n');
  }

  const LOST = [1000, 1000 + EXPIRY_MS];
  const LOST_LATER = [4000, 4000 + EXPIRY_MS];
  const warning = 'Some output from n1 may be missing';

  test.each([
    ['one whole run', { shown: [0, 1] }],
    ['a rerun after its node was away until it expired', { runs: [FIRST, SECOND], ended: [SECOND], away: LOST }],
    ['a rerun of a task that ended just before its node was lost', { runs: [FIRST, SECOND], away: LOST }],
    [
      'a rerun of a task whose end nobody could hear',
      { runs: [FIRST, SECOND], away: LOST_LATER, managerAway: [0, 3500] },
    ],
    ['output cut with a warning, by a lost node', { shown: [0], warning, away: LOST }],
  ])('accepts %s', (_name, facts) => {
    expect(judge(facts)).toBe('');
  });

  test.each([
    ['a task that never ran', { runs: [] }, 'did not run to its end'],
    ['a task that never ended', { ended: [] }, 'did not run to its end'],
    ['a rerun with no fault', { runs: [FIRST, SECOND] }, 'n1 stayed up'],
    ['a rerun after a quick restart', { runs: [FIRST, SECOND], away: [1000, 3000] }, 'n1 stayed up'],
    ['a rerun long after the node was lost', { runs: [FIRST, SECOND], away: [-20_000, -5000] }, 'n1 stayed up'],
    [
      'a rerun of a task that ended long before its node was lost',
      { runs: [FIRST, SECOND], away: LOST_LATER },
      'n1 stayed up',
    ],
    ['a repeated line', { shown: [0, 0, 1] }, '[0,0,1]'],
    ['a missing line', { shown: [0] }, '[0]'],
    ['output cut in silence, by a lost node', { shown: [0], away: LOST }, '[0]'],
    ['output cut with a warning, by a node that stayed up', { shown: [0], warning }, '[0]'],
  ])('refuses %s', (_name, facts, violation) => {
    expect(judge(facts)).toContain(violation);
  });
});
