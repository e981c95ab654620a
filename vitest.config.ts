import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const REGISTRY_CA_CERTS = process.env.NODE_EXTRA_CA_CERTS ?? '';
// With it, Node parses every root certificate at start. That is a tenth of a second for each of thousands of processes.
delete process.env.NODE_EXTRA_CA_CERTS;

const CAPPED = 'test/lib/limits.test.ts';
/** The longest faults on real processes, which would take `npm test` past five minutes on a slow machine. */
const FAULTS = ['test/chaos/run.test.ts', 'test/cluster/{full-store,mapreduce-disks,mapreduce-faults}.test.ts'];

// Many tests wait for other processes, so one worker more than there are cores keeps them all busy.
// Projects that differ in their count of workers must be in different groups.
const ON_EVERY_CORE = { maxWorkers: Math.min(availableParallelism() + 1, 8), sequence: { groupOrder: 1 } };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'main',
          ...ON_EVERY_CORE,
          // Files share their worker's modules, which are loaded and optimized once. So none may use `vi.mock`.
          isolate: false,
          include: ['test/**/*.test.ts'],
          exclude: [
            CAPPED,
            ...FAULTS,
            'test/compose/**',
            'test/ha/**',
            'test/install/**',
            'test/python/**',
            'test/root/**',
            'test/spark/**',
            'test/web/**',
          ],
          testTimeout: 60_000,
          hookTimeout: 60_000,
          expect: { poll: { timeout: 30_000, interval: 20 } },
        },
      },
      {
        test: {
          name: 'capped',
          ...ON_EVERY_CORE,
          include: [CAPPED],
          testTimeout: 60_000,
          execArgv: ['--max-old-space-size=96'],
        },
      },
      {
        test: {
          name: 'faults',
          include: FAULTS,
          testTimeout: 120_000,
          hookTimeout: 60_000,
          expect: { poll: { timeout: 30_000, interval: 50 } },
        },
      },
      {
        test: {
          name: 'ha',
          include: ['test/ha/**/*.test.ts'],
          testTimeout: 120_000,
          hookTimeout: 60_000,
          expect: { poll: { timeout: 30_000, interval: 50 } },
        },
      },
      {
        test: {
          name: 'root',
          include: ['test/root/**/*.test.ts'],
          testTimeout: 120_000,
          hookTimeout: 120_000,
          expect: { poll: { timeout: 30_000, interval: 50 } },
        },
      },
      {
        test: {
          name: 'install',
          include: ['test/install/**/*.test.ts'],
          env: { REGISTRY_CA_CERTS },
          testTimeout: 120_000,
          hookTimeout: 600_000,
          expect: { poll: { timeout: 30_000, interval: 50 } },
        },
      },
      { test: { name: 'python', include: ['test/python/**/*.test.ts'], testTimeout: 60_000 } },
      {
        test: {
          name: 'web',
          include: ['test/web/**/*.test.ts'],
          testTimeout: 120_000,
          hookTimeout: 120_000,
          expect: { poll: { timeout: 30_000, interval: 50 } },
        },
      },
      {
        test: {
          name: 'spark',
          include: ['test/spark/**/*.test.ts'],
          globalSetup: 'test/spark/install.ts',
          // One Spark job keeps two cores busy.
          fileParallelism: false,
          testTimeout: 300_000,
          hookTimeout: 300_000,
          expect: { poll: { timeout: 120_000, interval: 100 } },
        },
      },
      {
        test: {
          name: 'compose',
          include: ['test/compose/**/*.test.ts'],
          testTimeout: 180_000,
          hookTimeout: 600_000,
          expect: { poll: { timeout: 60_000, interval: 250 } },
        },
      },
    ],
    maxWorkers: 2,
  },
});
