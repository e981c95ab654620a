import { expect, test } from 'vitest';
import { AwakeClock } from '../../../services/resourcemanager/core/awake-clock.ts';

test.each([
  ['a tick that is a little late counts in full', [1400, 2400], 2400],
  ['each suspension counts as one tick, so that a few of them expire nobody', [2500, 3500, 8700], 3000],
  ['a clock that is set back takes nothing off', [1000, -5000, -4000], 2000],
])('%s', (_, ticksMs, awakeMs) => {
  const clock = new AwakeClock(1000, 0);
  for (const nowMs of ticksMs) clock.tick(nowMs);
  expect(clock.now).toBe(awakeMs);
});
