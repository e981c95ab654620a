import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { table } from '../../cli/output.ts';
import { Soak } from '../../sim/soak.ts';
import { type Benchmark, verdict } from '../measure.ts';

const JOBS = 20_000;
const STAGES = 5;
const MOST_GROWTH = 0.05;

export const benchmark: Benchmark = {
  about: `memory and the store over ${JOBS} short jobs in the simulator`,
  run() {
    setFlagsFromString('--expose-gc');
    const collectGarbage: () => void = runInNewContext('gc');
    const soak = new Soak(2000);
    const stages = Array.from({ length: STAGES }, (_, stage) => {
      soak.run(JOBS / STAGES);
      const measured = soak.measure();
      collectGarbage();
      return { jobs: ((stage + 1) * JOBS) / STAGES, heapBytes: process.memoryUsage().heapUsed, ...measured };
    });
    const [first, last] = [stages[0], stages.at(-1)];
    const fields = ['heapBytes', 'entries', 'storeRecords', 'storeBytes', 'nodeRecords'] as const;
    const growth = Math.max(...fields.map((field) => (first && last ? last[field] / first[field] - 1 : 0)));
    const lines = table(
      [
        { title: 'Jobs', cell: ({ jobs }) => jobs },
        { title: 'Heap, MB', cell: ({ heapBytes }) => (heapBytes / 2 ** 20).toFixed(1) },
        { title: 'Entries in memory', cell: ({ entries }) => entries },
        { title: 'Store records', cell: ({ storeRecords }) => storeRecords },
        { title: 'Store, KB', cell: ({ storeBytes }) => Math.round(storeBytes / 1024) },
        { title: "Nodes' records", cell: ({ nodeRecords }) => nodeRecords },
      ],
      stages,
    );
    const aim = `the aim of under ${100 * MOST_GROWTH}% is ${verdict(growth < MOST_GROWTH)}`;
    return [...lines, `the most that any grew after the first row is ${(100 * growth).toFixed(1)}%; ${aim}`];
  },
};
