// The real ResourceManager, NodeManagers and AppMasters, on a virtual clock and network. Only processes are pretended.
import type { Principal } from '../lib/auth/tokens.ts';
import type { Cancel } from '../lib/clock.ts';
import type { Configuration } from '../lib/config/configuration.ts';
import { formatAttemptId, parseContainerId, parseTaskAttemptId } from '../lib/ids.ts';
import { type Log, silentLog } from '../lib/log.ts';
import {
  type ApplicationReport,
  type Ask,
  type ContainerStart,
  type FromMaster,
  type FromNode,
  type Grant,
  type LaunchSpec,
  NodeDescription,
  type Reason,
  type Submission,
  type ToNode,
} from '../lib/protocol/messages.ts';
import { explain, HeddleError, reasonOf } from '../lib/reasons/reasons.ts';
import type { Accept } from '../lib/stream/wire.ts';
import { MasterRuntime, type Ports } from '../services/appmaster/runtime.ts';
import { findApplication } from '../services/resourcemanager/core/applications/find.ts';
import { submit } from '../services/resourcemanager/core/applications/submit.ts';
import { auditCore } from '../services/resourcemanager/core/audit.ts';
import { adoptHosts } from '../services/resourcemanager/core/nodes/decommission.ts';
import { NO_HOST_LISTS } from '../services/resourcemanager/core/nodes/host-lists.ts';
import { applicationReport } from '../services/resourcemanager/core/reports/applications.ts';
import { startCore } from '../services/resourcemanager/core/start.ts';
import type { State } from '../services/resourcemanager/core/state.ts';
import { Runtime } from '../services/resourcemanager/runtime.ts';
import { type Settings, settingsOf } from '../services/resourcemanager/settings.ts';
import { type History, historyOf, snapshotOf } from '../services/resourcemanager/store/snapshot.ts';
import { readNow } from '../services/resourcemanager/store/store.ts';
import { VirtualClock } from './clock.ts';
import { ImpliedBeats } from './implied-beats.ts';
import { Network } from './network.ts';
import { SimulatedNode } from './node.ts';
import { SimulatedProcess } from './process.ts';
import type { Master, Program, TaskIo } from './program.ts';
import { SharedFiles } from './shared-files.ts';
import { MemoryDisk } from './store.ts';

const SECRET = new Uint8Array(32);
const NODE: Principal = { user: 'node', groups: [], role: 'node' };
const EXIT_CODE_OF_SIGKILL = 137;
// Beats also carry acknowledgements, so a few are still sent.
const RARE_BEAT_MS = 600_000;

export interface SimulatedResourceManager {
  process: SimulatedProcess;
  runtime: Runtime;
  isServing: boolean;
}

export class SimulatedCluster {
  readonly clock = new VirtualClock();
  readonly network = new Network(this.clock);
  readonly disk = new MemoryDisk();
  /** The file system that every node mounts. */
  readonly files = new SharedFiles();
  readonly nodes = new Map<string, SimulatedNode>();
  /** The running AppMasters, by application id. */
  readonly masters = new Map<string, SimulatedProcess>();
  resourceManager: SimulatedResourceManager | undefined;
  /** Which one a new connection reaches. With a deposed one about, it need not be the leader. */
  dialled = () => this.resourceManager;
  /** For nodes that are added from now on. A long run in which none restarts is quicker without. */
  nodesKeepRecords = true;
  /** The include and exclude files, as a ResourceManager that starts finds them. */
  hosts = NO_HOST_LISTS;
  private readonly programs = new Map<string, Program<Master>>();
  /** Reading a queue file costs more than all the rest of a restart. */
  private readonly settings = new WeakMap<Configuration, Settings>();
  private readonly log: Log;
  private readonly impliesBeats: boolean;
  private beats: ImpliedBeats | undefined;

  /** With `audits`, the books are checked after every step, and any fault throws. For `impliesBeats`, see ImpliedBeats. */
  constructor(
    public configuration: Configuration,
    { audits = true, impliesBeats = false, log = silentLog } = {},
  ) {
    this.impliesBeats = impliesBeats;
    this.log = log;
    this.startResourceManager();
    if (!audits) return;
    this.clock.afterStep = () => {
      const faults = this.resourceManager ? auditCore(this.resourceManager.runtime.state) : [];
      if (faults.length > 0) throw new Error(`the books do not balance:\n${faults.join('\n')}`);
    };
  }

