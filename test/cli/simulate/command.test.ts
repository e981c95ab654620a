import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { reportLines } from '../../../cli/simulate/text.ts';
import { folderWith, schedulerValues, xmlOf } from '../../lib/config/files.ts';

const ROOT = resolve(import.meta.dirname, '../../..');
const COMMAND = [join(ROOT, 'dist/heddle.js'), 'simulate'];
const EXAMPLE = ['examples/rehearsal/before', 'examples/rehearsal/day.yaml'];

const simulate = (...args) => spawnSync(process.execPath, [...COMMAND, ...args], { cwd: ROOT, encoding: 'utf8' });

function files(workload, more = {}) {
  const folder = folderWith({ 'work.yaml': workload, 'yarn-site.xml': xmlOf({}), ...more });
  return [folder, join(folder, 'work.yaml')];
}

test("the manual's example finds the starved queue, and the fix cures it", () => {
  const report = JSON.parse(simulate(...EXAMPLE, '--compare', 'examples/rehearsal/after', '--json').stdout);
  const [before, after] = report.runs.map(({ queues }) => queues[1]);
  expect(before).toMatchObject({ queue: 'root.reports', usualReason: { message: expect.stringContaining('load#1') } });
  expect(before.applicationWaits.p95Ms).toBeGreaterThan(20 * 60_000);
  expect(after.applicationWaits.worstMs).toBeLessThan(60_000);
  expect(after.starvedMs).toBeLessThan(before.starvedMs / 10);

  const printed = [{ ...report, runs: report.runs.slice(0, 1) }, report].flatMap(reportLines);
  const manual = readFileSync(join(ROOT, 'docs/reference/simulation.md'), 'utf8').split('\n');
  const quoted = manual.filter((line) => /^root\.\w+ /.test(line));
  expect(quoted.length).toBeGreaterThan(5);
  expect(printed).toEqual(expect.arrayContaining(quoted));
});

test('a seed gives the same bytes each time, and both sides of a comparison the same jobs', () => {
  const [folder, work] = files('jobs: [{ every: 1m..3m, times: 9, tasks: 5..30, duration: 1m..9m, user: [a, b] }]');
  const play = (seed, ...flags) => simulate(folder, work, '--json', '--seed', seed, ...flags).stdout;
  const [earlier, later] = ['a.html', 'b.html'].map((name) => {
    const page = join(folder, name);
    return { json: play('7', '--compare', folder, '--html', page), page: readFileSync(page, 'utf8') };
  });
  expect(later).toEqual(earlier);
  const [first, second] = JSON.parse(earlier.json).runs;
  expect(first).toEqual(second);
  expect(JSON.parse(play('8')).runs[0].endMs).not.toBe(first.endMs);
});

