import { once } from 'node:events';
import { mkdirSync, watch } from 'node:fs';
import { join } from 'node:path';
import { startCluster } from '../../client/start-cluster.ts';
import { type Benchmark, besideBareNode, millisecondsOf } from '../measure.ts';
import { heddle, LABELS_EXAMPLE } from '../programs.ts';

export const benchmark: Benchmark = {
  about: 'from starting `heddle shell` until its task creates a file',
  async run() {
    const cluster = await startCluster({ folder: LABELS_EXAMPLE });
    const marks = join(cluster.home, 'marks');
    mkdirSync(marks);
    const watcher = watch(marks);
    try {
      return await besideBareNode(10, async () => {
        const marked = once(watcher, 'change');
        const args = ['shell', '-shell_env', `MARKS=${marks}`, '-shell_command', ': > "$MARKS/$CONTAINER_ID"'];
        const timed = millisecondsOf(() => marked);
        await heddle(args, cluster.environment);
        return timed;
      });
    } finally {
      watcher.close();
      await cluster.stop();
    }
  },
};
