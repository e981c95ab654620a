// A long stream of short jobs on one cluster that is never restarted, to show whatever grows without bound.
import { shellSubmission } from '../client/shell-job.ts';
import { Configuration } from '../lib/config/configuration.ts';
import { resource } from '../lib/resources.ts';
import { endFor } from '../services/resourcemanager/core/applications/endings.ts';
import { findApplication } from '../services/resourcemanager/core/applications/find.ts';
import { SimulatedCluster } from './cluster.ts';

const NODES = ['n1', 'n2', 'n3'];
const TASK_MS = 200;
/** After this many jobs, their mishaps repeat. */
const CYCLE = 20;

export class Soak {
  private readonly cluster: SimulatedCluster;
  private submitted = 0;

  /** `gapMs` is the time between jobs. A node remembers one for an hour. */
  constructor(
    private readonly gapMs: number,
    settings: Record<string, string> = {},
  ) {
    this.cluster = new SimulatedCluster(Configuration.of(settings), { audits: false, impliesBeats: true });
    for (const name of NODES) this.cluster.addNode({ name, resource: resource(8192, 8) });
    this.cluster.clock.advance(0);
  }

  run(jobs: number): void {
    for (let count = 0; count < jobs; count++) this.runJob(++this.submitted);
  }

  measure() {
    const records = this.cluster.disk.scan('');
    return {
      entries: countReachable(this.cluster),
      storeRecords: records.length,
      storeBytes: records.reduce((bytes, { key, value }) => bytes + key.length + value.length, 0),
      nodeRecords: [...this.cluster.nodes.values()].reduce((count, { disk }) => count + disk.size, 0),
    };
  }

  /** Each has a user of its own. In each cycle one fails, one loses its AppMaster, one is killed and a link breaks. */
  private runJob(number: number): void {
    const { cluster } = this;
    const turn = number % CYCLE;
    const submission = shellSubmission({ command: 'pretend', taskCount: 2 }, cluster.configuration);
    const id = cluster.submit(
      { ...submission, user: `user${number}`, requestId: String(number) },
      { task: () => ({ durationMs: TASK_MS, exitCode: turn === 1 ? 1 : 0 }) },
    );
    cluster.clock.advance(TASK_MS / 2);
    if (turn === 2) cluster.masters.get(id)?.kill();
    if (turn === 3) {
      const cause = { code: 'KILLED_BY_USER', user: 'admin', diagnostics: '' } as const;
      cluster.call((state) => endFor(state, findApplication(state, id), 'KILLED', cause));
    }
    if (turn === 4) cluster.network.cut('n1');
    cluster.clock.advance(this.gapMs);
    const expected = turn === 1 ? 'FAILED' : turn === 3 ? 'KILLED' : 'SUCCEEDED';
    const { finalStatus } = cluster.report(id);
    if (finalStatus !== expected) throw new Error(`job ${number} is ${finalStatus}, not ${expected}`);
    cluster.forget(id);
  }
}

/** Every field and entry that can be reached, so that no list of collections has to be kept up to date. */
function countReachable(root: object): number {
  const seen = new Set<object>([root]);
  let count = 0;
  for (const item of seen) {
    if (ArrayBuffer.isView(item)) continue;
    for (const value of item instanceof Map || item instanceof Set ? item : Object.values(item)) {
      count++;
      if (typeof value === 'object' && value !== null) seen.add(value);
    }
  }
  return count;
}
