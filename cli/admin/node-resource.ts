// `rmadmin -updateNodeResource` and `-resetNodeResource`.
import type { HeddleClient } from '../../client/client.ts';
import { integer } from '../../lib/config/key.ts';
import { withoutPort } from '../../lib/ids.ts';
import type { NodeResourceRequest } from '../../lib/protocol/messages.ts';
import { explain, HeddleError } from '../../lib/reasons/reasons.ts';
import { MEMORY, NOTHING, resource, VCORES } from '../../lib/resources.ts';
import { type Amounts, resized, resourceList } from '../shell/resource-list.ts';

export interface Resize {
  node: string;
  amounts: Amounts;
  overcommitTimeoutMs: number | undefined;
}

/** `NODE MB VCORES [TIMEOUT]` or `NODE memory-mb=1Gi,vcores=1 [TIMEOUT]`. */
export function resizeOf([node = '', first = '', ...rest]: readonly string[]): Resize {
  const amounts = first.includes('=') ? resourceList.parse(first) : amountsOf(first, rest.shift() ?? '');
  const [timeout, ...excess] = rest;
  const overcommitTimeoutMs = timeout === undefined ? undefined : integer(-1).parse(timeout);
  if (amounts && excess.length === 0 && (timeout === undefined || overcommitTimeoutMs !== undefined))
    return { node: withoutPort(node), amounts, overcommitTimeoutMs };
  const detail =
    '-updateNodeResource takes a node, its megabytes and vcores (as 4096 4, or memory-mb=4Gi,vcores=4), and perhaps a timeout in milliseconds';
  throw new HeddleError({ code: 'BAD_USAGE', command: 'heddle rmadmin', detail });
}

function amountsOf(memory: string, cores: string): Amounts | undefined {
  const [memoryMb, vcores] = [memory, cores].map((text) => integer(0, 2 ** 31 - 1).parse(text));
  if (memoryMb === undefined || vcores === undefined) return undefined;
  return new Map(Object.entries({ [MEMORY]: memoryMb, [VCORES]: vcores }));
}

/** Resolves to the warnings. */
export async function resizeNode(client: HeddleClient, { amounts, ...request }: Resize): Promise<string[]> {
  const { nodes } = await client.cluster.listNodes();
  const { memoryMb, vcores } =
    nodes.find(({ description }) => description?.name === request.node)?.description?.resource ?? NOTHING;
  return update(client, { ...request, resource: resized(resource(memoryMb, vcores), undefined, undefined, amounts) });
}

export const resetNode = (client: HeddleClient, node: string): Promise<string[]> =>
  update(client, { node: withoutPort(node) });

async function update({ admin }: HeddleClient, request: NodeResourceRequest): Promise<string[]> {
  const { description, used } = await admin.updateNodeResource(request);
  const [usedMb, totalMb] = [used?.memoryMb ?? 0, description?.resource?.memoryMb ?? 0];
  const lingers = usedMb > totalMb && (request.overcommitTimeoutMs ?? -1) < 0;
  return lingers ? [explain({ code: 'NODE_OVERCOMMITTED', node: request.node, usedMb, totalMb }).message] : [];
}