test("it names its mode, runs none of the folder's scripts, and keeps users' text as text", () => {
  const name = '<script>alert(1)</script>\\e[31m';
  const [folder, work] = files(`jobs: [{ name: "${name}", queue: "<b>", duration: 1s }, { duration: 5m }]`, {
    'check.sh': 'touch "$(dirname "$0")/ran"',
  });
  const script = `yarn.nodemanager.health-checker.script.path=${folder}/check.sh`;
  const page = join(folder, 'page.html');
  const { stdout, status } = simulate(folder, work, '-D', 'heddle.compat=hadoop', '-D', script, '--html', page);
  expect(status).toBe(0);
  expect(stdout).toContain('hadoop mode, 2 nodes from the default layout');
  expect(stdout).toContain('<script>alert(1)</script>\\u001b[31m (<b>): refused');
  expect(readFileSync(page, 'utf8')).toContain('&#60;script&#62;alert(1)');
  expect(readFileSync(page, 'utf8')).not.toMatch(/<script|<b>|src=|href=|url\(|NaN/);
  expect(readdirSync(folder).sort()).toEqual(['check.sh', 'page.html', 'work.yaml', 'yarn-site.xml']);
});

test('a page that cannot be written is refused before the run', () => {
  const { status, stdout, stderr } = simulate(...EXAMPLE, '--html', join(folderWith({}), 'missing/page.html'));
  expect({ status, stdout }).toEqual({ status: 255, stdout: '' });
  expect(stderr).toContain('Cannot write the report');
});

test('a page replaces no input, only an earlier page', () => {
  const [folder, work] = files('jobs: [{ duration: 1s }]', { 'notes.txt': 'mine' });
  const link = join(folderWith({}), 'link.html');
  symlinkSync(work, link);
  for (const page of [work, link, join(folder, 'notes.txt'), join(folder, 'cluster.yaml')])
    expect(simulate(folder, work, '--html', page).stderr).toContain('Give --html another file');
  expect(readFileSync(work, 'utf8')).toBe('jobs: [{ duration: 1s }]');
  const write = () => simulate(folder, work, '--html', join(folder, 'page.html')).status;
  expect([write(), write()]).toEqual([0, 0]);
});

test('a comparison ranks endless starvation worst', () => {
  const queues = { 'root.queues': 'a,b', 'root.a.capacity': 50, 'root.b.capacity': 50, 'user-limit-factor': 2 };
  const preempting = { ...queues, 'yarn.resourcemanager.scheduler.monitor.enable': true };
  const [folder, work] = files(
    `nodes: [{ name: n, memory: 8 GB }]
jobs: [{ queue: a, tasks: 7, duration: forever }, { queue: b, at: 1m, duration: 1m }]`,
    { 'capacity-scheduler.xml': xmlOf(schedulerValues(queues)) },
  );
  const fixed = folderWith({ 'capacity-scheduler.xml': xmlOf(schedulerValues(preempting)) });
  const page = join(fixed, 'page.html');
  const { stdout } = simulate(folder, work, '--compare', fixed, '--html', page);
  expect(stdout).toMatch(/^root\.b .* GB +for ever → \d+s/m);
  expect(readFileSync(page, 'utf8')).toContain('for ever →</span> <span class="better">');
  expect(readFileSync(page, 'utf8')).not.toContain('for ever →</span> <span class="worse">');
});

test('a comparison warns when default nodes differ', () => {
  const [folder, work] = files('jobs: [{ duration: 1s }]');
  const labelled = folderWith({ 'cluster.yaml': 'labels: { X: exclusive }' });
  expect(simulate(folder, work, '--compare', labelled).stderr).toContain('run on different nodes');
  expect(simulate(folder, work, '--compare', folder).stderr).toBe('');
});

test('Ctrl-C stops a long run', async () => {
  // The warning about the misspelt key is the last thing said before the run.
  const args = [...files('jobs: [{ every: 1h, times: 8000, duration: 1m }]'), '-D', 'heddle.compatt=hadoop'];
  const child = spawn(process.execPath, [...COMMAND, ...args], { timeout: 20_000 });
  await once(child.stderr, 'data');
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([130, null]);
});

test('--try changes only the second run, and a long list of flaws is left to `check`', () => {
  const misspelt = Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`heddle.unknown${n}`, 'x']));
  const [folder, work] = files('jobs: [{ times: 2, duration: 1m }]', { 'yarn-site.xml': xmlOf(misspelt) });
  const setting = 'yarn.scheduler.capacity.user.max-parallel-apps';
  const { stdout, stderr } = simulate(folder, work, '--try', `${setting}=1`, '--json');
  const { runs } = JSON.parse(stdout);
  expect(runs.map(({ tried }) => tried)).toEqual([undefined, { [setting]: '1' }]);
  expect(runs.map(({ queues }) => queues[0].applicationWaits.worstMs >= 60_000)).toEqual([false, true]);
  expect(stderr).toMatch(/^(warning: .*unknown\d.*\n){3}warning: There are \d more.*heddle check.*\n$/);
});
