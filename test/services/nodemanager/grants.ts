import { grantSignature, nodeKey } from '../../../lib/auth/tokens.ts';
import { formatApplicationId, formatContainerId } from '../../../lib/ids.ts';
import { ContainerStart, Grant } from '../../../lib/protocol/messages.ts';
import { resource } from '../../../lib/resources.ts';

export const SECRET = Buffer.alloc(32, 7);
export const KEY = nodeKey(SECRET, 'n1');
export const EPOCH = 2;

export const application = (sequence = 1) => formatApplicationId({ clusterId: 1700000000000, sequence });
export const masterOf = (applicationId) => ({ role: 'master', user: 'ada', groups: [], subject: applicationId });

let sequence = 0;

/** A signed start on n1, with a new container id. */
export function startOf(spec, { applicationId = application(), epoch = EPOCH, ...fields } = {}) {
  const grant = Grant.create({
    containerId: formatContainerId({ epoch, applicationId, attempt: 1, sequence: ++sequence }),
    node: 'n1',
    user: 'ada',
    resource: resource(128, 1),
    expiresMs: Date.now() + 600_000,
    nodeToken: 'a-node-token',
    ...fields,
  });
  return ContainerStart.create({
    grant: { ...grant, signature: grantSignature(KEY, grant) },
    spec: typeof spec === 'string' ? { command: spec } : spec,
  });
}
