import type { Cancel } from '../../../lib/clock.ts';
import { OverviewDefinition } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import type { Operations } from '../../../lib/rpc/operations.ts';
import { systemClock } from '../../../lib/system/clock.ts';
import { Disclosure } from '../core/access/disclosure.ts';
import { queueReports } from '../core/reports/queues.ts';
import { clusterLayout, nodeDetail } from '../overview/layout.ts';
import { QueueRecorder } from '../overview/queue-history.ts';
import { searchApplications } from '../overview/search.ts';
import { clusterSummary } from '../overview/summary.ts';
import type { Runtime } from '../runtime.ts';
import { promptCalls } from './applications.ts';
import type { Queries } from './calls.ts';

const SAMPLE_MS = 2000;
/** Of the ResourceManager's time. Sampling goes on with nobody watching, so on a large cluster it slows down. */
const SAMPLING_SHARE = 0.005;

/** The queues are sampled until the function returned is called. */
export function serveOverview(operations: Operations, queries: Queries): Cancel {
  const call = promptCalls(queries);
  const recorder = new QueueRecorder();
  operations.serve(OverviewDefinition, {
    getSummary: () => call(clusterSummary),
    getLayout: () => call(clusterLayout),
    getNodeDetail: ({ node }, caller) => call((state) => nodeDetail(state, node, new Disclosure(state, caller))),
    getQueueHistory: () => recorder.history(),
    async searchApplications(search, caller) {
      // Nothing is awaited before the reports, so that a live feed can tell what they cost.
      const { state, stall } = queries.runtime;
      if (stall) throw new HeddleError(stall);
      const { page, matches } = searchApplications(state, search);
      const reports = await queries.listings.reports(caller, page);
      return { applications: reports.map((report) => ({ ...report, attempts: report.attempts.slice(-1) })), matches };
    },
  });
  return keepSampling(queries.runtime, recorder);
}

function keepSampling(runtime: Runtime, recorder: QueueRecorder): Cancel {
  const sample = () => {
    const startMs = performance.now();
    if (!runtime.stall) recorder.record(runtime.run(queueReports), systemClock.now());
    cancel = systemClock.after(Math.max(SAMPLE_MS, (performance.now() - startMs) / SAMPLING_SHARE), sample);
  };
  let cancel = systemClock.after(SAMPLE_MS, sample);
  return () => cancel();
}
