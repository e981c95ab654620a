// The accounts exist only in the cluster's own mount namespace.

import { execFile } from 'node:child_process';
import {
  chmodSync,
  chownSync,
  cpSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { HeddleClient } from '../../client/client.ts';
import { FREE_PORT_FLAGS } from '../../client/start-cluster.ts';
import { Sandbox } from '../cluster/harness.ts';

const run = promisify(execFile);
const SETTING = ['-D', 'heddle.containers.run-as-submitter=true'];
const [ALICE, BOB, STAFF, LAB] = [61001, 61002, 61100, 61101];

// Both have one primary group, so privacy cannot rest on groups.
const sandbox = new Sandbox({
  '../passwd': `root:x:0:0::/root:/bin/sh
printer:x:7:7::/:/bin/sh
yarn:x:61003:${STAFF}::/:/bin/sh
alice:x:${ALICE}:${STAFF}::/nonexistent:/bin/sh
bob:x:${BOB}:${STAFF}::/nonexistent:/bin/sh
`,
  '../group': `root:x:0:\nstaff:x:${STAFF}:\nlab:x:${LAB}:alice\n`,
  '../notes.txt': 'sent by alice\n',
  '../data/words.txt': 'b a b\n',
});
const at = (path) => join(sandbox.root, path);
const [NODE, HEDDLE] = [at('opt/node'), at('opt/dist/heddle.js')];
const options = { env: sandbox.environment, cwd: sandbox.root };
const shell = (user, command, ...flags) => sandbox.heddle('shell', '--user', user, '-shell_command', command, ...flags);
const found = async (...conditions) =>
  (await run('find', [sandbox.home, ...conditions]).catch((error) => error)).stdout.split('\n').filter(Boolean);

function ownFile(path, content, uid) {
  writeFileSync(path, content, { mode: 0o600 });
  chownSync(path, uid, STAFF);
  return path;
}

/** Starts whichever daemons are not running. */
function up() {
  const withAccounts = 'mount --bind passwd /etc/passwd && mount --bind group /etc/group && exec "$@"';
  const command = [NODE, HEDDLE, 'up', sandbox.folder, '--detach', ...FREE_PORT_FLAGS, ...SETTING];
  return run('unshare', ['--mount', 'sh', '-c', withAccounts, 'sh', ...command], options);
}

beforeAll(async () => {
  expect(process.getuid(), 'this suite needs root').toBe(0);
  chmodSync(sandbox.root, 0o755);
  chmodSync(at('data'), 0o1777);
  mkdirSync(sandbox.home, { mode: 0o711 });
  // The checkout, and Node.js too, may be where other users cannot read.
  for (const name of ['dist', 'package.json']) cpSync(name, at(`opt/${name}`), { recursive: true });
  cpSync(process.execPath, NODE);
  await run('chmod', ['-R', 'a+rX', at('opt')]);
  symlinkSync(resolve('node_modules'), at('opt/node_modules'));
  await up();
});
afterAll(() => sandbox.stop());

test("a container has its submitter's ids and groups before anything of the job's is evaluated", async () => {
  writeFileSync(at('data/hook.sh'), `/usr/bin/id -u >>${at('data/hooked')}\n`, { mode: 0o644 });
  const command =
    'grep -E "^(Uid|Gid|Groups|CapEff)" /proc/self/status; stat -c "%u %a" . .. tmp $LOG_DIRS; cat notes.txt';
  const { status, stdout, stderr } = await shell(
    'alice',
    command,
    '-files',
    'notes.txt',
    '-shell_env',
    `BASH_ENV=${at('data/hook.sh')}`,
  );
  expect(status, stderr).toBe(0);
  expect(stdout).toContain(`Uid:${`\t${ALICE}`.repeat(4)}\n`);
  expect(stdout).toContain(`Gid:${`\t${STAFF}`.repeat(4)}\n`);
  expect(stdout).toContain(`Groups:\t${STAFF} ${LAB}`);
  expect(stdout).toMatch(/CapEff:\t0+\n/);
  expect(stdout.match(new RegExp(`${ALICE} 700`, 'g'))).toHaveLength(4);
  expect(stdout).toContain('sent by alice');
  expect(new Set(readFileSync(at('data/hooked'), 'utf8').trim().split('\n'))).toEqual(new Set([`${ALICE}`]));
});

test("MapReduce runs as its submitter, and meanwhile another's job can read nothing of it, nor any secret", async () => {
  await run('tar', ['czf', 'kit.tgz', 'notes.txt'], options);
  const reducer = `bash -c 'touch ${at('data/reducing')}; for i in {1..900}; do [ -e ${at('data/go')} ] && break; sleep 0.1; done; cat - kit/notes.txt'`;
  const job = sandbox.start([
    'jar',
    'hadoop-streaming.jar',
    '--user',
    'alice',
    '-archives',
    'kit.tgz#kit',
    '-input',
    'data/words.txt',
    '-output',
    'data/out',
    '-mapper',
    'cat',
    '-reducer',
    reducer,
  ]);
  await expect.poll(() => existsSync(at('data/reducing')) || job.output.stderr, { timeout: 60_000 }).toBe(true);

  const hers = await found('-type', 'f', '-uid', `${ALICE}`);
  for (const kind of [/file\.out$/, /stdout$/, /filecache.*notes\.txt$/, /notes\/note$/])
    expect(hers).toContainEqual(expect.stringMatching(kind));
  const secrets = await found(
    '-type',
    'f',
    '-regex',
    '.*\\(secret\\|token\\|journal\\|cluster.json\\|\\.user\\|\\.mdb\\)',
  );
  for (const kind of [/secret$/, /admin\.token$/, /journal$/, /\.user$/])
    expect(secrets).toContainEqual(expect.stringMatching(kind));
  const environments = sandbox.processes().map((pid) => `/proc/${pid}/environ`);
  expect(environments.filter((path) => statSync(path, { throwIfNoEntry: false })?.uid === ALICE)).not.toEqual([]);
  const control = at('data/words.txt');
  writeFileSync(at('data/paths'), [...hers, ...secrets, ...environments, control, ''].join('\n'), { mode: 0o644 });
  const reading = `while read -r path; do head -c1 "$path" >/dev/null 2>&1 && echo "read $path"; done <${at('data/paths')}`;
  const { stdout } = await shell('bob', reading);
  expect(stdout.match(/read \/.*/g)).toEqual([`read ${control}`]);

  writeFileSync(at('data/go'), '');
  const { status, stderr } = await job.result;
  expect(status, stderr).toBe(0);
  expect(readFileSync(at('data/out/part-00000'), 'utf8')).toBe('b a b\t\nsent by alice\t\n');
  expect(statSync(at('data/out/part-00000')).uid).toBe(ALICE);
});

test('root serves, quotes and removes nothing that a link leads to', async () => {
  mkdirSync(at('vault'), { mode: 0o700 });
  writeFileSync(at('vault/key'), 'for root alone', { mode: 0o600 });
  const command = `ln -s ${at('vault')} vault; cd $LOG_DIRS; ln -s ${at('vault/key')} soft; mkfifo pipe; echo "at $PWD"`;
  const { stdout } = await shell('bob', command);
  const [, logs, applicationId] = /at (\/.*(application_\w+).*)/.exec(stdout);
  // Where fs.protected_hardlinks is off, the user could make this one too.
  linkSync(at('vault/key'), join(logs, 'hard'));
  const served = await sandbox.succeed('logs', '-applicationId', applicationId);
  expect(served).toContain(`at ${logs}`);
  expect(served).not.toContain('for root alone');
  await expect.poll(() => found('-path', `*appcache/${applicationId}`)).toEqual([]);
  expect(readdirSync(at('vault'))).toEqual(['key']);
});

test("a file that a job names by its path is read with its user's rights", async () => {
  const path = ownFile(at('data/private.txt'), 'only alice\n', ALICE);
  const { rpc, token } = sandbox.file;
  const client = new HeddleClient({ address: rpc, token });
  const submit = async (user) => {
    const files = [{ name: 'in', path, bytes: 11, modifiedMs: Math.floor(statSync(path).mtimeMs) }];
    const masterSpec = { command: 'cat in >&2; exit 3', files };
    const { id } = await client.applications.submit({
      user,
      maxAttempts: 1,
      masterSpec,
      masterAsk: { resource: { memoryMb: 128, vcores: 1 } },
    });
    return () => sandbox.succeed('application', '-status', id);
  };
  try {
    await expect.poll(await submit('alice')).toContain('only alice');
    await expect.poll(await submit('bob')).toContain('not a regular file that the containers of "bob" can read');
  } finally {
    client.close();
  }
});

test("a launch context's token file is its user's alone, and no reply has it", async () => {
  const { rpc, token } = sandbox.file;
  const client = new HeddleClient({ address: rpc, token });
  const credentials = Buffer.from('HDTS\0\0\x01\x01k\x06hidden');
  const command = 'stat -c %U:%a $HADOOP_TOKEN_FILE_LOCATION >&2; grep -c hidden container_tokens >&2; exit 3';
  try {
    const { id } = await client.applications.submit({
      user: 'alice',
      maxAttempts: 1,
      masterSpec: { command, hadoop: { credentials } },
      masterAsk: { resource: { memoryMb: 128, vcores: 1 } },
    });
    await expect.poll(() => sandbox.succeed('application', '-status', id)).toMatch(/alice:600\s+1\b/);
    const { masterSpec } = await client.applications.getSubmission({ applicationId: id });
    expect(masterSpec.hadoop.credentials).toHaveLength(0);
  } finally {
    client.close();
  }
});

test("a REST submission's local resource is read with its user's rights", async () => {
  const path = ownFile(at('data/resource.txt'), 'for alice by REST\n', ALICE);
  const submit = async (user) => {
    const token = (await sandbox.succeed('token', 'issue', user)).trim();
    const call = (route, body) =>
      fetch(`${sandbox.file.web}/ws/v1/cluster/apps${route}`, {
        method: body ? 'POST' : 'GET',
        headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
        body: JSON.stringify(body),
      });
    const { 'application-id': id } = await (await call('/new-application', {})).json();
    const { status } = await call('', {
      'application-id': id,
      'max-app-attempts': 1,
      resource: { memory: 128, vCores: 1 },
      'am-container-spec': {
        commands: { command: 'cat in >&2; exit 3' },
        'local-resources': { entry: { key: 'in', value: { resource: `file://${path}` } } },
      },
    });
    expect(status).toBe(202);
    return async () => (await (await call(`/${id}`)).json()).app.diagnostics;
  };
  await expect.poll(await submit('alice')).toContain('for alice by REST');
  await expect.poll(await submit('bob')).toContain('not a regular file that the containers of "bob" can read');
});

test("restarted nodes adopt their users' containers, and still stop them, keep them private and tidy up", async () => {
  const begin = async (user, rest) => {
    const mark = at(`data/${user}-began`);
    const command = `echo $$ >>${mark}; for i in {1..900}; do [ -e ${at('data/restarted')} ] && break; sleep 0.1; done; ${rest}`;
    const job = sandbox.start(['shell', '--user', user, '-shell_command', command, '-files', 'notes.txt']);
    await expect.poll(() => existsSync(mark) && readFileSync(mark, 'utf8'), { timeout: 60_000 }).toMatch(/^\d+\n$/);
    const [id] = /application_\w+/.exec(job.output.stderr);
    return { ...job, id, pids: () => readFileSync(mark, 'utf8').trim().split('\n') };
  };
  const [hers, his] = await Promise.all([
    begin('alice', 'echo "uid $(id -u)"; cat notes.txt; stat -c "%u %a" . .. $LOG_DIRS'),
    begin('bob', 'sleep 90'),
  ]);
  const { resourcemanager: _, ...before } = sandbox.file.pids;
  for (const name of Object.keys(before)) sandbox.crash(name);
  await expect.poll(() => sandbox.processes().filter((pid) => Object.values(before).includes(pid))).toEqual([]);
  await up();
  for (const [name, pid] of Object.entries(before)) expect(sandbox.file.pids[name]).not.toBe(pid);

  writeFileSync(at('data/restarted'), '');
  const { status, stdout, stderr } = await hers.result;
  expect(status, stderr).toBe(0);
  expect(stdout).toContain(`uid ${ALICE}\nsent by alice\n${`${ALICE} 700\n`.repeat(3)}`);
  expect([hers.pids().length, his.pids().length]).toEqual([1, 1]);
  const isHisRunning = () => sandbox.processes().includes(Number(his.pids()[0]));
  expect(isHisRunning()).toBe(true);
  await sandbox.succeed('application', '-kill', his.id);
  await expect.poll(isHisRunning).toBe(false);
  for (const { id } of [hers, his]) await expect.poll(() => found('-path', `*appcache/${id}`)).toEqual([]);
  await expect.poll(() => found('-path', '*/running/*')).toEqual([]);
  const later = await shell('alice', 'echo "uid $(id -u)"; cat notes.txt', '-files', 'notes.txt');
  expect(later.stdout).toContain(`uid ${ALICE}\nsent by alice\n`);
});

test.each([
  ['root', 'user id 0 is below heddle.containers.min-user-id'],
  ['printer', 'user id 7 is below'],
  ['yarn', 'heddle.containers.banned-users'],
  ['carol', 'has no account "carol"'],
  [`${ALICE}`, `has no account "${ALICE}"`],
])('no container runs as %s', async (user, why) => {
  const { status, stderr } = await shell(user, `touch ${at('data/ran')}`);
  expect(status).not.toBe(0);
  expect(stderr).toContain(why);
  expect(existsSync(at('data/ran'))).toBe(false);
});

test('those refusals cost no node its place', async () => {
  const nodes = await sandbox.succeed('node', '-list', '-all');
  expect(nodes.match(/RUNNING/g)).toHaveLength(2);
  expect(nodes).not.toMatch(/blame|aside/i);
});

test('a node that could not keep the promise does not start', async () => {
  const refusal = async (home, ...prefix) => {
    const [program, ...rest] = [
      ...prefix,
      NODE,
      HEDDLE,
      'nodemanager',
      ...SETTING,
      '-D',
      `yarn.resourcemanager.address=${sandbox.file.rpc}`,
    ];
    const env = { ...sandbox.environment, HEDDLE_HOME: home, HEDDLE_TOKEN: 'a.b' };
    const { stdout, stderr } = await run(program, rest, { ...options, env, timeout: 30_000 }).catch((error) => error);
    return stdout + stderr;
  };
  expect(await refusal(at('data/home'), 'setpriv', `--reuid=${BOB}`)).toContain(
    'needs a NodeManager that runs as root',
  );
  mkdirSync(at('closed'), { mode: 0o700 });
  expect(await refusal(at('closed/home'))).toContain(`"${at('closed')}" is closed`);
  chmodSync(at('closed'), 0o777);
  expect(await refusal(at('closed/home'))).toContain(`another user can write "${at('closed')}"`);
  chmodSync(at('opt'), 0o700);
  expect(await refusal(at('other-home'))).toContain(`"${at('opt')}" is closed`);
});
