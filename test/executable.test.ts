import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import manifest from '../package.json' with { type: 'json' };

test("the package's executable runs by itself once built", () => {
  expect(execFileSync(manifest.bin.heddle, ['help'], { encoding: 'utf8' })).toContain('Usage: heddle COMMAND');
});
