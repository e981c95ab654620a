// An application's containers and events, from memory or, once they have left it, from the store.

import { formatContainerId, parseContainerId } from '../../../lib/ids.ts';
import type { ContainerReport } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { batchesOf, inSlices } from '../../../lib/system/slices.ts';
import { findApplication } from '../core/applications/find.ts';
import { records } from '../store/records.ts';
import { type History, historyOf } from '../store/snapshot.ts';
import { read } from '../store/store.ts';
import type { Calls } from './calls.ts';

// Reading the clock for each id would cost as much as parsing it.
const IDS_PER_BATCH = 200;

export async function findHistory(calls: Calls, applicationId: string): Promise<History> {
  const { id, inMemory } = await calls.patiently((state) => {
    const application = findApplication(state, applicationId);
    const { record, finished, live, events } = application;
    const containers = [...finished.values(), ...[...live].map(({ report }) => report)];
    return {
      id: record.id,
      inMemory: state.retired.has(application) ? undefined : { containers, events: [...events.values()] },
    };
  });
  const { containers, events } = inMemory ?? (await read(calls.runtime.store, historyOf(id)));
  return { containers: await oldestFirst(containers), events };
}

export async function findContainer(calls: Calls, containerId: string): Promise<ContainerReport> {
  const parts = parseContainerId(containerId);
  const id = formatContainerId(parts);
  const live = await calls.patiently((state) => state.containers.get(id)?.report);
  const report = live ?? (await read(calls.runtime.store, records.containers.under(parts.applicationId, id)))[0];
  if (!report) throw new HeddleError({ code: 'UNKNOWN_CONTAINER', containerId });
  return report;
}

/** Each id is parsed once, since there may be 200,000. */
async function oldestFirst(containers: readonly ContainerReport[]): Promise<ContainerReport[]> {
  const aged: { attempt: number; epoch: number; sequence: number; container: ContainerReport }[] = [];
  await inSlices(batchesOf(containers, IDS_PER_BATCH), (batch) => {
    for (const container of batch) {
      const { attempt, epoch, sequence } = parseContainerId(container.id);
      aged.push({ attempt, epoch, sequence, container });
    }
  });
  aged.sort((a, b) => a.attempt - b.attempt || a.epoch - b.epoch || a.sequence - b.sequence);
  return aged.map(({ container }) => container);
}
