// What goes wrong. Every fault ends by itself, but for the loss of a node that no job needs.
import { schedulerConfigOf } from '../../lib/queues/scheduler-config.ts';
import { refreshHosts } from '../../services/resourcemanager/core/nodes/decommission.ts';
import { NO_HOST_LISTS } from '../../services/resourcemanager/core/nodes/host-lists.ts';
import { replaceLabels } from '../../services/resourcemanager/core/nodes/labels.ts';
import { refreshQueues } from '../../services/resourcemanager/core/queues.ts';
import type { SimulatedResourceManager } from '../cluster.ts';
import type { SimulatedNode } from '../node.ts';
import type { SimulatedProcess } from '../process.ts';
import { WRITE_FAILED } from '../store.ts';
import { drawConfiguration, EXPIRY_MS, LABEL } from './layout.ts';
import type { Trial } from './trial.ts';

const SUPERVISOR_MS = 200;
const LONGEST_FAULT_MS = 2 * EXPIRY_MS;

export class Faults {
  private underWay = 0;
  /** Until when each daemon stays down, if it dies. */
  private readonly downUntilMs = new Map<string, number>();
  private readonly doomed = new Set<SimulatedProcess>();
  private readonly deposed = new Set<SimulatedResourceManager>();
  private readonly menu: (() => void)[];

  constructor(
    private readonly trial: Trial,
    private readonly poweredOff: (containerIds: string[]) => void,
  ) {
    const { random, cluster } = trial;
    const [networkMs, diskMs] = [random.pick([0, 5, 40]), random.pick([0, 5, 100])];
    cluster.network.latencyMs = () => random.integer(0, networkMs);
    cluster.network.keepaliveMs = () => random.integer(1000, 2500);
    cluster.disk.latencyMs = () => random.integer(0, diskMs);
    cluster.dialled = () => {
      const alive = [...this.deposed].filter(({ process }) => process.isAlive && !process.isPaused);
      return alive.length > 0 && random.chance(0.5) ? random.pick(alive) : cluster.resourceManager;
    };
    const all = [
      this.crashManager,
      this.crashNode,
      this.crashMaster,
      this.powerOff,
      this.cut,
      this.partition,
      this.delay,
      this.pauseManager,
      this.pauseNode,
      this.pauseMaster,
      this.failWrites,
      this.depose,
      this.decommission,
      this.relabel,
      this.refreshQueues,
      this.changeQueueFile,
    ];
    // A seed that has only a few kinds goes deeper into how those combine.
    const share = random.pick([0.2, 0.5, 1]);
    this.menu = [random.pick(all), ...all.filter(() => random.chance(share))];
    this.supervise();
  }

  get areUnderWay(): boolean {
    return this.underWay > 0;
  }

  strike(): void {
    this.trial.random.pick(this.menu).call(this);
  }

  /** Those under way still run their course. */
  stop(): void {
    this.trial.note('the faults stop');
    this.trial.isCalm = true;
    for (const process of this.doomed) process.killAfter(Number.POSITIVE_INFINITY);
    for (const { name, label } of this.trial.layout.nodes) if (this.trial.labels.has(name)) this.setLabel(name, label);
  }

  private supervise(): void {
    const { cluster } = this.trial;
    const restart = (name: string, start: () => void) => {
      if (cluster.clock.now() < (this.downUntilMs.get(name) ?? 0)) return;
      this.trial.note(`${name} starts`);
      start();
    };
    if (!cluster.resourceManager) restart('rm', () => cluster.takeOver());
    for (const [name, node] of cluster.nodes) if (!node.process) restart(name, () => node.restart());
    cluster.clock.after(SUPERVISOR_MS, () => this.supervise());
  }

  /** Brief, or about an expiry, or well past one. */
  private spanMs(): number {
    const { random } = this.trial;
    return random.integer(0, random.pick([300, 300, 3000, LONGEST_FAULT_MS]));
  }

  private lasts(what: string, end: () => void): void {
    const spanMs = this.spanMs();
    this.trial.note(`${what} for ${spanMs} ms`);
    this.underWay++;
    this.trial.cluster.clock.after(spanMs, () => {
      this.underWay--;
      end();
    });
  }

  private keepDown(name: string, spanMs: number): void {
    const untilMs = this.trial.cluster.clock.now() + spanMs;
    this.downUntilMs.set(name, Math.max(untilMs, this.downUntilMs.get(name) ?? 0));
  }

  private anyNode(): [string, SimulatedNode] {
    const chosen = this.trial.random.pick([...this.trial.cluster.nodes]);
    this.trial.troubled.add(chosen[0]);
    return chosen;
  }

  private anyMaster(): [string, SimulatedProcess | undefined] {
    const [id, process] = this.trial.random.pick([...this.trial.cluster.masters]) ?? [];
    return [`the master of ${id}`, process];
  }

  private crash(name: string, process: SimulatedProcess | undefined): void {
    const { trial } = this;
    if (!process) return;
    if (!this.doomed.has(process)) process.whenKilled(() => trial.note(`${name} dies`));
    this.doomed.add(process);
    this.keepDown(name, this.spanMs());
    if (trial.random.chance(0.25)) process.kill();
    else process.killAfter(trial.random.integer(0, 15));
  }

  private crashManager(): void {
    this.crash('rm', this.trial.cluster.resourceManager?.process);
  }

  private crashNode(): void {
    const [name, { process }] = this.anyNode();
    this.crash(name, process);
  }

  private crashMaster(): void {
    this.crash(...this.anyMaster());
  }

