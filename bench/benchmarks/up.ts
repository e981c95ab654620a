import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { FREE_PORT_FLAGS } from '../../client/start-cluster.ts';
import { type Benchmark, besideBareNode, millisecondsOf } from '../measure.ts';
import { heddle, LABELS_EXAMPLE } from '../programs.ts';

export const benchmark: Benchmark = {
  about: '`heddle up --detach` of six nodes, in an empty home',
  run: () =>
    besideBareNode(30, async () => {
      const home = mkdtempSync(join(tmpdir(), 'heddle-bench-'));
      const environment = { ...process.env, HEDDLE_HOME: home };
      try {
        return await millisecondsOf(() => heddle(['up', LABELS_EXAMPLE, '--detach', ...FREE_PORT_FLAGS], environment));
      } finally {
        await heddle(['down'], environment);
        rmSync(home, { recursive: true });
      }
    }),
};
