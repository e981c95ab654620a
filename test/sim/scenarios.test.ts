// `npx vitest run test/sim/scenarios -u` writes each scenario's output afresh, to be reviewed as a diff.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runScenario } from '../../sim/scenario/run.ts';

const folder = join(import.meta.dirname, 'scenarios');
const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.txt'));

test.each(names)('%s', async (name) => {
  const path = join(folder, name);
  await expect(runScenario(readFileSync(path, 'utf8'))).toMatchFileSnapshot(path);
});