  private powerOff(): void {
    const { cluster, layout, random } = this.trial;
    const [name, node] = this.anyNode();
    const isSpare = layout.nodes.slice(2).some((each) => each.name === name);
    const spanMs = isSpare && random.chance(0.3) ? Number.POSITIVE_INFINITY : this.spanMs();
    this.trial.note(`${name} loses power for ${spanMs} ms`);
    this.keepDown(name, spanMs);
    this.poweredOff(node.running);
    cluster.network.silence(name);
    node.powerOff();
    cluster.clock.after(Math.min(spanMs, LONGEST_FAULT_MS), () => cluster.network.rejoin(name));
  }

  private cut(): void {
    const [name] = this.anyNode();
    this.trial.note(`${name}'s connections break`);
    this.trial.cluster.network.cut(name);
  }

  private partition(): void {
    const { network } = this.trial.cluster;
    const [name] = this.anyNode();
    const how = this.trial.random.pick(['isolate', 'silence'] as const);
    network[how](name);
    this.lasts(`${how} ${name}`, () => network.rejoin(name));
  }

  private delay(): void {
    const { random, cluster } = this.trial;
    const slowed = random.pick([cluster.network, cluster.disk]);
    const usual = slowed.latencyMs;
    let isSlow = true;
    slowed.latencyMs = () => (isSlow ? random.integer(0, 600) : usual());
    this.lasts(`the ${slowed === cluster.disk ? 'store' : 'network'} is slow`, () => {
      isSlow = false;
    });
  }

  /** Its peers' keepalives break the connections of `hosts` if the pause is long. */
  private pause(name: string, process: SimulatedProcess | undefined, hosts: readonly string[]): void {
    const { clock, network } = this.trial.cluster;
    if (!process) return;
    process.pause();
    for (const host of hosts) clock.after(network.keepaliveMs(), () => process.isPaused && network.cut(host));
    this.lasts(`${name} is paused`, () => process.resume());
  }

  private pauseManager(): void {
    const { resourceManager, nodes } = this.trial.cluster;
    this.pause('rm', resourceManager?.process, [...nodes.keys()]);
  }

  private pauseNode(): void {
    const [name, { process }] = this.anyNode();
    this.pause(name, process, [name]);
  }

  private pauseMaster(): void {
    this.pause(...this.anyMaster(), []);
  }

  private failWrites(): void {
    const { random, cluster } = this.trial;
    const usual = cluster.disk.fate;
    const error = random.chance(0.75) ? WRITE_FAILED : new Error('the store is gone');
    let isFailing = true;
    cluster.disk.fate = () => (isFailing && random.chance(0.7) ? { lands: random.chance(0.5), error } : usual());
    this.lasts(`writes fail (${error.message})`, () => {
      isFailing = false;
    });
  }

  /** The old leader resumes beside the new one, and runs until a write is refused or it sees that its lease is gone. */
  private depose(): void {
    const { cluster, troubled } = this.trial;
    const old = cluster.resourceManager;
    if (!old) return;
    for (const name of cluster.nodes.keys()) troubled.add(name);
    this.pauseManager();
    this.deposed.add(old);
    cluster.takeOver();
    this.lasts('another takes over, and the old rm lives on', () => old.process.kill());
  }

  /** The node is excluded, at once or gracefully, and later let back in. */
  private decommission(): void {
    const { trial } = this;
    const [name] = this.anyNode();
    const request = { graceful: trial.random.chance(0.7), timeoutSeconds: trial.random.pick([-1, 0, 2]) };
    // A deposed leader can answer a refresh that needs no write, and the lists are then not the leader's.
    const refresh = (): void =>
      trial.call(
        (state) => refreshHosts(state, trial.cluster.hosts, request),
        () => trial.cluster.resourceManager?.runtime.state.hosts === trial.cluster.hosts || refresh(),
      );
    const exclude = (names: string[]) => {
      trial.cluster.hosts = { ...NO_HOST_LISTS, excluded: new Map(names.map((each) => [each, undefined])) };
      refresh();
    };
    exclude([name]);
    this.lasts(`${name} is excluded, ${JSON.stringify(request)},`, () => exclude([]));
  }

  private relabel(): void {
    const { random, layout } = this.trial;
    this.setLabel(random.pick(layout.nodes).name, random.pick(['', LABEL]));
  }

  /** One change to a node at a time, so that what its label must be is known. */
  private setLabel(name: string, label: string): void {
    const { trial } = this;
    const known = trial.labels.get(name) ?? [trial.layout.nodes.find((node) => node.name === name)?.label ?? ''];
    if (known.length > 1) {
      if (trial.isCalm) trial.cluster.clock.after(SUPERVISOR_MS, () => this.setLabel(name, label));
      return;
    }
    trial.note(`${name} is to have the label "${label}"`);
    trial.labels.set(name, [...known, label]);
    trial.call(
      (state) => replaceLabels(state, { labels: { [name]: label }, failOnUnknownNodes: false }),
      () => trial.labels.set(name, [label]),
    );
  }

  /** The file stays changed even if the refresh is refused. */
  private refreshQueues(): void {
    const { trial } = this;
    trial.note('the queues are to be refreshed');
    trial.cluster.configuration = drawConfiguration(trial.random, trial.layout);
    trial.call((state) => refreshQueues(state, schedulerConfigOf(trial.cluster.configuration).config));
  }

  private changeQueueFile(): void {
    const { trial } = this;
    trial.note('the queue file changes');
    trial.cluster.configuration = drawConfiguration(trial.random, trial.layout);
    this.crashManager();
  }
}
