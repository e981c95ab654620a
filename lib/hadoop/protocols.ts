// What a daemon hands to the Hadoop server: for each protocol, the methods that it answers.
import type { Principal } from '../auth/tokens.ts';
import type { Method, RequestOf, Service } from '../rpc/definitions.ts';

const KNOWN = {
  ClientProtocol: { name: 'org.apache.hadoop.yarn.api.ApplicationClientProtocolPB', needsToken: false },
  AdminProtocol: {
    name: 'org.apache.hadoop.yarn.server.api.ResourceManagerAdministrationProtocolPB',
    needsToken: false,
  },
  MasterProtocol: { name: 'org.apache.hadoop.yarn.api.ApplicationMasterProtocolPB', needsToken: true },
  ContainerProtocol: { name: 'org.apache.hadoop.yarn.api.ContainerManagementProtocolPB', needsToken: true },
};

export type Definition = Service & { name: keyof typeof KNOWN };

/** A response with any of its fields left out. */
type Answer<M extends Method> = NonNullable<Parameters<M['responseType']['create']>[0]>;

/** `closed` is aborted when the caller's connection ends. The handler reaches the core only through operations. */
type Handler<Request, Response> = (
  request: Request,
  caller: Principal,
  closed: AbortSignal,
) => Response | Promise<Response>;

export type HadoopHandlers<D extends Definition> = {
  [Name in keyof D['methods']]?: Handler<RequestOf<D['methods'][Name]>, Answer<D['methods'][Name]>>;
};

export interface Protocol {
  /** As Hadoop's clients spell it. */
  name: string;
  /** A claimed name is not enough. */
  needsToken: boolean;
  methods: ReadonlyMap<string, Method & { handle: Handler<unknown, unknown> }>;
}

export function protocolOf<D extends Definition>(definition: D, handlers: HadoopHandlers<D>): Protocol {
  const methods = Object.entries(definition.methods).flatMap(([name, method]) => {
    const handle = handlers[name] as Handler<unknown, unknown> | undefined;
    return handle ? [[name, { ...method, handle }] as const] : [];
  });
  return { ...KNOWN[definition.name], methods: new Map(methods) };
}
