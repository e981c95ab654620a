import { generateKeyPairSync } from 'node:crypto';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { until } from '../../bench/daemon.ts';
import { selfSigned } from '../../lib/tls/self-signed.ts';
import { Machine } from './machines.ts';

const root = mkdtempSync(join(tmpdir(), 'heddle-network-'));
const machines = {};
let exportsOfAlice = '';
const asAlice = (typed) => output(machines.laptop, `${exportsOfAlice}\n${typed}`);

async function output(machine, typed) {
  const { status, stdout, stderr } = await machine.run(typed);
  expect(status, stderr).toBe(0);
  return stdout;
}

beforeAll(async () => {
  for (const name of ['head', 'w1', 'w2', 'laptop']) machines[name] = await Machine.boot(root, name);
  const { head, w1, w2, laptop } = machines;
  head.wire('10.77.0', [w1, w2, laptop]);
  head.start('heddle resourcemanager --network');
  await until('the ResourceManager', async () => head.log.includes('the ResourceManager is up'));
  w1.start(await output(head, "heddle join --node '*'"));
  w2.start(await output(head, 'heddle join --node w2'));
  exportsOfAlice = await output(head, 'heddle join --user alice');
  await until('both nodes', async () => (await output(head, 'heddle node -list')).includes('Total Nodes:2'));
});

afterAll(async () => {
  await Promise.all(Object.values(machines).map((machine) => machine.halt()));
  rmSync(root, { recursive: true, force: true });
});

test('two machines that joined by the printed command count words for a third', async () => {
  const [input, counts] = [join(root, 'input'), join(root, 'counts')];
  mkdirSync(input);
  for (const part of [1, 2, 3, 4]) writeFileSync(join(input, `${part}.txt`), `warp weft warp\nthread${part}\n`);
  await asAlice(`heddle jar examples.jar wordcount -D mapreduce.job.reduces=2 ${input} ${counts}`);

  const parts = readdirSync(counts).filter((name) => name.startsWith('part-'));
  const lines = parts.flatMap((name) => readFileSync(join(counts, name), 'utf8').split('\n')).filter(Boolean);
  expect(lines.sort()).toEqual(['thread1\t1', 'thread2\t1', 'thread3\t1', 'thread4\t1', 'warp\t8', 'weft\t4']);

  const [id] = /application_\d+_\d+/.exec(await asAlice('heddle application -list -appStates ALL'));
  const logs = await asAlice(`heddle logs -applicationId ${id}`);
  expect(new Set(logs.match(/(?<= on )w\d/g))).toEqual(new Set(['w1', 'w2']));
});

test('each node gives an address that others reach, and both its ports speak only TLS', async () => {
  const { head, w1, laptop } = machines;
  const nodes = await output(head, 'heddle node -list');
  expect(nodes).toMatch(/w1.*10\.77\.0\.2:\d+/);
  expect(nodes).toMatch(/w2.*10\.77\.0\.3:\d+/);
  const { rpc, web } = JSON.parse(w1.log.split('\n').find((line) => line.includes('NodeManager started')));
  const certificate = join(w1.home, '.heddle/nodes/w1/state/tls/certificate.pem');
  expect(await output(laptop, `curl -sS --cacert ${certificate} ${web}/health`)).toBe('ok\n');
  expect(await output(laptop, `curl -sS ${web.replace('https', 'http')}/health`)).toContain('Use https://');
  expect((await laptop.run(`HEDDLE_RM=${rpc} heddle node -list`)).stderr).toContain('speaks TLS');
});

test('curl trusts the certificate that `heddle env` names', async () => {
  const [, certificate] = /--cacert: (.*)/.exec(await output(machines.head, 'heddle env'));
  const url = 'https://10.77.0.1:8088/ws/v1/cluster/metrics';
  const reply = await asAlice(`curl -sS --cacert ${certificate} -H @- ${url} <<<"Authorization: Bearer $HEDDLE_TOKEN"`);
  expect(JSON.parse(reply).clusterMetrics.activeNodes).toBe(2);
});

