import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { heldPort, startTestCluster } from './harness.ts';

const cluster = await startTestCluster({
  files: {
    'cluster.yaml':
      'labels: { X: exclusive, Idle: exclusive }\nnodes:\n  - { name: n, count: 2 }\n  - { name: x1, label: X, resources: { gpu: 1 } }\n',
  },
});
afterAll(() => cluster.stop());

const shell = (command, ...args) => cluster.heddle('shell', '-shell_command', command, ...args);
const idIn = (stderr) => /^Submitted application (\S+)$/m.exec(stderr)?.[1];
const sortedLines = (text) => text.split('\n').slice(0, -1).sort();

/** A container's processes have its id in their environment. */
function processesOf(applicationId) {
  return cluster.processes().filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, 'utf8').includes(applicationId.replace('application', ''));
    } catch {
      return false;
    }
  });
}

function scratch(name) {
  mkdirSync(join(cluster.root, name));
  return () => readdirSync(join(cluster.root, name));
}

test('tasks learn their index, and their stdout and stderr stay apart', async () => {
  const command = 'echo $HEDDLE_TASK_INDEX/$HEDDLE_TASK_COUNT $YARN_SHELL_ID $HEDDLE_TASK_ATTEMPT; echo aside >&2';
  const { status, stdout, stderr } = await shell(command, '-num_containers', '3');
  expect(sortedLines(stdout)).toEqual(['0/3 1 0', '1/3 2 0', '2/3 3 0']);
  expect(stderr.match(/^aside$/gm)).toHaveLength(3);
  expect(stderr).toMatch(/^Submitted application .*3 of 3 tasks succeeded.*Application completed successfully\n$/s);
  expect(status).toBe(0);
});

test("much output from several tasks arrives whole, and in each task's order", async () => {
  const { stdout } = await shell('seq 200000; sleep 0.3; printf end', '-num_containers', '3', '--prefix');
  const expected = [...Array.from({ length: 200_000 }, (_, at) => at + 1), 'end'].join();
  for (const prefix of ['[0] ', '[1] ', '[2] ']) {
    const lines = stdout.split('\n').filter((line) => line.startsWith(prefix));
    expect(lines.map((line) => line.slice(prefix.length)).join() === expected).toBe(true);
  }
});

test("a failing command is tried again, shows each attempt's stderr once, and ends with its exit code and node", async () => {
  const { status, stderr } = await shell('echo no such scene >&2; exit 7', '--attempts', '2');
  expect(stderr.match(/^Task 0, attempt \d, failed on n\d with exit code 7/gm)).toHaveLength(2);
  const ending = stderr.slice(stderr.lastIndexOf('Task 0, attempt 2,')).replace(/.*\n/, '');
  expect(ending).toMatch(/\b7\b/);
  expect(ending).toMatch(/\bn\d\b/);
  expect(stderr.match(/no such scene/g)).toHaveLength(2);
  expect(ending).toContain(`heddle shell --rerun ${idIn(stderr)}\nApplication failed to complete successfully\n`);
  expect(status).toBe(2);
});

test('a sweep keeps going past its failures, and a rerun runs only those', async () => {
  const done = scratch('sweep');
  const command =
    '[ -n "$FIXED" ] || (( HEDDLE_TASK_INDEX % 50 != 7 )) && touch $HEDDLE_TASK_INDEX && echo $HEDDLE_TASK_INDEX';
  const first = await shell(command, ...'-num_containers 200 --keep-going --attempts 1 --cwd sweep --json'.split(' '));
  const { id, ...report } = JSON.parse(first.stdout);
  expect(report).toMatchObject({ finalStatus: 'FAILED', unfinishedIndices: '7,57,107,157' });
  expect([first.status, done().length, first.stderr.match(/^\d+$/gm).length]).toEqual([2, 196, 196]);

  const tasksIn = async (...flags) =>
    (await cluster.succeed('logs', id, '-log_files', 'stdout', ...flags))
      .match(/(?<=_m_)\d+/g)
      .map(Number)
      .sort();
  expect(await tasksIn('--failed')).toEqual([107, 157, 57, 7]);
  expect(await tasksIn('--indices', '7-8')).toEqual([7, 8]);

  const second = await cluster.heddle('shell', '--rerun', id, '-shell_env', 'FIXED=1');
  expect(sortedLines(second.stdout)).toEqual(['107', '157', '57', '7']);
  expect([second.status, done().length]).toEqual([0, 200]);

  const third = await cluster.heddle('shell', '--rerun', idIn(second.stderr));
  expect(third).toMatchObject({ status: 0, stdout: '', stderr: expect.stringContaining('nothing to run again') });
});

