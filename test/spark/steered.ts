// The test's side of jobs/Steered.java.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';

/** The numbers below 10,000, summed by last digit. */
const SUMS = Array.from({ length: 10 }, (_, digit) => 4_995_000 + 1000 * digit);

export type SteeredJob = Awaited<ReturnType<typeof startSteered>>;

export async function startSteered(spark, flags, environment) {
  const root = mkdtempSync(join(spark.cluster.root, 'steered-'));
  const submission = spark.submit([...flags, '--class', 'Steered', spark.jar, root], environment);
  const id = await submission.id();
  let rounds = 0;

  /** Starts a shuffle, whose reducers wait until `expectRightAnswer`. */
  function shuffle() {
    const folder = join(root, String(rounds++));
    mkdirSync(join(root, 'draft/executors'), { recursive: true });
    renameSync(join(root, 'draft'), folder);
    const read = (...path) => readFileSync(join(folder, ...path), 'utf8');

    return {
      /** Resolves to all the executors that have held a reducer, oldest first, once there are `count`. */
      async reaches(count) {
        const ids = () => readdirSync(join(folder, 'executors')).sort();
        await submission.until(() => ids().length >= count);
        return Promise.all(
          ids().map(async (containerId) => {
            const [pid, scratch] = read('executors', containerId).split('\n');
            const { node } = await spark.cluster.client.applications.getContainer({ containerId });
            return { containerId, node, scratch: scratch.slice(1, -1).split(', '), pid: Number(pid) };
          }),
        );
      },
      failOn: ({ containerId }) => writeFileSync(join(folder, 'bad'), containerId),
      async expectRightAnswer() {
        writeFileSync(join(folder, 'gate'), '');
        await submission.until(() => existsSync(join(folder, 'answer')));
        expect(JSON.parse(read('answer'))).toEqual(SUMS);
      },
    };
  }

  /** Resolves to the last report. */
  async function finish() {
    writeFileSync(join(root, 'stop'), '');
    await submission.succeeds();
    return spark.cluster.client.waitFor(id);
  }

  return { id, shuffle, finish };
}
