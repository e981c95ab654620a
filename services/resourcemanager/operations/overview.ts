import type { OverviewDefinition } from '../../../lib/protocol/messages.ts';
import type { Handlers } from '../../../lib/rpc/operations.ts';
import { Disclosure } from '../core/access/disclosure.ts';
import { clusterLayout, nodeDetail } from '../overview/layout.ts';
import { searchApplications } from '../overview/search.ts';
import { clusterSummary } from '../overview/summary.ts';
import type { Backend } from './backend.ts';
import { refuseFor } from './calls.ts';

export function overviewHandlers({
  runtime,
  calls: { call },
  listings,
  recorder,
}: Backend): Handlers<typeof OverviewDefinition> {
  return {
    getSummary: () => call(clusterSummary),
    getLayout: () => call(clusterLayout),
    getNodeDetail: ({ node }, caller) => call((state) => nodeDetail(state, node, new Disclosure(state, caller))),
    getQueueHistory: () => recorder.history(),
    async searchApplications(search, caller) {
      // Nothing is awaited before the reports, so that a live feed can tell what they cost.
      refuseFor(runtime.stall);
      const { page, matches } = searchApplications(runtime.state, search);
      const reports = await listings.reports(caller, page);
      return { applications: reports.map((report) => ({ ...report, attempts: report.attempts.slice(-1) })), matches };
    },
  };
}
