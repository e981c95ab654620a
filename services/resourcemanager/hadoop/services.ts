import type { Principal } from '../../../lib/auth/tokens.ts';
import type { ClientProtocolDefinition } from '../../../lib/hadoop/messages.ts';
import type { HadoopHandlers } from '../../../lib/hadoop/protocols.ts';
import { AdminDefinition, ApplicationsDefinition, ClusterDefinition } from '../../../lib/protocol/messages.ts';
import type { Operations } from '../../../lib/rpc/operations.ts';

export type ClientMethods = HadoopHandlers<typeof ClientProtocolDefinition>;

/** The ResourceManager's services, as each caller may use them. */
export type Services = ReturnType<typeof servicesOf>;

export function servicesOf(operations: Operations, web: string) {
  const cluster = (caller: Principal) => operations.stub(ClusterDefinition, caller);
  return {
    web,
    cluster,
    admin: (caller: Principal) => operations.stub(AdminDefinition, caller),
    applications: (caller: Principal) => operations.stub(ApplicationsDefinition, caller),
    nodes: async (caller: Principal) => (await cluster(caller).listNodes({})).nodes,
    queues: async (caller: Principal) => (await cluster(caller).listQueues({})).queues,
  };
}