  /** Kills the one that runs, if one does. */
  startResourceManager(): void {
    this.crashResourceManager();
    this.takeOver();
    this.clock.advance(0);
  }

  /** Starts a ResourceManager. If one runs already, it is not told, but its writes are refused. */
  takeOver(): void {
    const process = new SimulatedProcess(this.clock);
    const store = this.disk.storeFor(process);
    const settings = this.settings.get(this.configuration) ?? settingsOf(this.configuration);
    this.settings.set(this.configuration, settings);
    const surroundings = {
      settings: this.impliesBeats ? { ...settings, heartbeatMs: RARE_BEAT_MS } : settings,
      secret: SECRET,
      address: 'simulator:8032',
      now: this.clock.now,
    };
    const state = startCore(surroundings, readNow(store, snapshotOf('memory')));
    adoptHosts(state, this.hosts);
    const runtime = new Runtime(state, {
      clock: process,
      store,
      log: this.log,
      failed: () => process.kill(),
    });
    if (this.impliesBeats) this.beats = new ImpliedBeats(state, process, settings.heartbeatMs);
    const started = { process, runtime, isServing: false };
    this.resourceManager = started;
    process.whenKilled(() => {
      if (this.resourceManager === started) this.resourceManager = undefined;
    });
    runtime.whenDurable(() => {
      started.isServing = true;
    });
  }

  crashResourceManager(): void {
    this.resourceManager?.process.kill();
  }

  /** Runs `input` on the ResourceManager's core, as a front end would. */
  call<Result>(input: (state: State) => Result): Result {
    if (this.resourceManager?.isServing) return this.resourceManager.runtime.run(input);
    throw new HeddleError({
      code: 'UNREACHABLE',
      service: 'ResourceManager',
      address: 'simulator:8032',
      detail: 'not running',
    });
  }

  addNode(given: Partial<NodeDescription> & { name: string }): SimulatedNode {
    const { name } = given;
    const find = () =>
      this.server<Accept<ToNode, FromNode>>((runtime) => (wire) => {
        const listener = runtime.acceptNode(wire, NODE);
        return this.beats?.ofNode(listener) ?? listener;
      });
    const node = new SimulatedNode({
      description: NodeDescription.create({ address: `${name}:8041`, rack: '/default-rack', ...given }),
      clock: this.clock,
      dial: (listener, daemon) => this.network.dial(name, find, daemon)(listener),
      keepsRecords: this.nodesKeepRecords,
      run: (start, exit, note) => this.run(name, start, { exit, note }),
    });
    this.nodes.set(name, node);
    return node;
  }

  /** The application is not durable until the clock has run. */
  submit(submission: Submission, program: Program<Master> = {}, who: Partial<Principal> = {}): string {
    const principal: Principal = { user: submission.user || 'user', groups: [], role: 'user', ...who };
    const { id } = this.call((state) => submit(state, principal, submission)).record;
    this.install(id, program);
    return id;
  }

  install(applicationId: string, program: Program<Master>): void {
    this.programs.set(applicationId, program);
  }

  /** Lets go of the program of an application that has ended. */
  forget(applicationId: string): void {
    this.programs.delete(applicationId);
  }

  report(applicationId: string): ApplicationReport {
    return this.call((state) => applicationReport(state, findApplication(state, applicationId)));
  }

  /** Its finished containers and its events, as stored. */
  history(applicationId: string): History {
    return readNow(this.disk, historyOf(applicationId));
  }

  private server<Acceptor>(accept: (runtime: Runtime) => Acceptor) {
    const { process, runtime, isServing } = this.dialled() ?? {};
    return process && runtime && isServing ? { process, accept: accept(runtime) } : undefined;
  }

