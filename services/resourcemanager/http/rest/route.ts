// What the routes under /ws/v1/cluster are made of.
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Configuration } from '../../../../lib/config/configuration.ts';
import type { Dialect, Fields } from '../../../../lib/http/hadoop/wire.ts';
import {
  AdminDefinition,
  ApplicationsDefinition,
  ClusterDefinition,
  OverviewDefinition,
} from '../../../../lib/protocol/messages.ts';
import type { Operations } from '../../../../lib/rpc/operations.ts';

export const PREFIX = '/ws/v1/cluster';

/** One request, with the ResourceManager's services as its caller may use them. */
export type Call = ReturnType<typeof callOf>;

export function callOf(
  operations: Operations,
  configuration: Configuration,
  request: FastifyRequest,
  reply: FastifyReply,
) {
  const { caller } = request;
  return {
    request,
    reply,
    configuration,
    /** Links use the address that the caller did, which it can therefore reach. */
    origin: `${request.protocol}://${request.host}`,
    param: (name: string) => (request.params as Record<string, string>)[name] ?? '',
    admin: operations.stub(AdminDefinition, caller),
    applications: operations.stub(ApplicationsDefinition, caller),
    cluster: operations.stub(ClusterDefinition, caller),
    overview: operations.stub(OverviewDefinition, caller),
  };
}

export interface Answering {
  /** The name of the answer's root, and its dialect. */
  answers: [root: string, dialect: Dialect];
  handle(call: Call): Promise<Fields>;
}

/** Its answer has no body. */
interface Silent {
  answers?: undefined;
  handle(call: Call): Promise<unknown>;
}

export type Route = (Answering | Silent) & {
  at: `${'GET' | 'PUT' | 'POST'} /${string}`;
  /** Its row in the access table. */
  operation: string;
};
