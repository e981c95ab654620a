// Reports on many applications, made a slice at a time so that the ResourceManager goes on with its work in between.
import { setImmediate } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Principal } from '../../lib/auth/tokens.ts';
import type { ApplicationReport } from '../../lib/protocol/messages.ts';
import { Disclosure } from './core/disclosure.ts';
import { applicationReport, reasonsOf } from './core/reports.ts';
import type { Application, State } from './core/state.ts';
import { Scans } from './scheduler/scans.ts';

const SLICE_MS = 20;

export class Listings {
  /** A user's slices take turns, so many listings at once slow only that user's own. */
  private readonly lanes = new Map<string, LimitFunction>();

  constructor(private readonly call: <Result>(input: (state: State) => Result) => Promise<Result>) {}

  /** Each report is true of its own moment. */
  async reports(caller: Principal, applications: Application[], withoutReasons = false): Promise<ApplicationReport[]> {
    const reports: ApplicationReport[] = [];
    const addSlice = (state: State) => {
      const [shown, scans, endMs] = [new Disclosure(state, caller), new Scans(), performance.now() + SLICE_MS];
      for (let next = applications[reports.length]; next; next = applications[reports.length]) {
        const reasons = withoutReasons ? [] : reasonsOf(state, next, scans);
        reports.push(shown.application(applicationReport(state, next, reasons)));
        if (performance.now() > endMs) return;
      }
    };
    while (reports.length < applications.length) await this.inTurn(caller.user, () => this.call(addSlice));
    return reports;
  }

  private async inTurn(user: string, slice: () => Promise<void>): Promise<void> {
    const lane = this.lanes.get(user) ?? pLimit(1);
    this.lanes.set(user, lane);
    await lane(async () => {
      try {
        await setImmediate();
        await slice();
      } finally {
        if (lane.pendingCount === 0) this.lanes.delete(user);
      }
    });
  }
}