  private run(node: string, { grant, spec }: ContainerStart, { exit, note }: TaskIo): Cancel {
    const containerId = grant?.containerId ?? '';
    const id = parseContainerId(containerId);
    const program = this.programs.get(id.applicationId) ?? {};
    if (grant?.isAppMaster && program.masterFailsOn?.(node)) return this.clock.after(1, () => exit(1));
    if (grant?.isAppMaster) return this.runMaster(node, id, spec?.literalEnvironment.HEDDLE_TOKEN ?? '', program, exit);
    const run = { node, containerId, spec, task: parseTaskAttemptId(spec?.tag ?? '')?.task ?? -1 };
    const result = program.task?.(run);
    const end: TaskIo['exit'] = (code, stderr) => {
      program.exited?.(run, code);
      exit(code, stderr);
    };
    if (result?.body) return result.body({ exit: end, note });
    if (!result || result.durationMs === Number.POSITIVE_INFINITY) return () => {};
    return this.clock.after(result.durationMs, () => end(result.exitCode, result.stderr));
  }

  private runMaster(
    node: string,
    id: { applicationId: string; attempt: number },
    token: string,
    program: Program<Master>,
    exit: (code: number) => void,
  ): Cancel {
    const process = new SimulatedProcess(this.clock);
    this.masters.set(id.applicationId, process);
    process.whenKilled(() => this.masters.get(id.applicationId) === process && this.masters.delete(id.applicationId));
    const forgetCrash = process.whenKilled(() => exit(EXIT_CODE_OF_SIGKILL));
    const stop = () => {
      forgetCrash();
      process.kill();
    };
    const dial = this.network.dial(
      node,
      () =>
        this.server((runtime) => (wire) => {
          const listener = runtime.acceptMaster(wire, runtime.state.keys.verify(token, this.clock.now()));
          return this.beats?.ofMaster(listener) ?? listener;
        }),
      process,
    );
    const ports: Ports = {
      node,
      clock: process,
      file: (step, done) => this.files.serve(process, step, done),
      dial: program.editsAsk ? editingAsks(dial, program.editsAsk) : dial,
      launch: (grant, spec, refused) =>
        process.acts() && this.launch(node, { grant, spec }, (reason) => process.deliver(() => refused(reason))),
      log: (line) => program.log?.(line),
      exit(code) {
        if (!process.acts()) return;
        stop();
        exit(code);
      },
    };
    process.soon(() =>
      program.master ? program.master.start(formatAttemptId(id), ports) : new MasterRuntime(formatAttemptId(id), ports),
    );
    return stop;
  }

  /** A call that gets no answer may have been carried out, or may yet be. */
  private launch(from: string, start: { grant: Grant; spec: LaunchSpec }, refused: (reason: Reason) => void): void {
    const { network } = this;
    const { node: name, nodeAddress: address } = start.grant;
    const unanswered = () =>
      refused(explain({ code: 'UNREACHABLE', service: 'NodeManager', address, detail: 'no route' }));
    network.carry(() => {
      const node = network.reaches(from, name) ? this.nodes.get(name) : undefined;
      const daemon = node?.process;
      if (!node || !daemon) return network.carry(unanswered);
      const cancelTimeout = daemon.isPaused ? this.clock.after(network.keepaliveMs(), unanswered) : undefined;
      daemon.deliver(() => {
        cancelTimeout?.();
        const reason = refusalOf(node, start);
        if (!daemon.acts() || !network.reaches(from, name)) network.carry(unanswered);
        else if (reason) network.carry(() => refused(reason));
      });
    });
  }
}

function refusalOf(node: SimulatedNode, start: ContainerStart): Reason | undefined {
  try {
    const { refusals } = node.startContainers({ containers: [start] }, start.grant?.nodeToken ?? '');
    // Looking it up by its id would make V8 intern every container's id.
    return Object.values(refusals)[0];
  } catch (error) {
    if (error instanceof HeddleError) return reasonOf(error);
    throw error;
  }
}

function editingAsks(dial: Ports['dial'], edit: (ask: Ask) => Ask): Ports['dial'] {
  const edited = (body: FromMaster | undefined) =>
    body?.$case === 'ask' ? { ...body, value: edit(body.value) } : body;
  return (listener) => {
    const wire = dial(listener);
    return {
      close: (reason) => wire.close(reason),
      write: (frame) => wire.write({ ...frame, messages: frame.messages.map(({ body }) => ({ body: edited(body) })) }),
    };
  };
}
