import { createHash, randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { HeddleClient } from '../../client/client.ts';
import { localFile, uploadFiles } from '../../client/files.ts';
import { shellSubmission } from '../../client/shell-job.ts';
import { issueToken } from '../../lib/auth/tokens.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { openCredentials } from '../../lib/system/credentials.ts';
import { tarOf, zipOf } from '../services/nodemanager/localization/archives.ts';
import { startTestCluster, type TestCluster } from './harness.ts';

const MB = 2 ** 20;
const sha256 = (content) => createHash('sha256').update(content).digest('hex');
const idIn = (text) => /application_\d+_\d+/.exec(text)[0];
const code = (expected) => ({ reason: { code: expected } });

let cluster: TestCluster;

const inCluster = (...path) => join(cluster.home, 'clusters', readdirSync(join(cluster.home, 'clusters'))[0], ...path);
const stored = (hash = '') => readdirSync(inCluster('resourcemanager/files')).filter((name) => name.startsWith(hash));
const shell = (command, ...flags) => cluster.heddle('shell', '-shell_command', command, ...flags);
const submission = (command, files) => shellSubmission({ command }, new Configuration(), undefined, files);

function put(name, content) {
  writeFileSync(join(cluster.root, name), content);
  return name;
}

function clientOf(user) {
  const { secret } = openCredentials(inCluster('resourcemanager'));
  const token = issueToken(secret, { user, groups: [], role: 'user' });
  const client = new HeddleClient({ address: cluster.file.rpc, token });
  onTestFinished(() => client.close());
  return { client, token };
}

describe('with the usual limits', () => {
  beforeAll(async () => {
    cluster = await startTestCluster({
      files: { 'cluster.yaml': 'nodes: [{ name: n, count: 2, disks: [SSD, DISK] }]' },
    });
  });
  afterAll(() => cluster?.stop());

  test('a file arrives byte for byte on each node, which fetches it once', async () => {
    const data = randomBytes(5 * MB + 1);
    const flags = ['-files', put('data.bin', data), '-num_containers', '8'];
    const command = `cmp data.bin '${cluster.root}/data.bin' && test -L data.bin && echo $NM_HOST`;
    for (let run = 0; run < 2; run++) {
      const { status, stdout, stderr } = await shell(command, ...flags);
      expect(status, stderr).toBe(0);
      expect(new Set(stdout.trim().split('\n'))).toEqual(new Set(['n1', 'n2']));
    }
    for (const node of ['n1', 'n2']) {
      expect(readFileSync(inCluster('logs', `${node}.log`), 'utf8').match(/fetched a file/g)).toHaveLength(1);
    }
    expect(stored(sha256(data))).toHaveLength(1);
  });

  test('names, URIs and archives, however odd', async () => {
    const odd = `-it's "$HOME" {{USER}} é,#1\n`;
    const uri = `${pathToFileURL(join(cluster.root, put('u ri', 'uri ')))}#sub/by%20uri`;
    const program = 'import { argv } from "node:process"; console.log(argv.length)';
    put('t.TGZ', gzipSync(await tarOf([{ name: 'bin/run', content: 'printf "tar "', mode: 0o755 }])));
    const flags = [
      ...['-files', put(odd, 'odd '), '-files', `${put('a', 'a ')}#b, ${uri},${put('empty', '')},empty`],
      ...['-localize_files', put('p.mjs', program), '-shell_env', `ODD=${odd}`, '-shell_env', `N=${process.execPath}`],
      ...['-archives', `t.TGZ#tools,${put('z.jar', await zipOf([{ name: 'z', content: 'zip ' }]))}`],
    ];
    const result = await shell('cat -- "$ODD" b "sub/by uri" empty z.jar/z; tools/bin/run; "$N" p.mjs', ...flags);
    expect(result).toMatchObject({ status: 0, stdout: 'odd a uri zip tar 2\n' });
  });

  test('a script is run by its #! line however it was saved, and finds its files from another folder', async () => {
    const text = `\ufeff#!/usr/bin/env node\r\nconsole.log(fs.readFileSync(process.env.HEDDLE_FILES + '/a') + 'é')\r\n`;
    const script = put('job.cjs', Buffer.from(text.replace('fs.', "require('fs')."), 'utf16le'));
    const stdout = await cluster.succeed('shell', '-shell_script', script, '-files', put('a', 'a '), '--cwd', '/');
    expect(stdout).toBe('a é\n');
  });

  test.each([
    [['-files', 'nowhere'], /no file "nowhere"/],
    [['-files', 'cluster'], /"cluster" is a folder.*-archives/],
    [['-files', 'one#x,two#x'], /need the name "x".*PATH#NAME/],
    [['-files', 'one#x,two#x/y'], /need the name "x"/],
    [['-files', 'one#../x'], /cannot be named "..\/x"/],
    [['-files', 'one#'], /it is empty/],
    [['-files', 'one#tmp'], /container's own/],
    [['-files', 'hdfs://nn/a'], /not a file on this machine/],
    [['-archives', 'one'], /does not end in .zip.*-files/],
  ])('%j is refused before anything is sent', async (flags, message) => {
    for (const name of ['one', 'two']) put(name, name);
    const { status, stderr } = await shell('true', ...flags);
    expect([status, stderr]).toEqual([255, expect.stringMatching(message)]);
    expect(stored(sha256('one'))).toEqual([]);
  });

  test("a corrupt archive is the task's failure", async () => {
    const { status, stderr } = await shell('true', '-archives', put('bad.zip', 'no zip'), '--attempts', '1');
    expect([status, stderr]).toEqual([2, expect.stringContaining('Cannot unpack "bad.zip"')]);
  });

  test('a damaged stored file fails its job, and is replaced by the next', async () => {
    const local = await localFile(Buffer.from('sound'), 'fragile');
    await uploadFiles(cluster.client, [local]);
    writeFileSync(inCluster('resourcemanager/files', stored(local.file.sha256)[0]), 'rotten');
    const flags = ['-files', put('fragile', 'sound'), '--attempts', '1'];
    const { status, stderr } = await shell('cat fragile', ...flags);
    expect([status, stderr]).toEqual([2, expect.stringContaining('copy of "fragile" is damaged')]);
    expect(await shell('cat fragile', ...flags)).toMatchObject({ status: 0, stdout: 'sound' });
  });

  test("a checksum does not open another user's file", async () => {
    const [{ client: ada }, { client: bob }] = ['ada', 'bob'].map(clientOf);
    const local = await localFile(Buffer.from('private'), 'secret');
    const { file } = local;
    await uploadFiles(ada, [local]);
    expect(await ada.files.upload({ file })).toMatchObject({ stored: true });
    expect(await bob.files.upload({ file })).toEqual({ receivedBytes: 0, stored: false });
    await expect(bob.submit(submission('true', [file]))).rejects.toMatchObject(code('FILE_NOT_STORED'));
    await expect(bob.files.upload({ file: { ...file, user: 'ada' } })).rejects.toMatchObject(code('NOT_OWNER'));
    await expect(bob.files.upload({ file, data: Buffer.from('guessed') })).rejects.toMatchObject(
      code('JOB_FILE_CHANGED'),
    );
    const fetching = bob.files.fetch({ file: { ...file, user: 'ada' } })[Symbol.asyncIterator]();
    await expect(fetching.next()).rejects.toMatchObject(code('ROLE_DENIED'));
  });

  test('across kill -9 of the ResourceManager, an upload resumes, and a rerun has its files', async () => {
    const args = ['shell', '-shell_script', put('r.sh', 'cat kept swapped; test -n "$FIXED"'), '--attempts', '1'];
    const files = ['-files', `${put('kept', 'kept ')},${put('swapped', 'old')}`];
    const first = await cluster.start([...args, ...files], { HEDDLE_TOKEN: clientOf('ada').token }).result;
    expect(first).toMatchObject({ status: 2, stdout: 'kept old' });
    const data = randomBytes(3 * MB);
    const local = await localFile(data, 'resumed');
    await cluster.client.files.upload({ file: local.file, data: data.subarray(0, 1000) });

    cluster.crash('resourcemanager');
    await cluster.succeed('up', '--detach');
    await expect
      .poll(() => cluster.client.files.upload({ file: local.file }))
      .toEqual({ receivedBytes: 1000, stored: false });
    await uploadFiles(cluster.client, [local]);
    expect(readFileSync(inCluster('resourcemanager/files', stored(local.file.sha256)[0])).equals(data)).toBe(true);
    put('kept', 'changed since');
    const again = ['--rerun', idIn(first.stderr), '-shell_env', 'FIXED=1', '-files', put('swapped', 'new')];
    expect(await cluster.succeed('shell', ...again)).toBe('kept new');
  });

  test('nothing but the cache and logs is left on the nodes', async () => {
    const kept = /\/(filecache|logs)\/|^n\d\/state\/(?!running|leases)/;
    const left = () =>
      readdirSync(inCluster('nodes'), { recursive: true }).filter(
        (path) => /application_|container_/.test(path) && !kept.test(path),
      );
    await expect.poll(left).toEqual([]);
    const entries = readdirSync(inCluster('nodes'), { recursive: true }).filter((path) =>
      /filecache\/[^/]+$/.test(path),
    );
    expect(entries.length).toBeGreaterThan(0);
    expect(entries.filter((path) => !existsSync(inCluster('nodes', path, 'seal')))).toEqual([]);
  });
});

describe('with small limits', () => {
  beforeAll(async () => {
    const settings = {
      'heddle.files.max-file-mb': '2',
      'heddle.files.max-total-mb': '3',
      'heddle.files.abandoned-after-ms': '2000',
      'yarn.resourcemanager.max-completed-applications': '1',
      'yarn.nodemanager.localizer.cache.target-size-mb': '0',
    };
    cluster = await startTestCluster({ files: { 'cluster.yaml': 'nodes: [{ name: n1 }]' }, settings });
  });
  afterAll(() => cluster?.stop());

  test('a file over the limit is refused, with the key', async () => {
    const { status, stderr } = await shell('true', '-files', put('big', Buffer.alloc(2 * MB + 1)));
    expect([status, stderr]).toEqual([255, expect.stringMatching(/"big" has 3 MB.*heddle.files.max-file-mb/)]);
  });

  test("a running job's file stays, a finished job's makes room, and the rest goes in time", async () => {
    const { client } = cluster;
    const [first, second] = await Promise.all(['first', 'second'].map((name) => localFile(randomBytes(2 * MB), name)));
    await uploadFiles(client, [first]);
    const { id } = await client.submit(submission('sleep 60', [first.file]));
    await expect(uploadFiles(client, [second])).rejects.toThrow(/no room for "second".*max-total-mb/);
    await cluster.succeed('application', '-kill', id);
    await client.waitFor(id);
    await uploadFiles(client, [second]);
    await client.waitFor((await client.submit(submission('test -s second', [second.file]))).id);
    expect(stored()).toEqual([expect.stringContaining(second.file.sha256)]);

    await client.files.upload({ file: { sha256: sha256('abandoned'), bytes: 9 }, data: Buffer.from('aban') });
    expect(stored()).toHaveLength(2);
    await expect.poll(stored).toEqual([expect.stringContaining(second.file.sha256)]);
    await shell('true');
    await expect.poll(stored).toEqual([]);
    const cached = () =>
      readdirSync(inCluster('nodes'), { recursive: true }).filter((path) => path.includes('filecache/'));
    await expect.poll(cached).toEqual([]);
  });
});
