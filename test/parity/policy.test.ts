import { readdirSync, readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { HADOOP_POLICY, HEDDLE_POLICY, type Policy } from '../../lib/policy.ts';
import { scenarioOf } from '../../parity/generate/scenarios.ts';
import { askHeddle } from '../../parity/heddle.ts';

/** How each field's row in docs/differences.md begins. */
const ROWS: Record<Exclude<keyof Policy, 'name'>, string> = {
  grantsAtUserLimit: 'User limit',
  floatShares: 'A share of a total',
  acceptsZeroCeiling: "A label on which the queue's maximum is zero",
  refusesOldForms: 'Harmless old forms',
  hadoopRefresh: 'A refresh',
  countsBorrowed: 'Borrowed containers',
  borrowsAfterMisses: 'Who borrows first',
  savesRoomAnywhere: 'A large container that is first in line',
  admitsBlindly: 'An AppMaster that no node could run',
  admitsByLastOffer: 'When waiting jobs are admitted',
  measuresByCluster: 'The dominant resource',
  looseAmounts: 'Maxima written as amounts',
  acceptsMaximumAbove100: 'A maximum above 100',
  ignoresEmptyMasterLabel: "An AppMaster's empty label",
  preemption: 'Preemption',
  blacklist: 'Blacklisting',
  setsNodesAside: 'A node that several jobs blame',
};

test('the fields of the policy are the rows that the manual marks for compat mode', () => {
  const topics = readFileSync('docs/differences.md', 'utf8')
    .split('\n## ')
    .find((section) => section.startsWith('What compat mode changes back'))
    .match(/^\|.*/gm)
    .slice(2)
    .map((row) => row.replace(/^\| \[?/, ''));
  const fields = Object.keys(HEDDLE_POLICY).filter((field) => field !== 'name');
  const documented = topics.map((topic) => fields.find((field) => topic.startsWith(ROWS[field])) ?? topic);
  expect(documented.sort()).toEqual(fields.sort());
});

/** Each policy keeps only its name. */
function swapFields() {
  const heddle = { ...HEDDLE_POLICY };
  Object.assign(HEDDLE_POLICY, HADOOP_POLICY, { name: 'heddle' });
  Object.assign(HADOOP_POLICY, heddle, { name: 'hadoop' });
}

test("every difference between the modes goes when the default mode is given Hadoop's fields", () => {
  const scenarios = Array.from({ length: 60 }, (_, seed) => scenarioOf(seed + 1));
  const answers = (mode: Policy['name']) => scenarios.map((scenario) => askHeddle(scenario, mode));
  const [usual, compat] = [answers('heddle'), answers('hadoop')];
  expect(usual).not.toEqual(compat);

  swapFields();
  onTestFinished(swapFields);
  expect(answers('heddle')).toEqual(compat);
  expect(answers('hadoop')).toEqual(usual);
});

test("nothing is decided by the mode's key or name, which are only checked, passed on and shown", () => {
  const readers = (pattern: RegExp) =>
    ['cli', 'client', 'lib', 'services', 'sim']
      .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => `${folder}/${file}`))
      .filter((file) => file.endsWith('.ts') && pattern.test(readFileSync(file, 'utf8')))
      .sort();
  expect(readers(/Keys\.compat\b|'heddle\.compat'/)).toEqual([
    'cli/check/examine.ts',
    'cli/simulate/setup.ts',
    'lib/config/keys/cluster.ts',
    'lib/policy.ts',
    'sim/hunt/layout.ts',
  ]);
  expect(readers(/policy\.name\s*[!=?]|[!=]=\s*([\w.]*policy\.name|\w+_POLICY)|switch \([\w.]*policy\.name/i)).toEqual(
    [],
  );
});
