import type { ApplicationReport, ContainerReport, JobEvent } from '../lib/protocol/messages.ts';
import type { HeddleClient, Patience } from './client.ts';
import { OUTPUT_LIMITS, OutputFollower, type OutputSink } from './follow-output.ts';

export interface JobListener extends OutputSink {
  /** If false, no task's output is fetched. */
  readonly wantsOutput?: boolean;
  report(application: ApplicationReport): void;
  /** Comes at each change of a container. */
  container?(container: ContainerReport): void;
  /** Each event comes once, in order. One about an attempt that has ended comes after that attempt's output. */
  event(event: JobEvent): void;
}

/** Resolves to the final report, once every container has ended and its output has been handed over. */
export async function followJob(
  client: HeddleClient,
  applicationId: string,
  listener: JobListener,
  patience: Patience = {},
  limits = OUTPUT_LIMITS,
): Promise<ApplicationReport> {
  // One notice for each outage is enough, and the watch gives it.
  const output = new OutputFollower(client, listener, { ...patience, onOutage: undefined }, limits);
  const close = () => output.close();
  patience.signal?.addEventListener('abort', close);
  let last: ApplicationReport | undefined;
  let nextEvent = 0;
  let told = Promise.resolve();
  try {
    for await (const { application, containers, events } of client.watch(applicationId, patience)) {
      for (const container of containers) {
        listener.container?.(container);
        if (listener.wantsOutput !== false) output.update(container);
      }
      if (application) listener.report(application);
      for (const event of events) {
        if (event.index < nextEvent) continue;
        nextEvent = event.index + 1;
        told = told.then(() => output.restOf(event.containerId)).then(() => listener.event(event));
      }
      last = application ?? last;
    }
    await Promise.all([output.drain(), told]);
    return last ?? (await client.applications.getApplication({ applicationId }));
  } finally {
    patience.signal?.removeEventListener('abort', close);
    close();
  }
}
