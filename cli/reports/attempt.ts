// An application's attempt, as a row of a list and as Hadoop's report.
import type { AttemptReport } from '../../lib/protocol/messages.ts';
import { report } from '../output.ts';
import { endpointFields, trackingUrlOf } from './application.ts';
import { elapsed } from './dates.ts';
import type { Listing } from './listing.ts';

export const ATTEMPTS: Listing<AttemptReport> = {
  total: 'Total number of application attempts ',
  hadoopColumns: [
    { title: 'ApplicationAttempt-Id', width: 30, cell: ({ id }) => id },
    { title: 'State', width: 20, cell: ({ state }) => state },
    { title: 'AM-Container-Id', width: 35, cell: ({ masterContainerId }) => masterContainerId || 'N/A' },
    { title: 'Tracking-URL', width: 35, cell: trackingUrlOf },
  ],
  terminalColumns: [
    { title: 'ID', cell: ({ id }) => id },
    { title: 'STATE', cell: ({ state }) => state },
    { title: 'APPMASTER', cell: ({ masterContainerId }) => masterContainerId || '-' },
    { title: 'NODE', cell: ({ node }) => node || '-' },
    { title: 'TIME', cell: elapsed },
  ],
};

export function attemptReport(attempt: AttemptReport): string[] {
  return report('Application Attempt Report', {
    'ApplicationAttempt-Id': attempt.id,
    State: attempt.state,
    AMContainer: attempt.masterContainerId || 'N/A',
    ...endpointFields(attempt, attempt.node),
    Diagnostics: attempt.diagnostics,
  });
}
