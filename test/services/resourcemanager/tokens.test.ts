import { expect, test } from 'vitest';
import { claimsOf, issueToken, keyIdOf, passwordOf } from '../../../lib/auth/tokens.ts';
import { Configuration } from '../../../lib/config/configuration.ts';
import { Ask, IssueTokenRequest, Submission } from '../../../lib/protocol/messages.ts';
import { resource } from '../../../lib/resources.ts';
import { MOST_KEYS, retireKeys, rotateKey } from '../../../services/resourcemanager/core/access/keys.ts';
import {
  authenticate,
  issue,
  listTokens,
  MOST_TOKENS,
  revoke,
} from '../../../services/resourcemanager/core/access/tokens.ts';
import { endFor } from '../../../services/resourcemanager/core/applications/endings.ts';
import { failAttemptFor } from '../../../services/resourcemanager/core/applications/interventions.ts';
import { SimulatedCluster } from '../../../sim/cluster.ts';
import { ScriptedMaster } from '../../../sim/scripted-master.ts';

const ADMIN = { user: 'root', groups: [], role: 'admin' };

function outcomeOf(action) {
  try {
    action();
    return 'good';
  } catch (error) {
    return error.reason.code;
  }
}

function createRig() {
  const cluster = new SimulatedCluster(Configuration.of({}));
  let count = 0;
  const random = () => `${++count}`;
  const call = (input) => {
    const result = cluster.call(input);
    cluster.clock.advance(100);
    return result;
  };
  return {
    cluster,
    call,
    random,
    issue: (fields, by = ADMIN) => call((state) => issue(state, by, IssueTokenRequest.create(fields), random())),
    rotate: (by = ADMIN) => call((state) => rotateKey(state, by, random)),
    retire: (force = false, by = ADMIN) => call((state) => retireKeys(state, by, force)),
    check: (token) => outcomeOf(() => cluster.call((state) => authenticate(state, token))),
    /** An application on n1, whose AppMaster holds one container. */
    run() {
      const master = new ScriptedMaster();
      if (cluster.nodes.size === 0) cluster.addNode({ name: 'n1', resource: resource(16_384, 16) });
      const id = cluster.submit(Submission.create({ masterSpec: { command: 'scripted' } }), { master });
      cluster.clock.advance(100);
      const grant = () => {
        master.ask(Ask.create({ id: ++count, count: 1 }));
        cluster.clock.advance(1000);
        return [...master.held.values()].at(-1);
      };
      const atNode = (token) => outcomeOf(() => cluster.nodes.get('n1').startContainers({ containers: [] }, token));
      const end = () =>
        call((state) => endFor(state, state.applications.get(id), 'KILLED', { code: 'KILLED_WITH_KEY', user: '' }));
      return { id, first: grant(), grant, atNode, end, state: () => cluster.report(id).state };
    },
  };
}

test('expired, revoked and altered tokens fail, before and after a restart', () => {
  const rig = createRig();
  const [kept, brief, revoked] = [0, 5000, 0].map((lifetimeMs) => rig.issue({ name: 'ada', lifetimeMs }));
  expect([kept, brief, revoked].map(({ token }) => rig.check(token))).toEqual(['good', 'good', 'good']);
  rig.call((state) => revoke(state, ADMIN, revoked.record.id));
  rig.cluster.clock.advance(5000);
  const altered = (claims) =>
    `${Buffer.from(JSON.stringify({ ...claimsOf(kept.token), ...claims })).toString('base64url')}.${kept.token.split('.')[1]}`;
  const changes = [{ role: 'admin' }, { groups: ['wheel'] }, { id: undefined }, { keyId: 1 }, { keyId: -1 }];
  const forged = [...changes.map(altered), issueToken(Buffer.alloc(32, 1), ADMIN), '.', 'bnVsbA.x'];
  for (let start = 0; start < 2; start++, rig.cluster.startResourceManager()) {
    expect([kept, brief, revoked].map(({ token }) => rig.check(token))).toEqual([
      'good',
      'TOKEN_EXPIRED',
      'TOKEN_REVOKED',
    ]);
    expect(new Set(forged.map(rig.check))).toEqual(new Set(['BAD_TOKEN']));
  }
  expect(JSON.stringify(rig.call(listTokens))).not.toContain(kept.token.split('.')[1]);
});

test("a token's password follows from its identifier alone, under any key", () => {
  const rig = createRig();
  const first = rig.issue({ name: 'ada' });
  rig.rotate();
  for (const { token } of [first, rig.issue({ name: 'ada' })]) {
    const [identifier, password] = token.split('.');
    expect(rig.call(({ keys }) => passwordOf(keys.keyWith(keyIdOf(`${identifier}.`)), identifier))).toBe(password);
  }
});

