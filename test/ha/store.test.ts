import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { EtcdServer } from '../../bench/ha/etcd-server.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { Election } from '../../services/resourcemanager/ha/election.ts';
import { Etcd } from '../../services/resourcemanager/ha/etcd.ts';
import { takeOver } from '../../services/resourcemanager/ha/take-over.ts';
import { EtcdStore } from '../../services/resourcemanager/store/etcd-store.ts';
import { Sandbox } from '../cluster/harness.ts';

let server: EtcdServer;
beforeAll(async () => {
  server = await EtcdServer.start();
});
afterAll(() => server?.stop());

const newCluster = (on = server, more = {}) =>
  Configuration.of({
    'heddle.etcd.endpoints': on.endpoints.join(),
    'yarn.resourcemanager.cluster-id': randomUUID(),
    ...more,
  });

async function lead(configuration) {
  const etcd = new Etcd(configuration);
  const election = new Election(etcd, 'test', 60);
  onTestFinished(async () => {
    await election.resign().catch(() => {});
    etcd.close();
  });
  const leadership = await election.stand();
  const store = new EtcdStore(etcd, leadership);
  return {
    etcd,
    election,
    leadership,
    store,
    commit: promisify(store.commit.bind(store)),
    contents: async (prefix = '') => (await store.scan(prefix)).map(({ key, value }) => [key, `${value}`]),
    names: async () => {
      const { kvs } = await etcd.call(({ kv }) => kv.range({ ...etcd.range(''), keys_only: true }));
      return kvs.map(({ key }) => etcd.nameOf(key));
    },
  };
}

const put = (key, text) => ({ kind: 'put', key, value: Buffer.from(text) });
const many = (count, text) => Array.from({ length: count }, (_, index) => put(`k/${10000 + index}/`, text));
const contentsOf = (writes) => writes.map(({ key, value }) => [key, `${value}`]);
const failure = (code) => ({ reason: { code } });

test('any commits leave what applying their writes in order would', async () => {
  const { commit, contents } = await lead(newCluster());
  const key = fc.tuple(fc.constantFrom('a', 'ab', 'é'), fc.nat(150)).map((parts) => `${parts.join('/')}/`);
  const write = fc.oneof(
    { weight: 60, arbitrary: fc.tuple(key, fc.string()).map(([name, text]) => put(name, text)) },
    { weight: 10, arbitrary: key.map((name) => ({ kind: 'delete', key: name })) },
    {
      weight: 1,
      arbitrary: fc.constantFrom('a/', 'ab/', 'é/', 'a/1').map((prefix) => ({ kind: 'deleteAll', prefix })),
    },
  );
  const model = new Map();
  for (const writes of fc.sample(fc.array(write, { maxLength: 400, size: 'max' }), { seed: 7, numRuns: 40 })) {
    for (const each of writes) {
      if (each.kind === 'put') model.set(each.key, `${each.value}`);
      else if (each.kind === 'delete') model.delete(each.key);
      else for (const name of model.keys()) if (name.startsWith(each.prefix)) model.delete(name);
    }
    await commit(writes);
    expect(await contents()).toEqual([...model].sort(([a], [b]) => (a < b ? -1 : 1)));
  }
});

test("a commit far above etcd's limits lands whole, and readers never see a part of it", async () => {
  const { commit, store, names } = await lead(newCluster());
  const writes = [...many(5000, 'small'), ...many(40, 'x'.repeat(256 * 1024))];
  let isDone = false;
  const done = commit(writes).finally(() => {
    isDone = true;
  });
  const counts = new Set();
  while (!isDone) counts.add((await store.scan('')).length);
  await done;
  const entries = await store.scan('');
  expect(counts.add(entries.length)).toEqual(new Set([0, 5000]));
  expect(entries.filter(({ value }) => value.length === 256 * 1024)).toHaveLength(40);
  expect((await names()).filter((name) => !name.startsWith('records/'))).toEqual(['head', 'leader']);
});

test('a leader that dies at any step of a large commit leaves all of it or none', async () => {
  const before = [...many(10, 'old'), put('z/1/', 'old')];
  const writes = [{ kind: 'deleteAll', prefix: 'z/' }, ...many(300, 'new')];
  const outcomes = [];
  // Three batches are staged, committed, applied and cleared away in eight transactions.
  for (let steps = 0; steps < 8; steps++) {
    const configuration = newCluster();
    const first = await lead(configuration);
    await first.commit(before);
    const write = first.leadership.write.bind(first.leadership);
    let left = steps;
    vi.spyOn(first.leadership, 'write').mockImplementation((...args) =>
      left-- > 0 ? write(...args) : Promise.reject(new Error('died')),
    );
    await expect(first.commit(writes)).rejects.toThrow('died');
    await first.election.resign();

    const second = await lead(configuration);
    const found = await second.contents();
    outcomes.push(found.length === before.length ? 'none' : 'all');
    expect(found).toEqual(contentsOf(outcomes.at(-1) === 'none' ? before : writes.slice(1)));
    await second.commit([put('zz/', 'next')]);
    expect(await second.contents()).toEqual([...found, ['zz/', 'next']]);
    expect((await second.names()).filter((name) => name.startsWith('journal'))).toEqual([]);
  }
  expect(outcomes.join(' ')).toBe('none none none none all all all all');
});

