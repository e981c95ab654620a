// Commands run in this process, with no cluster: each of these ends before it would connect.
import { beforeEach, expect, test, vi } from 'vitest';
import { COMMANDS, featureNeededBy } from '../../cli/command-list.ts';
import { report } from '../../cli/output.ts';

const run = async (name, args) => (await import(`../../cli/commands/${name}.ts`)).run(args);
const failureOf = (line) => {
  const [name, ...args] = line.split(' ');
  return run(name, args).then(
    () => undefined,
    (error) => error.reason,
  );
};

let output = '';
beforeEach(() => {
  output = '';
  vi.stubEnv('HEDDLE_RM', 'no address');
  for (const stream of [process.stdout, process.stderr]) {
    vi.spyOn(stream, 'write').mockImplementation((text) => {
      output += text;
      return true;
    });
  }
  vi.spyOn(process, 'exit').mockImplementation(() => {
    throw new Error('exit');
  });
  return () => vi.restoreAllMocks() && vi.unstubAllEnvs();
});

async function helpOf(name, ...args) {
  output = '';
  await run(name, [...args, '-help']).catch((error) => expect(error.message).toBe('exit'));
  return output;
}

test.each([...Object.keys(COMMANDS), 'jar x.jar wordcount', 'jar x.jar sleep'])(
  '%s -help has an example',
  async (line) => {
    const [name, ...args] = line.split(' ');
    expect(await helpOf(name, ...args)).toMatch(new RegExp(`For example:\\n  .*heddle ${name}\\b`));
  },
);

const GENERIC = 'conf jt';
const GENERIC_LACKING = 'fs files archives libjars tokenCacheFile';

/** The flags of `yarn`: those that Heddle has, then those that it lacks. */
const YARN_FLAGS = {
  application: [
    'list appStates appTypes appTags status kill movetoqueue queue appId changeQueue updatePriority updateLifetime',
    'launch start stop save destroy flex upgrade decommission enableFastLaunch',
  ],
  applicationattempt: ['list status fail'],
  container: ['list status signal', 'shell'],
  node: ['list all states showDetails status'],
  queue: ['list status'],
  cluster: ['list-node-labels lnl list-node-attributes lna', 'dnl directly-access-node-label-store'],
  logs: [
    'applicationId applicationAttemptId containerId nodeAddress appOwner am log_files logFiles log_files_pattern ' +
      'size out show_application_log_info show_container_log_info list_nodes size_limit_mb client_max_retries ' +
      'client_retry_interval_ms',
    'clusterId',
  ],
  top: ['queues users types delay cols rows'],
};

test.each(Object.entries(YARN_FLAGS))(
  "%s has each of yarn's flags, or refuses it by name",
  async (name, [has, lacks]) => {
    const help = await helpOf(name);
    for (const flag of `${has} ${GENERIC}`.split(' ')) expect(help).toMatch(new RegExp(`--${flag}[ ,]`));
    for (const flag of `${lacks ?? ''} ${GENERIC_LACKING}`.trim().split(' ')) {
      expect(await failureOf(`${name} -${flag} x`)).toMatchObject({
        code: 'FLAG_UNSUPPORTED',
        message: expect.stringContaining(`-${flag}.`),
      });
    }
  },
);

test("yarn's other commands are known as lacking", () => {
  expect(featureNeededBy('schedulerconf')).toContain('-refreshQueues');
  expect(Object.keys(COMMANDS).filter(featureNeededBy)).toEqual([]);
});

test.each([
  ['application -lsit', /Did you mean --list\?/],
  ['application -list -appstates ALL', /Did you mean --appStates\?/],
  ['node list', /Did you mean -list\?/],
  ['container list', /Did you mean "-list"\?/],
  ['logs -folow', /Did you mean --follow\?/],
  ['application -list -appId 1', /-appId goes together with/],
  ['application -status 1 -appTags a', /cannot be used with/],
  ['container -signal container_1_0001_01_000001 STOP', /GRACEFUL_SHUTDOWN/],
  ['logs 1 -log_files a -log_files_pattern b', /cannot be used with/],
  ['logs 1 -log_files_pattern (', /regular expression/],
  ['logs 1 -list_nodes -size 4', /cannot be used with/],
  ['logs 1 -f -out x', /cannot be used with/],
  ['node -list -jt rm:x', /^-jt is "rm:x", but must be/],
  ['top -delay 0', /-delay/],
])('%s is refused', async (line, message) => {
  expect((await failureOf(line)).message).toMatch(message);
});

test('a value that a later one replaces is not dropped in silence', async () => {
  await failureOf('application -list -appTags a -appTags b -D x=1 -D y=2');
  expect(output).toBe('Warning: -appTags was given again, so its earlier value, "a", does not count.\n');
});

test("users' text cannot pass for a line of a report, or reach the terminal", () => {
  expect(report('Report', { Name: 'a\n\tState : X', Diagnostics: 'b\x1b[2J\nState : X' })).toEqual([
    'Report : ',
    '\tName : a\\u000a\\u0009State : X',
    '\tDiagnostics : b\\u001b[2J\n\t\tState : X',
  ]);
});
