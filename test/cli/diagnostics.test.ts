import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { detailOf } from '../../lib/reasons/diagnostics.ts';

const HEAD = 'Container exited with a non-zero exit code 1.';

test.each([
  ['throw new TypeError("no luck")', ': TypeError: no luck'],
  ['require("fs").readFileSync("/no/such")', ": Error: ENOENT: no such file or directory, open '/no/such'"],
  ['process.exit(1)', '.'],
])('the cause is picked out of what Node prints for %s', (script, expected) => {
  const { stderr } = spawnSync(process.execPath, ['-e', script], { encoding: 'utf8' });
  expect(detailOf(`${HEAD}\n${stderr}`, 1)).toBe(expected);
});

test("otherwise it is stderr's last line", () => {
  expect(detailOf(`${HEAD}\nTraceback:\n  File "a.py"\nKeyError: 'x'\n`, 1)).toBe(": KeyError: 'x'");
});
