// Hadoop's AppMasters know a node by its host, and the core knows it by its name.
import { toHadoopNodeId } from '../../../../lib/hadoop/records.ts';
import type { NodeReport } from '../../../../lib/protocol/messages.ts';

export class Hosts {
  private readonly byName = new Map<string, NodeReport>();
  private readonly namesByHost = new Map<string, string[]>();

  constructor(reports: readonly NodeReport[]) {
    for (const report of reports) {
      if (!report.description) continue;
      const { name, hadoopAddress } = report.description;
      const host = (toHadoopNodeId(hadoopAddress, name).host ?? name).toLowerCase();
      this.byName.set(name, report);
      const names = this.namesByHost.get(host) ?? [];
      names.push(name);
      this.namesByHost.set(host, names);
    }
  }

  report(name: string): NodeReport | undefined {
    return this.byName.get(name);
  }

  /** The nodes at these hosts. What is no known host stays as it is: a rack, a node's name, or one yet to join. */
  namesAt(places: Iterable<string>): string[] {
    return [...new Set([...places].flatMap((place) => this.namesByHost.get(place.toLowerCase()) ?? place))];
  }
}
