import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { parseShellFlags } from '../../cli/shell/flags.ts';
import { submissionFrom } from '../../cli/shell/submission.ts';
import { Configuration } from '../../lib/config/configuration.ts';

const build = (args, earlier) => submissionFrom(parseShellFlags(args), { all: [] }, new Configuration(), earlier);
const job = (line) => build(['-shell_command', 'true', ...line.split(' ')]);

test("the distributed shell's flags reach the submission, with one dash or two", () => {
  const submission = job(
    '-jar /no/such.jar -debug -num_containers 10 --container_memory 1536 -container_vcores=2 -master_memory 300 ' +
      '-appname sweep -queue B -priority 3 -shell_cmd_priority 1 -timeout 5000 -application_tags a,b --user alice ' +
      '-node_label_expression X -attempt_failures_validity_interval 60 -container_type guaranteed ' +
      '-shell_env A=b=c -shell_env EMPTY --cwd work --keep-going --indices 7-9,3 -shell_args one two',
  );
  expect(submission).toMatchObject({ name: 'sweep', queue: 'B', priority: 3, lifetimeMs: 5000, user: 'alice' });
  expect(submission).toMatchObject({ tags: ['a', 'b'], labelExpression: 'X', attemptFailuresValidityMs: 60 });
  expect(submission.masterAsk.resource).toEqual({ memoryMb: 300, vcores: 1, named: {} });
  expect(submission.job.shell).toEqual({
    command: 'true one two',
    environment: { A: 'b=c', EMPTY: '' },
    taskCount: 10,
    indices: '3,7-9',
    resource: { memoryMb: 1536, vcores: 2, named: {} },
    priority: 1,
    workingDirectory: resolve('work'),
    keepGoing: true,
  });
});

test('an empty label expression differs from none, and there is no timeout unless asked', () => {
  expect(job('-debug')).toMatchObject({ labelExpression: undefined, lifetimeMs: 0 });
  expect(build(['-shell_command', 'true', '-node_label_expression', '']).labelExpression).toBe('');
});

test.each([
  ['memory-mb=256,vcores=2,gpu=1', { memoryMb: 256, vcores: 2, named: { gpu: 1 } }],
  ['[memory-mb=2Gi,yarn.io/gpu=2]', { memoryMb: 2048, vcores: 1, named: { gpu: 2 } }],
  ['memory=1.5g', { memoryMb: 1536, vcores: 1, named: {} }],
  ['vssd=1', { memoryMb: 99, vcores: 1, named: { vssd: 1 } }],
])('-container_resources %s', (text, resource) => {
  expect(job(`-container_memory 99 -container_resources ${text}`).job.shell.resource).toEqual(resource);
});

test.each([
  ['--attempts 2', { 'mapreduce.map.maxattempts': '2' }],
  ['-Dmapred.map.max.attempts=9', { 'mapreduce.map.maxattempts': '9' }],
  ['-D mapreduce.map.maxattempts=9 -container_retry_policy 0', { 'mapreduce.map.maxattempts': '1' }],
  ['-container_retry_policy RETRY_ON_ALL_ERRORS -container_max_retries -1', { 'mapreduce.map.maxattempts': '1000' }],
  [
    '-container_retry_policy 2 -container_retry_error_codes 1,7 -container_max_retries 2 -container_retry_interval 50',
    { 'mapreduce.map.maxattempts': '3', 'heddle.task.retry-exit-codes': '1,7', 'heddle.task.retry-interval-ms': '50' },
  ],
])('%s', (line, configuration) => {
  expect(job(line).job.configuration).toEqual(configuration);
});

test.each([
  ['-placement_spec zk=3', /no placement constraints.*-placement_spec/],
  ['-container_type OPPORTUNISTIC', /no opportunistic containers/],
  ['-create', /no timeline service.*-create/],
  ['-flow_name f', /no timeline service.*-flow_name/],
  ['-master_resource_profile big', /no resource profiles/],
  ['-container_failures_validity_interval 5', /-container_failures_validity_interval/],
  ['-num_containers 0', /whole number from 1/],
  ['-num_container 2', /Did you mean --num_containers/],
  ['-container_resources gpu=1Gi', /unit only on memory/],
  ['-container_resources gpu=1,yarn.io/gpu=2', /each type once/],
  ['-container_resources vcores=0.5', /It must be amounts/],
  ['-shell_env 1A=b', /NAME=value/],
  ['-shell_script x.sh', /cannot be used with/],
  ['-num_containers 3 --indices 1,3', /no task 3 in a job of 3 tasks/],
  ['-container_retry_policy 2', /go together/],
  ['-container_retry_policy 0 --attempts 3', /never tries a task again/],
  ['-D mapreduce.map.maxattempts=none', /mapreduce.map.maxattempts/],
  ['60', /"60" belongs to no flag/],
])('%s is refused', (line, message) => {
  expect(() => job(line)).toThrow(message);
});

test.each([[[]], [['-shell_command', ' ']]])('%j has nothing to run', (args) => {
  expect(() => build(args)).toThrow(/nothing to run/);
});

test('a rerun is the earlier job, but for the flags given beside it', () => {
  const earlier = job('-num_containers 9 -queue B -node_label_expression X --attempts 1 -appname a -shell_env A=1');
  expect(build([], earlier)).toEqual(earlier);
  const changed = build('-container_memory 4096 -queue C -shell_env B=2 --indices 4'.split(' '), earlier);
  expect(changed).toMatchObject({ name: 'a', queue: 'C', labelExpression: 'X' });
  expect(changed.job.configuration['mapreduce.map.maxattempts']).toBe('1');
  expect(changed.job.shell).toMatchObject({
    command: 'true',
    taskCount: 9,
    indices: '4',
    resource: { memoryMb: 4096 },
  });
  expect(changed.job.shell.environment).toEqual({ A: '1', B: '2' });
});