test("a node's token is in no process's arguments", async () => {
  const printed = await output(machines.head, "heddle join --node '*'");
  const [, token] = /^HEDDLE_TOKEN=(\S+) heddle nodemanager/m.exec(printed);
  const running = await output(machines.w1, 'cat /proc/[0-9]*/cmdline');
  expect(running).toContain('--join');
  expect(running).not.toContain(token.slice(0, 12));
});

test('a node with a wrong pin stops, and says why', async () => {
  const printed = await output(machines.head, "heddle join --node '*'");
  const { status, stderr } = await machines.laptop.run(printed.replace(/#[\w-]{43}/, `#${'A'.repeat(43)}`));
  expect(status).not.toBe(0);
  expect(stderr).toContain('does not hold the pinned key');
});

test.each([
  'resourcemanager -D yarn.resourcemanager.bind-host=0.0.0.0',
  'resourcemanager -D yarn.resourcemanager.webapp.address=10.77.0.4:8088',
  'nodemanager -D yarn.nodemanager.hostname=10.77.0.4',
])('without TLS, %s is refused', async (words) => {
  const { status, stderr } = await machines.laptop.run(`HEDDLE_HOME=plain HEDDLE_TOKEN=unused heddle ${words}`);
  expect(status).not.toBe(0);
  expect(stderr).toMatch(/heddle\.tls\.enabled=true.*heddle\.security\.allow-plaintext=true/);
});

test('the explicit setting lets a daemon listen on the network without TLS', async () => {
  const { laptop, w1 } = machines;
  const settings = '-D yarn.resourcemanager.bind-host=0.0.0.0 -D heddle.security.allow-plaintext=true';
  laptop.start(`HEDDLE_HOME=plain heddle resourcemanager ${settings}`);
  await expect.poll(async () => (await w1.run('curl -s http://10.77.0.4:8088/health')).stdout).toBe('ok\n');
});

test("an operator's certificate is verified by authority and host, by commands, nodes and AppMasters", async () => {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const [certificate, key] = [join(root, 'own.crt'), join(root, 'own.key')];
  writeFileSync(certificate, await selfSigned(privateKey, ['10.77.0.2'], Date.now()));
  writeFileSync(key, privateKey.export({ type: 'pkcs8', format: 'pem' }));
  const { w1, w2 } = machines;
  const trusting = `export HEDDLE_HOME=own NODE_EXTRA_CA_CERTS=${certificate}\n`;
  const files = `-D heddle.tls.certificate-file=${certificate} -D heddle.tls.key-file=${key}`;
  w1.start(`${trusting}heddle resourcemanager --network ${files} -D heddle.tls.resourcemanager-pin=ca`);
  await expect.poll(() => w1.log).toContain('the ResourceManager is up');
  const printed = await output(w1, `${trusting}heddle join --node w2`);
  expect(printed).toContain('10.77.0.2:8032#ca');
  expect((await w2.run(`export HEDDLE_HOME=own\n${printed}`)).stderr).toContain('is not trusted');
  expect((await w1.run(`${trusting}HEDDLE_RM=127.0.0.1:8032#ca heddle node -list`)).stderr).toContain('ALTNAME');
  w2.start(trusting + printed);
  await expect.poll(() => output(w1, `${trusting}heddle node -list`)).toContain('Total Nodes:1');
  expect(await output(w1, `${trusting}heddle shell -shell_command 'echo on $NM_HOST'`)).toContain('on w2');
});

test("on the ResourceManager's machine, a backup and a node need no settings", async () => {
  const { head } = machines;
  expect(await output(head, 'heddle backup saved')).toContain('Saved');
  head.start('heddle nodemanager');
  await expect.poll(() => output(head, 'heddle node -list')).toMatch(/head.*10\.77\.0\.1:\d+/);
});
