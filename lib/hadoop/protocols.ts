// What a daemon hands to the Hadoop server: for each protocol, the methods that it answers.
import type { Principal } from '../auth/tokens.ts';
import { HeddleError } from '../reasons/reasons.ts';
import type { Method, RequestOf, Service } from '../rpc/definitions.ts';
import type { CallHeader } from './generated/hadoop/v1/ipc.ts';

const VERSION = '1';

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
type Answer<M> = M extends { responseType: { create(base?: infer Base): unknown } } ? NonNullable<Base> : never;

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

const shortName = ({ name }: Protocol) => name.replace(/^.*\.|PB$/g, '');

/** Throws unless this port has the method for such a caller. */
export function methodOf(protocols: readonly Protocol[], called: CallHeader, hasToken: boolean) {
  const { protocol: name = '', method = '', version = '0' } = called;
  const found = protocols.find((each) => each.name === name);
  if (!found) throw new HeddleError({ code: 'IPC_UNKNOWN_PROTOCOL', protocol: name, served: protocols.map(shortName) });
  const protocol = shortName(found);
  if (version !== VERSION)
    throw new HeddleError({ code: 'IPC_PROTOCOL_VERSION', protocol, version, supported: VERSION });
  if (found.needsToken && !hasToken) throw new HeddleError({ code: 'IPC_TOKEN_NEEDED', protocol });
  const served = found.methods.get(method);
  if (!served) throw new HeddleError({ code: 'IPC_UNKNOWN_METHOD', protocol, method });
  return served;
}
