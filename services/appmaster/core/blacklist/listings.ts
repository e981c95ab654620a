// The adaptive policy's verdicts on nodes: listed, on probation, cleared, and blamed to the ResourceManager.
import type { TaskType } from '../../../../lib/ids.ts';
import type { JobEvent } from '../../../../lib/protocol/messages.ts';
import { type Cause, explain } from '../../../../lib/reasons/reasons.ts';
import type { Outbox } from '../outbox.ts';
import type { Attempt, Task } from '../task.ts';
import { Evidence, type NodeRecord } from './evidence.ts';
import { type BlacklistRules, note, sendChange } from './policy.ts';

// A listing doubles each time, up to this many times the first.
const LONGEST_LISTING = 64;
// A node is judged at every failure, and a job that keeps going may have any number of broken tasks.
const SPARE_ACCUSERS = 100;

export class Listings {
  readonly evidence = new Evidence();
  /** Those that are listed or on probation. */
  readonly troubled = new Set<NodeRecord>();
  /** Rises whenever a retry might be steered differently. */
  version = 0;
  hasFailures = false;
  /** The nodes that each stage's tasks could run on, once the ResourceManager has named them. */
  readonly usable = new Map<TaskType, readonly string[]>();
  /** The listed node, if any, on which each stage tries one task because it has no other. */
  readonly onTrial = new Map<TaskType, string>();
  /** The list as the ResourceManager has it. */
  private sent: ReadonlySet<string> = new Set();
  /** The job has been found to fail everywhere, so failures say nothing of nodes until a task succeeds. */
  private isSuspended = false;

  constructor(
    private readonly rules: BlacklistRules,
    private readonly outbox: Outbox,
  ) {}

  setUsable(type: TaskType, names: readonly string[]): void {
    this.usable.set(type, names);
    this.version++;
  }

  usableIn(type: TaskType, state: NodeRecord['state']): string[] {
    return (this.usable.get(type) ?? []).filter((name) => (this.evidence.records.get(name)?.state ?? 'open') === state);
  }

  /** Tells the ResourceManager of any change. */
  send(): void {
    const { sent } = this;
    const listed = new Set([...this.troubled].filter(({ state }) => state === 'listed').map(({ name }) => name));
    for (const name of this.onTrial.values()) listed.delete(name);
    this.sent = listed;
    const change = {
      additions: [...listed].filter((name) => !sent.has(name)),
      removals: [...sent].filter((name) => !listed.has(name)),
    };
    sendChange(this.outbox, this.rules.applicationId, change);
  }

  onFailed({ task, node: name, startedMs }: Attempt): void {
    this.expire();
    const node = this.evidence.of(name);
    this.hasFailures = true;
    node.failures++;
    node.lastSucceeded = false;
    node.slowestFailureMs = Math.max(node.slowestFailureMs, this.outbox.now() - startedMs);
    this.version++;
    if (this.isSuspended) return;
    const isNew = !node.accusers.has(task);
    const [oldest] = node.accusers.add(task);
    if (oldest && node.accusers.size > this.rules.failuresPerNode + SPARE_ACCUSERS) node.accusers.delete(oldest);
    if (isNew && node.state !== 'listed') note(this.outbox, `${node.accusers.size} failures on node ${name}`);
    for (const each of new Set(task.failedOn)) this.judge(this.evidence.of(each));
  }

  onSucceeded(attempt: Attempt): void {
    this.expire();
    const { task, node: name } = attempt;
    const node = this.evidence.of(name);
    this.isSuspended = false;
    node.lastSucceeded = true;
    node.isBlamed = false;
    if (task.failedOn.length === 0) node.firstTimeSuccesses++;
    if (this.vouchesFor(attempt, node)) this.vindicate(node, 'a task succeeded there');
    // Each success answers one failure, so that rare ones never add up to a listing.
    const [oldest] = node.accusers;
    if (node.state === 'open' && !node.accusers.delete(task) && oldest) node.accusers.delete(oldest);
    if (node.successes++ === 0) {
      // Tasks that failed here now look broken, which may clear other nodes.
      for (const other of this.troubled) this.judge(other);
      this.version++;
    }
    for (const other of new Set(task.failedOn))
      if (other !== name) this.convict(this.evidence.of(other), task.index, node);
  }