test('odd text reaches the task as it was typed', async () => {
  const value = `it's "$HOME" \`id\` $(id) {{USER}} <LOG_DIR> \\ é\n\tend `;
  scratch('odd $dir');
  writeFileSync(
    join(cluster.root, 'my $job.sh'),
    '\ufeffprintf "%s|" "$ODD" "$(basename "$0")" "$@"\r\nbasename "$PWD"\r\n',
  );
  const args = ['-shell_script', 'my $job.sh', '-shell_env', `ODD=${value}`, '--cwd', 'odd $dir'];
  const stdout = await cluster.succeed('shell', ...args, '-shell_args', '-v', "'two words'");
  expect(stdout).toBe(`${value}|my $job.sh|-v|two words|odd $dir\n`);
});

test('a label and a named resource decide the node', async () => {
  const args = ['-node_label_expression', 'X', '-container_resources', 'memory-mb=1Gi,yarn.io/gpu=1'];
  expect((await shell('echo $NM_HOST', ...args)).stdout).toBe('x1\n');
});

test.each([
  [['-node_label_expression', 'Z'], /Z/],
  [['-queue', 'nowhere'], /nowhere/],
  [['-container_memory', '999999'], /999999 MB.*8192 MB/],
  [['-placement_spec', 'a=1'], /placement_spec/],
])('%j is refused in a line or two', async (args, cause) => {
  const { status, stdout, stderr } = await shell('true', ...args);
  expect(stderr).toMatch(/^heddle: .*\n(.*\n)?$/);
  expect(stderr).toMatch(cause);
  expect([status, stdout]).toEqual([255, '']);
});

test('a priority that the cluster lowers does not pass in silence', async () => {
  expect((await shell('true', '-priority', '5')).stderr).toContain('priority 0, not 5');
});

test('a ResourceManager out of reach is reported at once', async () => {
  const { port, release } = await heldPort();
  const { status, stderr } = await shell('true', '-D', `yarn.resourcemanager.address=127.0.0.1:${port}`);
  await release();
  expect(stderr).toMatch(new RegExp(`^heddle: Cannot reach the ResourceManager at 127.0.0.1:${port} .*heddle up.*\n$`));
  expect(status).toBe(255);
});

test('a job that waits says why, once, and -timeout ends it', async () => {
  const { status, stderr } = await shell('true', '-node_label_expression', 'Idle', '-timeout', '2500');
  expect(stderr.match(/^Waiting: .*Idle/gm)).toHaveLength(1);
  expect(status).toBe(2);
});

test.each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
  ['SIGHUP', 129],
])('%s kills the job and leaves no process, and a rerun takes up the rest', async (signal, status) => {
  const command =
    '[ -n "$AGAIN" ] || (( HEDDLE_TASK_INDEX == 1 )) || { sleep 600 & echo started; sleep 600; }; echo $HEDDLE_TASK_INDEX';
  const { child, output, result } = cluster.start(['shell', '-num_containers', '3', '-shell_command', command]);
  await expect.poll(() => sortedLines(output.stdout)).toEqual(['1', 'started', 'started']);
  const id = idIn(output.stderr);
  await expect
    .poll(async () => (await cluster.client.applications.getApplication({ applicationId: id })).progress?.succeeded)
    .toBe(1);
  expect(processesOf(id).length).toBeGreaterThanOrEqual(5);
  child.kill(signal);
  expect((await result).status).toBe(status);
  expect(output.stderr).not.toMatch(/may be missing/);
  expect(processesOf(id)).toEqual([]);
  expect(await cluster.json('application', '-status', id)).toMatchObject({ state: 'KILLED' });
  expect(sortedLines(await cluster.succeed('shell', '--rerun', id, '-shell_env', 'AGAIN=1'))).toEqual(['0', '2']);
});

test('output is followed across kill -9 of the ResourceManager and of a node', async () => {
  const step = (name) => `until [ -e ${name} ]; do sleep 0.05; done; echo ${name}; touch ${name}.printed`;
  const steps = ['resourcemanager', 'x1'];
  const files = scratch('steps');
  const command = ['echo start', ...steps.map(step)].join('; ');
  const args = ['shell', '-shell_command', command, '--cwd', 'steps', '-node_label_expression', 'X'];
  const { output, result } = cluster.start(args);
  await expect.poll(() => output.stdout).toBe('start\n');
  for (const name of steps) {
    cluster.crash(name);
    writeFileSync(join(cluster.root, 'steps', name), '');
    await expect.poll(files).toContain(`${name}.printed`);
    await cluster.succeed('up', cluster.folder, '--detach');
    await expect.poll(() => output.stdout).toContain(name);
  }
  const { status, stdout, stderr } = await result;
  expect([status, stdout]).toEqual([0, 'start\nresourcemanager\nx1\n']);
  expect(stderr.match(/Lost the ResourceManager/g)).toHaveLength(1);
});
