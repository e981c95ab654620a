// Measures each leaf queue in each partition. Use and waits are counted exactly; the rest is sampled.
import { plus } from '../../lib/resources.ts';
import { applicationReport } from '../../services/resourcemanager/core/reports/applications.ts';
import type { State } from '../../services/resourcemanager/core/state.ts';
import type { Account, Partition, Tenant } from '../../services/resourcemanager/scheduler/model.ts';
import { countsIn } from '../../services/resourcemanager/scheduler/preemption/victims.ts';
import { FOR_EVER, type QueueResult, type Why, waitsOf, whyOf } from './result.ts';

// On reaching this many, neighbours are merged and the step doubles, so a run of any length takes the same room.
const MOST_SAMPLES = 2000;
const MOST_POINTS = 300;
// Working out a reason costs far more than the rest of a sample. A prime, so that it keeps step with no schedule.
const SAMPLES_PER_REASON = 7;

const SERIES = ['usedMb', 'guaranteeMb', 'waiting', 'starved'] as const;
type Series = Record<(typeof SERIES)[number], number[]>;

const sum = (values: readonly number[]) => values.reduce((total, value) => total + value, 0);

/** The means of each `width` values. */
function coarsened(values: readonly number[], width: number): number[] {
  return Array.from({ length: Math.ceil(values.length / width) }, (_, index) => {
    const group = values.slice(index * width, (index + 1) * width);
    return sum(group) / group.length;
  });
}

export class Meter {
  readonly applicationWaitsMs: number[] = [];
  readonly containerWaitsMs: number[] = [];
  readonly series: Series;
  /** By code, with the first wording seen. */
  readonly reasons = new Map<string, { why: Why; heldMs: number }>();
  /** What still went on when the run ended. */
  readonly endless = { applicationWait: false, containerWait: false, starvation: false };
  neverStarted = 0;
  preemptions = 0;
  private usedMb = 0;
  private peakUsedMb = 0;
  private changedMs = 0;
  private megabyteMs = 0;

  constructor(
    readonly queue: string,
    readonly partition: string,
    samples: number,
  ) {
    const zeros = () => Array<number>(samples).fill(0);
    this.series = { usedMb: zeros(), guaranteeMb: zeros(), waiting: zeros(), starved: zeros() };
  }

  use(changeMb: number, nowMs: number): void {
    if (nowMs > this.changedMs) this.peakUsedMb = Math.max(this.peakUsedMb, this.usedMb);
    this.megabyteMs += this.usedMb * (nowMs - this.changedMs);
    this.changedMs = nowMs;
    this.usedMb += changeMb;
  }

  /** Since it was last taken. */
  takeMegabyteMs(nowMs: number): number {
    this.use(0, nowMs);
    const { megabyteMs } = this;
    this.megabyteMs = 0;
    return megabyteMs;
  }

  result(samples: number, stepMs: number, samplesPerPoint: number): QueueResult {
    const kept = (name: keyof Series) => this.series[name].slice(0, samples);
    const points = (name: keyof Series) =>
      coarsened(kept(name), samplesPerPoint).map((value) => Math.round(value * 10) / 10);
    const [usual] = [...this.reasons.values()].sort((a, b) => b.heldMs - a.heldMs);
    return {
      queue: this.queue,
      partition: this.partition,
      applicationWaits: waitsOf(this.applicationWaitsMs, this.endless.applicationWait),
      containerWaits: waitsOf(this.containerWaitsMs, this.endless.containerWait),
      neverStarted: this.neverStarted,
      meanGuaranteeMb: Math.round(sum(kept('guaranteeMb')) / samples),
      meanUsedMb: Math.round(sum(kept('usedMb')) / samples),
      peakUsedMb: this.peakUsedMb,
      starvedMs: this.endless.starvation ? FOR_EVER : Math.round(sum(kept('starved')) * stepMs),
      preemptions: this.preemptions,
      usualReason: usual?.why ?? null,
      timeline: { usedMb: points('usedMb'), guaranteeMb: points('guaranteeMb'), waiting: points('waiting') },
    };
  }
}

export class Meters {
  /** The time until the next sample. */
  stepMs = 1000;
  private samples = 0;
  private readonly byQueue = new Map<string, Map<string, Meter>>();
  private readonly all: Meter[] = [];