  /** Applies what the passing of time decides, and returns when it next could. */
  review(running: Iterable<Attempt>): number {
    if (this.troubled.size === 0) return Number.POSITIVE_INFINITY;
    this.expire();
    let nextMs = Number.POSITIVE_INFINITY;
    // A task may run for hours or for ever, so one that far outlasts every failure on its node counts as a success.
    for (const attempt of running) {
      const node = this.evidence.records.get(attempt.node);
      if (!node || !this.vouchesFor(attempt, node)) continue;
      const provenAtMs = attempt.startedMs + this.evidence.survivalMs(node);
      if (provenAtMs > this.outbox.now()) nextMs = Math.min(nextMs, provenAtMs);
      else this.vindicate(node, 'a task has run there for much longer than any that failed');
    }
    for (const { state, listedUntilMs } of this.troubled)
      if (state === 'listed') nextMs = Math.min(nextMs, listedUntilMs);
    return nextMs;
  }

  /** For a job that goes on after a task has failed on every node. */
  suspend(): void {
    this.isSuspended = true;
    for (const node of this.troubled) this.clear(node, 'the job fails everywhere');
  }

  /** An attempt from before a listing does not undo it, unless the job has nowhere else to run. */
  private vouchesFor({ startedMs, task: { type } }: Attempt, node: NodeRecord): boolean {
    if (node.state === 'open') return false;
    return startedMs > node.listedAtMs || (this.usable.has(type) && this.usableIn(type, 'open').length === 0);
  }

  /** If every node was out, the trouble was probably common to all and is over, so the others get their chance now. */
  private vindicate(node: NodeRecord, why: string): void {
    const wereAllOut = node.state === 'listed';
    this.clear(node, why);
    if (wereAllOut) for (const other of this.troubled) if (other.state === 'listed') this.putOnProbation(other);
  }

  private expire(): void {
    for (const node of this.troubled) {
      if (node.state === 'listed' && node.listedUntilMs <= this.outbox.now()) this.putOnProbation(node);
    }
  }

  private putOnProbation(node: NodeRecord): void {
    node.state = 'probation';
    node.accusers.clear();
    this.tell('NODE_RELEASED', node, { code: 'LISTING_EXPIRED', node: node.name });
  }

  private judge(node: NodeRecord): void {
    const believed = this.evidence.against(node);
    const { failuresPerNode } = this.rules;
    if (node.state === 'listed') {
      const isFirstListing = node.listings === 1;
      if (isFirstListing && believed.length < failuresPerNode)
        this.clear(node, 'the tasks that failed there fail on good nodes too');
      return;
    }
    // Whatever the key says, one task is not enough against an open node until it has succeeded elsewhere.
    const isConfirmed = believed.length > 1 || believed[0]?.state === 'succeeded';
    const isEnough =
      node.state === 'probation' ? believed.length > 0 : believed.length >= failuresPerNode && isConfirmed;
    if (!isEnough) return;
    const isLastFor = ({ type }: Task) => this.usableIn(type, 'open').every((name) => name === node.name);
    const isLastGood = node.successes >= node.failures && believed.some(isLastFor);
    if (!isLastGood) this.list(node, believed.length);
  }

  private list(node: NodeRecord, tasks: number): void {
    const spanMs = this.rules.expiryMs * Math.min(2 ** node.listings++, LONGEST_LISTING);
    node.state = 'listed';
    node.listedAtMs = this.outbox.now();
    node.listedUntilMs = node.listedAtMs + spanMs;
    this.troubled.add(node);
    note(this.outbox, `Blacklisted host ${node.name}`);
    this.tell('NODE_LISTED', node, {
      code: 'LISTED_BY_TASKS',
      node: node.name,
      tasks,
      spanMs,
      isAgain: node.listings > 1,
    });
  }

  private clear(node: NodeRecord, why: string): void {
    const wasListed = node.state === 'listed';
    Object.assign(node, { state: 'open', listings: 0 });
    node.accusers.clear();
    this.troubled.delete(node);
    this.tell('NODE_RELEASED', node, { code: 'NODE_CLEARED', node: node.name, why, wasListed });
  }

  /** A task that failed on `node` has succeeded elsewhere, which is the only ground for blame. */
  private convict(node: NodeRecord, task: number, elsewhere: NodeRecord): void {
    this.judge(node);
    // A job whose tasks need a second try wherever they run has shown nothing about the first node.
    const isElsewhereSound = elsewhere.failures <= elsewhere.firstTimeSuccesses;
    if (node.isBlamed || node.lastSucceeded || node.successes > node.failures || !isElsewhereSound) return;
    node.isBlamed = true;
    this.tell('NODE_BLAMED', node, { code: 'NODE_BLAMED', node: node.name, task, elsewhere: elsewhere.name });
  }

  private tell(kind: JobEvent['kind'], { name }: NodeRecord, cause: Cause): void {
    const { message } = explain(cause);
    if (kind !== 'NODE_LISTED') note(this.outbox, message);
    this.outbox.record({ kind, node: name, message });
    this.version++;
  }
}
