import type { HeddleClient } from '../../client/client.ts';
import { parseAttemptId, parseContainerId } from '../../lib/ids.ts';
import type { ContainerReport } from '../../lib/protocol/messages.ts';
import { applicationNamed } from './application-names.ts';

/** An application, or one attempt of it. */
export interface Scope {
  applicationId: string;
  attempt?: number;
}

export async function scopeOf(client: HeddleClient, id: string): Promise<Scope> {
  if (id.startsWith('appattempt')) return parseAttemptId(id);
  return { applicationId: await applicationNamed(client, id) };
}

/** Oldest first, finished ones included. */
export async function containersIn(client: HeddleClient, scope: Scope): Promise<ContainerReport[]> {
  const { applicationId, attempt } = scope;
  const containers: ContainerReport[] = [];
  for await (const container of client.applications.listContainers({ applicationId })) {
    if (attempt === undefined || parseContainerId(container.id).attempt === attempt) containers.push(container);
  }
  return containers;
}
