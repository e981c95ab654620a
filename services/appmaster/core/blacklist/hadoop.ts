// MapReduce's blacklist, defects and log lines included. With blacklisting off, it stands in for both policies.
import type { News } from '../../../../client/master/master-client.ts';
import { explain } from '../../../../lib/reasons/reasons.ts';
import type { Outbox } from '../outbox.ts';
import type { Attempt } from '../task.ts';
import {
  type BlacklistPolicy,
  type BlacklistRules,
  note,
  type Order,
  sendChange,
  unsteered,
  type Waiting,
} from './policy.ts';

export class HadoopBlacklist implements BlacklistPolicy {
  readonly remembers = false;
  readonly needsNodes = false;
  private readonly failures = new Map<string, number>();
  /** It never shrinks, which is why a node that has been set free is never listed anew. */
  private readonly listed = new Set<string>();
  private ignoring = false;
  private additions: string[] = [];
  private removals: string[] = [];
  /** Undefined until the ResourceManager has said. */
  private nodeCount: number | undefined;
  private judged = '';

  constructor(
    private readonly rules: BlacklistRules,
    private readonly outbox: Outbox,
  ) {
    note(outbox, `blacklistDisablePercent is ${rules.ignorePercent}`);
  }

  onNews(news: News): void {
    if (news.$case === 'view' && !news.value.recovering)
      this.nodeCount = news.value.queueNodeCount ?? news.value.nodeCount;
    if (news.$case === 'registered' && !this.ignoring) this.additions = [...this.listed];
  }

  onSucceeded(): void {}

  onFailed({ node }: Attempt): void {
    if (!this.rules.enabled || this.listed.has(node)) return;
    const failures = (this.failures.get(node) ?? 0) + 1;
    this.failures.set(node, failures);
    note(this.outbox, `${failures} failures on node ${node}`);
    if (failures < this.rules.failuresPerNode) return;
    this.listed.add(node);
    note(this.outbox, `Blacklisted host ${node}`);
    const { message } = explain({ code: 'LISTED_BY_COUNT', node, failures, isIgnored: this.ignoring });
    this.outbox.record({ kind: 'NODE_LISTED', node, message });
    if (!this.ignoring) this.additions.push(node);
    // Hadoop would learn of the next failure in a later heartbeat or in the same one. We always take the first case.
    this.exchange();
  }

  shuns(node: string): boolean {
    return !this.ignoring && this.listed.has(node);
  }

  direct(waiting: Waiting): Order[] {
    this.exchange();
    return unsteered(waiting);
  }

  conclude(): undefined {}

  /** The threshold is judged after a change has gone, so the node that crosses it is listed, and then set free. */
  private exchange(): void {
    this.send();
    this.judgeThreshold();
    this.send();
  }

  private send(): void {
    const { additions, removals } = this;
    [this.additions, this.removals] = [[], []];
    sendChange(this.outbox, this.rules.applicationId, { additions, removals });
  }

  private judgeThreshold(): void {
    const { nodeCount, listed, rules, outbox } = this;
    const figures = `${nodeCount} ${listed.size}`;
    if (!rules.enabled || rules.ignorePercent === -1 || nodeCount === undefined || figures === this.judged) return;
    this.judged = figures;
    if (nodeCount === 0) {
      note(outbox, 'KnownNode Count at 0. Not computing ignoreBlacklisting');
      return;
    }
    // In 32-bit floats, as in Hadoop, where 53 of 100 comes to 52%.
    const percent = Math.trunc(Math.fround(Math.fround(listed.size / nodeCount) * 100));
    const ignores = percent >= rules.ignorePercent;
    if (ignores === this.ignoring) return;
    this.ignoring = ignores;
    note(
      outbox,
      `Ignore blacklisting set to ${ignores}. Known: ${nodeCount}, Blacklisted: ${listed.size}, ${percent}%`,
    );
    [this.additions, this.removals] = ignores ? [[], [...listed]] : [[...listed], []];
    for (const node of listed) {
      const facts = { node, ignores, listed: listed.size, nodeCount, percent, threshold: rules.ignorePercent };
      outbox.record({
        kind: ignores ? 'NODE_RELEASED' : 'NODE_LISTED',
        node,
        message: explain({ code: 'THRESHOLD_CROSSED', ...facts }).message,
      });
    }
  }
}