test.each([
  [{ role: 'master', name: 'ada' }, 'BAD_REQUEST'],
  [{ name: '../ada' }, 'BAD_USER_NAME'],
  [{ name: 'ada', groups: ['a b'] }, 'BAD_REQUEST'],
  [{ name: 'ada', groups: Array(1001).fill('g') }, 'BAD_REQUEST'],
  [{ name: 'ada', groups: Array(1000).fill('g') }, 'good'],
  [{ name: 'ada', labels: ['X'] }, 'BAD_REQUEST'],
  [{ name: 'ada', lifetimeMs: -1 }, 'BAD_REQUEST'],
  [{ role: 'node', name: '' }, 'BAD_REQUEST'],
  [{ role: 'node', name: '*', labels: ['*'] }, 'good'],
])('request %# for a token is judged', (fields, outcome) => {
  expect(outcomeOf(() => createRig().issue(fields))).toBe(outcome);
});

test('tokens and keys are bounded, and a revoked token that makes room stays void', () => {
  const rig = createRig();
  const { token, record } = rig.issue({ name: 'ada' });
  rig.call(({ tokens }) => {
    while (tokens.size < MOST_TOKENS) tokens.set(`filler${tokens.size}`, record);
  });
  expect(outcomeOf(() => rig.issue({ name: 'bob' }))).toBe('TOO_MANY_TOKENS');
  rig.call((state) => revoke(state, ADMIN, record.id));
  expect([rig.check(rig.issue({ name: 'bob' }).token), rig.check(token)]).toEqual(['good', 'TOKEN_REVOKED']);
  for (let keys = 1; keys < MOST_KEYS; keys++) rig.rotate();
  expect(outcomeOf(rig.rotate)).toBe('TOO_MANY_KEYS');
});

test('a rotation stops nothing, and a retirement voids the old key for good', () => {
  const rig = createRig();
  const old = rig.run();
  const { token } = rig.issue({ name: 'ada' });
  const leaked = rig.call(({ secret }) => issueToken(secret, ADMIN));
  expect(outcomeOf(rig.retire)).toBe('NO_KEY_TO_RETIRE');
  expect(rig.rotate()).toMatchObject({ keyId: 1, applicationIds: [old.id], nodes: [] });
  const young = rig.run();
  const tokens = [old.first, old.grant(), young.first].map(({ nodeToken }) => nodeToken);
  expect(tokens.map(keyIdOf)).toEqual([0, 1, 1]);
  expect([...tokens.map(old.atNode), rig.check(token), rig.check(leaked)]).toEqual(Array(5).fill('good'));
  expect(outcomeOf(rig.retire)).toBe('OLD_KEY_IN_USE');

  expect(rig.retire(true)).toMatchObject({ retiredKeyIds: [0], applicationIds: [old.id], nodes: [] });
  expect([old.state(), young.state()]).toEqual(['KILLED', 'RUNNING']);
  expect([old.atNode(tokens[0]), young.atNode(young.grant().nodeToken)]).toEqual(['KEY_RETIRED', 'good']);
  rig.cluster.startResourceManager();
  rig.cluster.clock.advance(20_000);
  expect([rig.check(token), rig.check(leaked), young.state()]).toEqual(['KEY_RETIRED', 'KEY_RETIRED', 'RUNNING']);
});

test('an admin under the old key can neither get the new one nor undo the rotation', () => {
  const rig = createRig();
  const old = { ...ADMIN, keyId: 0 };
  const own = rig.issue({ name: 'ada', role: 'admin' });
  const renewed = rig.rotate(rig.call((state) => authenticate(state, own.token))).token;
  const tries = [
    () => rig.issue({ name: 'eve' }, old),
    () => rig.rotate(old),
    () => rig.retire(true, old),
    () => rig.call((state) => revoke(state, old, own.record.id)),
  ];
  expect(tries.map(outcomeOf)).toEqual(Array(4).fill('KEY_ROTATED'));
  rig.retire();
  expect([rig.check(own.token), rig.check(renewed)]).toEqual(['KEY_RETIRED', 'good']);
});

test("an AppMaster's token for a node dies with its attempt and with its application", () => {
  const rig = createRig();
  const job = rig.run();
  const replayed = job.first.nodeToken;
  rig.call((state) => failAttemptFor(state, ADMIN, state.applications.get(job.id).record.attempts[0].id));
  rig.cluster.clock.advance(5000);
  const current = rig.call(({ applications }) => applications.get(job.id).nodeTokens.get('n1'));
  expect([replayed, current].map(job.atNode)).toEqual(['ATTEMPT_OVER', 'good']);
  const node = rig.cluster.nodes.get('n1');
  node.crash();
  node.restart();
  rig.cluster.clock.advance(5000);
  expect([replayed, current].map(job.atNode)).toEqual(['ATTEMPT_OVER', 'good']);
  job.end();
  rig.cluster.clock.advance(60_000);
  expect(job.atNode(current)).toBe('APPLICATION_OVER');
});
