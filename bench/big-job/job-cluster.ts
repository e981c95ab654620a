// A real ResourceManager and real AppMasters, with nodes that this process plays over gRPC. Their tasks end at once.

import { HeddleClient } from '../../client/client.ts';
import type { Cancel } from '../../lib/clock.ts';
import { parseTaskAttemptId } from '../../lib/ids.ts';
import { silentLog } from '../../lib/log.ts';
import { TASK_COUNTERS } from '../../lib/mapreduce/task-counters.ts';
import {
  CallersDefinition,
  type ContainerStart,
  NodeDescription,
  ResourceTrackerDefinition,
  type Submission,
  TaskNote,
} from '../../lib/protocol/messages.ts';
import { resource } from '../../lib/resources.ts';
import { RpcChannel } from '../../lib/rpc/client.ts';
import { RpcServer } from '../../lib/rpc/server.ts';
import { systemClock as clock } from '../../lib/system/clock.ts';
import { nodeOperations } from '../../services/nodemanager/operations/operations.ts';
import { SimulatedNode } from '../../sim/node.ts';
import { type LoneManager, startLoneManager } from '../lone-manager.ts';
import { type Scratch, withScratch } from '../scratch.ts';
import { CRASH_SIGNAL, startMaster, type Usage } from './master-process.ts';

const SLOTS_PER_NODE = 32;
/** One task in this many fails its first attempt. */
const FAILING_EVERY = 100;
const LONGEST_JOB_MS = 5 * 60_000;

/** With every counter, as a real task's last note has. */
const LAST_NOTE = TaskNote.encode(
  TaskNote.create({ progress: 1, standardCounts: Object.keys(TASK_COUNTERS).map(() => 1_000_000) }),
).finish();

interface Run {
  masters: ReturnType<typeof startMaster>[];
  /** The tasks, other than reducers, that have yet to succeed. */
  tasksLeft: number;
  replacesMasterAt: number | undefined;
  /** As real ones do, they end only after the maps. */
  reducers: (() => void)[];
}

export class JobCluster {
  private current: Run = { masters: [], tasksLeft: 0, replacesMasterAt: undefined, reducers: [] };

  private constructor(
    private readonly scratch: Scratch,
    private readonly manager: LoneManager,
  ) {}

  /** Builds the cluster, lends it to `use`, and removes it. */
  static with<Result>(nodes: number, use: (cluster: JobCluster) => Promise<Result>): Promise<Result> {
    return withScratch(async (scratch) => {
      const manager = await startLoneManager(scratch);
      const cluster = new JobCluster(scratch, manager);
      const channel = new RpcChannel('ResourceManager', manager.address);
      scratch.atEnd(() => channel.close());
      await Promise.all(Array.from({ length: nodes }, (_, index) => cluster.addNode(`node-${index}`, channel)));
      return use(cluster);
    });
  }

  /** The time from submission to the end, and what each AppMaster used. One is stopped with `replacesMasterAt` tasks left. */
  async run(submission: Submission, replacesMasterAt?: number): Promise<{ ms: number; masters: Usage[] }> {
    const { shell, mapReduce } = submission.job ?? {};
    const tasksLeft = shell?.taskCount ?? mapReduce?.mapCount ?? 0;
    this.current = { masters: [], tasksLeft, replacesMasterAt, reducers: [] };
    const client = new HeddleClient({ address: this.manager.address, token: this.manager.adminToken });
    try {
      const startMs = performance.now();
      const maxAttempts = replacesMasterAt === undefined ? 1 : 2;
      const { id } = await client.submit({ ...submission, user: 'bench', maxAttempts });
      const { finalStatus, diagnostics } = await client.waitFor(id, { signal: AbortSignal.timeout(LONGEST_JOB_MS) });
      const ms = performance.now() - startMs;
      if (finalStatus !== 'SUCCEEDED') throw new Error(`The job ended as ${finalStatus}: ${diagnostics}`);
      const endings = await Promise.all(this.current.masters.map(({ ended }) => ended));
      if (endings.length !== maxAttempts) throw new Error('The job ended before its AppMaster could be replaced.');
      return { ms, masters: endings.map(({ usage }) => usage ?? { peakMb: Number.NaN, cpuMs: Number.NaN }) };
    } finally {
      client.close();
    }
  }

  /** Resolves once it is registered. */
  private async addNode(name: string, channel: RpcChannel): Promise<void> {
    let node: SimulatedNode;
    const machine = NodeDescription.create({ name, resource: resource(SLOTS_PER_NODE * 1024, SLOTS_PER_NODE) });
    const token = this.manager.nodeToken;
    const { checkViewer } = channel.stub(CallersDefinition, token);
    const operations = nodeOperations(machine, () => node.runtime, false, checkViewer);
    const server = new RpcServer(operations, silentLog);
    this.scratch.atEnd(() => server.close());
    const port = await server.listen({ address: { host: '127.0.0.1', port: 0 }, key: name, allowsPlaintext: false });
    const description = { ...machine, address: `127.0.0.1:${port}` };
    const { heartbeat } = channel.stub(ResourceTrackerDefinition, token);
    await new Promise<void>((registered) => {
      const dial: typeof heartbeat = (listener) =>
        heartbeat({
          ...listener,
          frame(frame) {
            listener.frame(frame);
            if (frame.messages[0]?.body?.$case === 'registered') registered();
          },
        });
      node = new SimulatedNode({ description, clock, dial, run: this.runContainer, keepsRecords: false });
      this.scratch.atEnd(() => node.crash());
    });
  }

  private readonly runContainer = (
    start: ContainerStart,
    exit: (code: number) => void,
    note: (bytes: Uint8Array) => void,
  ): Cancel => {
    const { masters, reducers } = this.current;
    if (start.grant?.isAppMaster) {
      const master = startMaster(start, this.manager.address, this.scratch.folder('logs'));
      this.scratch.atEnd(() => master.kill());
      masters.push(master);
      void master.ended.then(({ code }) => exit(code));
      return () => master.kill('SIGTERM');
    }
    const { type, task = 0, attempt = 0 } = parseTaskAttemptId(start.spec?.tag ?? '') ?? {};
    const succeed = () => {
      if (start.spec?.takesNotes) note(LAST_NOTE);
      exit(0);
    };
    clock.soon(() => {
      if (type === 'r') reducers.push(succeed);
      else if (attempt === 0 && task % FAILING_EVERY === FAILING_EVERY - 1) exit(1);
      else {
        succeed();
        if (--this.current.tasksLeft === this.current.replacesMasterAt) masters[0]?.kill(CRASH_SIGNAL);
      }
      if (this.current.tasksLeft <= 0) for (const end of reducers.splice(0)) end();
    });
    return () => {};
  };
}