  constructor(private readonly state: State) {}

  of(queue: string, partition: string): Meter {
    const known = this.byQueue.get(queue)?.get(partition);
    if (known) return known;
    const meter = new Meter(queue, partition, this.samples);
    this.byQueue.set(queue, (this.byQueue.get(queue) ?? new Map()).set(partition, meter));
    this.all.push(meter);
    return meter;
  }

  sample(): void {
    this.forEachLeaf((partition, account) => this.sampleAccount(partition, account));
    this.samples++;
    for (const meter of this.all) {
      meter.series.usedMb.push(meter.takeMegabyteMs(this.state.now()) / this.stepMs);
      for (const name of SERIES) if (meter.series[name].length < this.samples) meter.series[name].push(0);
    }
    if (this.samples < MOST_SAMPLES) return;
    for (const { series } of this.all) for (const name of SERIES) series[name] = coarsened(series[name], 2);
    this.samples /= 2;
    this.stepMs *= 2;
  }

  results(endMs: number): { stepMs: number; queues: QueueResult[] } {
    this.forEachLeaf((partition, account) => {
      const { waiting, isStarved, hasWaitingTask } = this.demandOf(partition, account);
      if (waiting === 0) return;
      const { endless } = this.of(account.queue.config.path, partition.label);
      endless.starvation = isStarved;
      endless.containerWait = hasWaitingTask;
    });
    const samples = Math.max(Math.ceil(endMs / this.stepMs), 1);
    const samplesPerPoint = Math.ceil(samples / MOST_POINTS);
    const queues = this.all.map((meter) => meter.result(samples, this.stepMs, samplesPerPoint));
    return { stepMs: this.stepMs * samplesPerPoint, queues: queues.sort(byPlace) };
  }

  private forEachLeaf(visit: (partition: Partition, account: Account) => void): void {
    for (const partition of this.state.scheduler.partitions.values()) {
      for (const account of partition.accounts.values()) if (account.children.length === 0) visit(partition, account);
    }
  }

  private demandOf(partition: Partition, { queue, used, guarantee }: Account) {
    const { rules } = this.state.scheduler;
    let [waiting, isStarved, hasWaitingTask] = [0, false, false];
    let oldest: Tenant | undefined;
    for (const tenant of queue.tenants) {
      for (const request of tenant.requests.values()) {
        if (request.count === 0) continue;
        const isHere =
          tenant.state === 'active' ? countsIn(rules, request, partition) : tenant.master.label === partition.label;
        if (!isHere) continue;
        waiting += request.count;
        isStarved ||= guarantee.memoryMb > 0 && rules.calculator.fitsLimit(plus(used, request.want.size), guarantee);
        // One that holds nothing is waiting for its AppMaster.
        hasWaitingTask ||= tenant.allocations.size > 0;
        oldest ??= tenant;
      }
    }
    return { waiting, isStarved, hasWaitingTask, oldest };
  }

  private sampleAccount(partition: Partition, account: Account): void {
    const { queue, guarantee } = account;
    const { waiting, isStarved, oldest } = this.demandOf(partition, account);
    if (waiting === 0 && guarantee.memoryMb === 0) return;
    const meter = this.of(queue.config.path, partition.label);
    meter.series.guaranteeMb.push(guarantee.memoryMb);
    meter.series.waiting.push(waiting);
    meter.series.starved.push(Number(isStarved));
    if (oldest && (this.samples % SAMPLES_PER_REASON === 0 || meter.reasons.size === 0)) this.noteReason(meter, oldest);
  }

  private noteReason({ reasons }: Meter, tenant: Tenant): void {
    const application = this.state.applications.get(tenant.id);
    const reason = application && applicationReport(this.state, application).reasons[0];
    if (!reason) return;
    const known = reasons.get(reason.code) ?? { why: whyOf(reason), heldMs: 0 };
    known.heldMs += this.stepMs;
    reasons.set(reason.code, known);
  }
}

type Placed = Pick<QueueResult, 'queue' | 'partition'>;

/** Not by locale, so that every machine prints the same. */
export function byPlace(a: Placed, b: Placed): number {
  const [left, right] = a.partition === b.partition ? [a.queue, b.queue] : [a.partition, b.partition];
  return Number(left > right) - Number(left < right);
}
