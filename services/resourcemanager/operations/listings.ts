// Reports on many applications or nodes, made a slice at a time so that the ResourceManager goes on in between.
import { setImmediate } from 'node:timers/promises';
import type { Principal } from '../../../lib/auth/tokens.ts';
import type { ApplicationReport, NodeReport } from '../../../lib/protocol/messages.ts';
import { Slice } from '../../../lib/system/slices.ts';
import { Disclosure } from '../core/access/disclosure.ts';
import { applicationReport } from '../core/reports/applications.ts';
import { nodeReport } from '../core/reports/cluster.ts';
import { reasonsOf } from '../core/reports/waits.ts';
import type { Application, ClusterNode, State } from '../core/state.ts';
import { Scans } from '../scheduler/diagnosis/scans.ts';

/** Each report is true of its own moment. */
export class Listings {
  /** Until when each user is busy. A user's slices take turns, so many listings at once slow only that user's own. */
  private readonly lanes = new Map<string, Promise<void>>();

  constructor(private readonly call: <Result>(input: (state: State) => Result) => Promise<Result>) {}

  reports(caller: Principal, applications: Application[], withoutReasons = false): Promise<ApplicationReport[]> {
    return this.map(caller, applications, (state) => {
      const [shown, scans] = [new Disclosure(state, caller), new Scans()];
      return (next) =>
        shown.application(applicationReport(state, next, withoutReasons ? [] : reasonsOf(state, next, scans)));
    });
  }

  nodes(caller: Principal, nodes: ClusterNode[]): Promise<NodeReport[]> {
    return this.map(caller, nodes, (state) => (node) => nodeReport(state, node));
  }

  /** `reporter` is called anew for each slice, since what it finds holds only until the state changes. */
  private async map<Item, Report>(
    { user }: Principal,
    items: readonly Item[],
    reporter: (state: State) => (item: Item) => Report,
  ): Promise<Report[]> {
    const reports: Report[] = [];
    const addSlice = (state: State) => {
      const [reportOn, slice] = [reporter(state), new Slice()];
      for (let next = items[reports.length]; next; next = items[reports.length]) {
        reports.push(reportOn(next));
        if (slice.isOver) return;
      }
    };
    do await this.inTurn(user, () => this.call(addSlice));
    while (reports.length < items.length);
    return reports;
  }

  /** The slice of a user who has no other runs before this returns. */
  private inTurn(user: string, slice: () => Promise<void>): Promise<void> {
    const done = this.lanes.get(user)?.then(slice) ?? slice();
    const rest = async () => {
      await setImmediate();
      if (this.lanes.get(user) === lane) this.lanes.delete(user);
    };
    const lane = done.then(rest, rest);
    this.lanes.set(user, lane);
    return done;
  }
}