test('etcd itself refuses a replaced leader that believes it still leads', async () => {
  const configuration = newCluster();
  const old = await lead(configuration);
  await old.commit([put('a/', 'first')]);
  await old.etcd.call(({ kv }) => kv.deleteRange({ key: old.etcd.key('leader') }));
  const next = await lead(configuration);
  expect(old.leadership.isHeld()).toBe(true);
  await expect(old.commit([put('a/', 'stale')])).rejects.toMatchObject(failure('LEADERSHIP_LOST'));
  expect(old.leadership.isHeld()).toBe(false);
  expect(await next.contents()).toEqual([['a/', 'first']]);
});

test('a write that timed out cannot land after a later one', async () => {
  const { commit, contents, leadership } = await lead(newCluster());
  await commit([put('a/', '1')]);
  const write = vi.spyOn(leadership, 'write').mockRejectedValueOnce(new Error('timed out'));
  await expect(commit([put('a/', '2')])).rejects.toThrow('timed out');
  await commit([put('a/', '3')]);
  await leadership.write(...write.mock.calls[0]);
  expect(await contents()).toEqual([['a/', '3']]);
});

test('a record that etcd could never take is refused before anything is written', async () => {
  const { commit, contents } = await lead(newCluster());
  const writes = [...many(200, 'small'), put('z/', 'x'.repeat(2 ** 20))];
  await expect(commit(writes)).rejects.toMatchObject(failure('ETCD_RECORD_TOO_LARGE'));
  expect(await contents()).toEqual([]);
});

const SMALL = { flags: [`--quota-backend-bytes=${8 * 2 ** 20}`, '--backend-batch-interval=10ms'] };
const QUARTER_MIB = 'x'.repeat(256 * 1024);

test('with compaction, five times its quota passes through etcd', async () => {
  const small = await EtcdServer.start(SMALL);
  onTestFinished(() => small.stop());
  const { commit, store, etcd } = await lead(newCluster(small));
  for (let round = 0; round < 160; round++) {
    await commit([put('a/', QUARTER_MIB)]);
    await store.compact();
  }
  expect(Number((await etcd.call(({ maintenance }) => maintenance.status())).dbSize)).toBeLessThan(8 * 2 ** 20);
});

test('a full etcd is named, can still be read, and takes the same commit once it has room', async () => {
  const small = await EtcdServer.start(SMALL);
  onTestFinished(() => small.stop());
  const { commit, contents, store, etcd } = await lead(newCluster(small));
  await commit([put('kept/', 'accepted')]);
  const fill = async () => {
    for (let round = 0; round < 200; round++) await commit([put('a/', QUARTER_MIB)]);
  };
  await expect(fill()).rejects.toMatchObject({ reason: { code: 'ETCD_FULL', retryable: true } });
  expect(await contents('kept/')).toEqual([['kept/', 'accepted']]);
  const writes = many(300, 'later');
  await expect(commit(writes)).rejects.toMatchObject(failure('ETCD_FULL'));

  await store.compact();
  const { header } = await etcd.call(({ kv }) => kv.range({ key: etcd.key('head') }));
  await etcd.call(async ({ kv, maintenance }) => {
    await kv.compact({ revision: header.revision, physical: true });
    await maintenance.defragment();
    await maintenance.alarm({ action: 'Deactivate', memberID: header.member_id, alarm: 'Nospace' });
  });
  await commit(writes);
  expect(await contents('k/')).toEqual(contentsOf(writes));
});

test('a command can take over a cluster only while nobody leads it', async () => {
  const configuration = newCluster();
  const taken = await takeOver(configuration);
  await taken.setSecret(Buffer.from('secret'));
  expect(`${await taken.secret()}`).toBe('secret');
  await expect(takeOver(configuration)).rejects.toMatchObject(failure('ETCD_HAS_LEADER'));
  await taken.close();
  expect((await lead(configuration)).leadership.isHeld()).toBe(true);
});

test('an etcd that demands a client certificate takes ours, and refuses a caller without one', async () => {
  const sandbox = new Sandbox();
  onTestFinished(() => sandbox.stop());
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(sandbox.root, name));
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=etcd -addext subjectAltName=IP:127.0.0.1'.split(' ');
  execFileSync('openssl', [...request, '-out', cert, '-keyout', key], { stdio: 'ignore' });
  const flags = ['--client-cert-auth', `--cert-file=${cert}`, `--key-file=${key}`, `--trusted-ca-file=${cert}`];
  const guarded = await EtcdServer.start({ scheme: 'https', flags });
  onTestFinished(() => guarded.stop());
  const trusting = newCluster(guarded, { 'heddle.etcd.ca-file': cert });
  await expect(lead(trusting)).rejects.toMatchObject(failure('ETCD_UNAVAILABLE'));
  const { commit, contents } = await lead(
    trusting.with({ 'heddle.etcd.cert-file': cert, 'heddle.etcd.key-file': key }),
  );
  await commit([put('a/', 'private')]);
  expect(await contents()).toEqual([['a/', 'private']]);
});
