// What an application's tasks are told of its containers that have succeeded, and of the nodes that hold their files.

import { ExitStatus } from '../../../../lib/protocol/exit-status.ts';
import type { ContainerReport, Output, OutputNode, OutputUpdate } from '../../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import { withPin } from '../../../../lib/tls/target.ts';
import { type Application, isFinished, type State } from '../state.ts';

const CONTAINERS_PER_UPDATE = 1000;

/** One reader's place in an application's history. It copies none of it, so a slow reader costs nothing. */
export class OutputCursor {
  /** It sees later entries and skips deleted ones, as long as it is never run to its end. */
  private readonly reports: Iterator<ContainerReport>;
  private position = 0;
  private readonly described = new Map<string, OutputNode>();

  constructor(
    private readonly state: State,
    private readonly application: Application,
  ) {
    this.reports = application.finished.values();
  }

  get isBehind(): boolean {
    return this.position < this.application.forgottenCount + this.application.finished.size;
  }

  /** What the reader has not been told, or the first of it. It may be empty. */
  next(): OutputUpdate {
    const { application } = this;
    if (isFinished(application)) {
      throw new HeddleError({ code: 'APPLICATION_OVER', applicationId: application.record.id });
    }
    const outputs: Output[] = [];
    this.position = Math.max(this.position, application.forgottenCount);
    for (let count = 0; count < CONTAINERS_PER_UPDATE && this.isBehind; count++, this.position++) {
      const { tag, node, exitStatus, isAppMaster }: ContainerReport = this.reports.next().value;
      if (exitStatus === ExitStatus.SUCCESS && !isAppMaster) outputs.push({ tag, node });
    }
    const names = new Set([...this.described.keys(), ...outputs.map(({ node }) => node)]);
    return { nodes: [...names].flatMap((name) => this.newsOf(name) ?? []), outputs };
  }

  private newsOf(name: string): OutputNode | undefined {
    const node = this.state.nodes.get(name);
    const known = this.described.get(name);
    // After a restore, the history may name a node that this cluster has never seen.
    const address = node ? withPin(node.description.address, node.description.pin) : '';
    const state = node?.state ?? ('LOST' as const);
    if (known?.address === address && known.state === state) return undefined;
    const { id, user } = this.application.record;
    const token = node ? node.keys.issue({ user, groups: [], role: 'task', subject: id }) : '';
    const news = { name, address, token, state };
    this.described.set(name, news);
    return news;
  }
}
