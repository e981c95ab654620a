import { expect, test } from 'vitest';
import { explain, HeddleError } from '../../../lib/reasons/reasons.ts';
import { Callers, FRESH_MS, MOST_VERDICTS, OUTAGE_MS } from '../../../services/nodemanager/http/callers.ts';

function rig(expiresMs) {
  const world = { nowMs: 0, asked: 0, isAway: false, refuses: false };
  const identify = async ({ token }) => {
    world.asked++;
    if (world.isAway) throw new HeddleError({ code: 'STANDBY', address: 'rm', problem: '' });
    if (world.refuses) return { outcome: { $case: 'refusal', value: explain({ code: 'BAD_TOKEN' }) } };
    return { outcome: { $case: 'caller', value: { user: token, groups: [], role: 'user', expiresMs } } };
  };
  const callers = new Callers(identify, { now: () => world.nowMs });
  const outcomeOf = (token) =>
    callers.authenticate(token).then(
      ({ user }) => user,
      ({ reason }) => reason.code,
    );
  return { world, outcomeOf };
}

test('one question serves a token until the answer is stale, and then a refusal holds even in an outage', async () => {
  const { world, outcomeOf } = rig();
  await Promise.all([outcomeOf('alice'), outcomeOf('alice')]);
  Object.assign(world, { refuses: true, nowMs: FRESH_MS - 1 });
  expect([await outcomeOf('alice'), world.asked]).toEqual(['alice', 1]);
  world.nowMs = FRESH_MS;
  expect(await outcomeOf('alice')).toBe('BAD_TOKEN');
  world.isAway = true;
  expect(await outcomeOf('alice')).toBe('STANDBY');
});

test('a known caller outlasts a short outage, and not a long one', async () => {
  const { world, outcomeOf } = rig();
  await outcomeOf('alice');
  Object.assign(world, { isAway: true, nowMs: OUTAGE_MS - 1 });
  expect([await outcomeOf('alice'), await outcomeOf('bob')]).toEqual(['alice', 'STANDBY']);
  world.nowMs = OUTAGE_MS;
  expect(await outcomeOf('alice')).toBe('STANDBY');
});

test('a remembered token expires on time', async () => {
  const { world, outcomeOf } = rig(5);
  expect(await outcomeOf('alice')).toBe('alice');
  world.nowMs = 5;
  expect(await outcomeOf('alice')).toBe('TOKEN_EXPIRED');
});

test.each([
  { refuses: false, left: 'STANDBY' },
  { refuses: true, left: 'alice' },
])('only real tokens push out the oldest (others refused: $refuses)', async ({ refuses, left }) => {
  const { world, outcomeOf } = rig();
  await outcomeOf('alice');
  world.refuses = refuses;
  for (let count = 0; count < MOST_VERDICTS; count++) await outcomeOf(`user${count}`);
  world.isAway = true;
  expect(await outcomeOf('alice')).toBe(left);
});
