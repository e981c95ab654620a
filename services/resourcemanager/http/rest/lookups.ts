// Finding what a path names, and naming it as Hadoop does.

import { withoutPort } from '../../../../lib/ids.ts';
import type { ApplicationReport, NodeDescription, NodeReport } from '../../../../lib/protocol/messages.ts';
import { HeddleError, hasCode } from '../../../../lib/reasons/reasons.ts';
import { siteOf } from '../../../../lib/tls/target.ts';
import type { Call } from './route.ts';

export async function applicationOf({ applications, param }: Call): Promise<ApplicationReport> {
  const id = param('app');
  try {
    return await applications.getApplication({ applicationId: id });
  } catch (error) {
    throw hasCode(error, 'UNKNOWN_APPLICATION') ? new HeddleError({ code: 'NOT_FOUND', kind: 'app', id }) : error;
  }
}

export const isOver = ({ finishedMs }: ApplicationReport): boolean => finishedMs > 0;

export const nodeIdOf = ({ description }: NodeReport): string => description?.name ?? '';

/** The nodes, and the links that go with them. */
export class Nodes {
  private readonly byName: Map<string | undefined, NodeReport>;

  constructor(readonly all: NodeReport[]) {
    this.byName = new Map(all.map((node) => [node.description?.name, node]));
  }

  static async of({ cluster }: Call): Promise<Nodes> {
    return new Nodes((await cluster.listNodes({})).nodes);
  }

  find(id: string): NodeReport {
    const node = this.byName.get(withoutPort(id));
    if (!node) throw new HeddleError({ code: 'NODE_NOT_FOUND', id });
    return node;
  }

  describe(name: string): NodeDescription | undefined {
    return this.byName.get(name)?.description;
  }

  /** host:port, or nothing for a node that is not known. */
  webOf(name: string): string {
    return this.describe(name)?.httpAddress ?? '';
  }

  /** The same, as a URL. */
  siteOf(name: string): string {
    return siteOf(this.describe(name) ?? { httpAddress: '' });
  }

  logsOf(name: string, containerId: string, user: string): string {
    return this.webOf(name) && `${this.siteOf(name)}/node/containerlogs/${containerId}/${encodeURIComponent(user)}`;
  }
}
