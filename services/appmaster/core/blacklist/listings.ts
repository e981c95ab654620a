// The adaptive policy's verdicts on nodes: listed, on probation, cleared, and blamed to the ResourceManager.
import type { JobEvent } from '../../../../lib/protocol/messages.ts';
import { type Cause, explain } from '../../../../lib/reasons/reasons.ts';
import type { Outbox } from '../outbox.ts';
import type { Attempt } from '../task.ts';
import { Evidence, type NodeRecord } from './evidence.ts';
import { type BlacklistRules, note } from './policy.ts';

// A listing doubles each time, up to this many times the first.
const LONGEST_LISTING = 64;

export class Listings {
  readonly evidence = new Evidence();
  /** Those that are listed or on probation. */
  readonly troubled = new Set<NodeRecord>();
  /** Rises whenever a retry might be steered differently. */
  version = 0;
  /** The nodes that the job's tasks could run on. Undefined until the ResourceManager has named them. */
  usable: readonly string[] | undefined;

  constructor(
    private readonly rules: BlacklistRules,
    private readonly outbox: Outbox,
  ) {}

  /** Usable, and neither listed nor on probation. */
  open(): string[] {
    return (this.usable ?? []).filter((name) => (this.evidence.records.get(name)?.state ?? 'open') === 'open');
  }

  onFailed({ task, node: name }: Attempt): void {
    const node = this.evidence.of(name);
    const isNew = !node.accusers.has(task);
    node.failures++;
    node.lastSucceeded = false;
    node.accusers.add(task);
    if (isNew && node.state !== 'listed') note(this.outbox, `${node.accusers.size} failures on node ${name}`);
    for (const each of new Set(task.failedOn)) this.judge(this.evidence.of(each));
    this.version++;
  }

  onSucceeded({ task, node: name }: Attempt): void {
    const node = this.evidence.of(name);
    node.lastSucceeded = true;
    node.isBlamed = false;
    // It failed here and then succeeded here, so the node was not what failed it.
    node.accusers.delete(task);
    const isOnTrial = node.state === 'listed' && this.usable !== undefined && this.open().length === 0;
    if (node.state === 'probation' || isOnTrial) this.clear(node, 'a task succeeded there');
    if (node.successes++ === 0) {
      // Tasks that failed here now look broken, which may clear other nodes.
      for (const other of this.troubled) this.judge(other);
      this.version++;
    }
    for (const other of new Set(task.failedOn))
      if (other !== name) this.convict(this.evidence.of(other), task.index, name);
  }

  /** Ends listings that have run their time, and returns when the next one will have. */
  expire(): number | undefined {
    let nextMs: number | undefined;
    for (const node of this.troubled) {
      if (node.state !== 'listed') continue;
      if (node.listedUntilMs > this.outbox.now()) {
        nextMs = Math.min(nextMs ?? node.listedUntilMs, node.listedUntilMs);
        continue;
      }
      node.state = 'probation';
      node.accusers.clear();
      this.tell('NODE_RELEASED', node, { code: 'LISTING_EXPIRED', node: node.name });
    }
    return nextMs;
  }

  private judge(node: NodeRecord): void {
    const believed = this.evidence.against(node);
    const needed = node.listings > (node.state === 'listed' ? 1 : 0) ? 1 : this.rules.failuresPerNode;
    if (node.state === 'listed') {
      if (believed.length < needed && node.listings === 1)
        this.clear(node, 'the tasks that failed there fail on good nodes too');
      return;
    }
    // Whatever the key says, one task is not enough until it has succeeded elsewhere.
    const isLone = node.state === 'open' && believed.length === 1 && believed[0]?.state !== 'succeeded';
    if (believed.length === 0 || believed.length < needed || isLone) return;
    const isLastGood = node.successes >= node.failures && this.open().every((name) => name === node.name);
    if (!isLastGood) this.list(node, believed.length);
  }

  private list(node: NodeRecord, tasks: number): void {
    const spanMs = this.rules.expiryMs * Math.min(2 ** node.listings++, LONGEST_LISTING);
    node.state = 'listed';
    node.listedUntilMs = this.outbox.now() + spanMs;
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
  private convict(node: NodeRecord, task: number, elsewhere: string): void {
    this.judge(node);
    if (node.isBlamed || node.lastSucceeded) return;
    node.isBlamed = true;
    this.tell('NODE_BLAMED', node, { code: 'NODE_BLAMED', node: node.name, task, elsewhere });
  }

  private tell(kind: JobEvent['kind'], { name }: NodeRecord, cause: Cause): void {
    const { message } = explain(cause);
    if (kind !== 'NODE_LISTED') note(this.outbox, message);
    this.outbox.record({ kind, node: name, message });
    this.version++;
  }
}
