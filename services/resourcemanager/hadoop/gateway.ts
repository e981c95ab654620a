// Hadoop's RPC on the ResourceManager: one port for clients, AppMasters and admins. It is loaded only if it is on.
import type { Keyring } from '../../../lib/auth/keyring.ts';
import { ClientProtocolDefinition } from '../../../lib/hadoop/messages.ts';
import { protocolOf } from '../../../lib/hadoop/protocols.ts';
import { HadoopServer } from '../../../lib/hadoop/server.ts';
import type { Log } from '../../../lib/log.ts';
import type { Operations } from '../../../lib/rpc/operations.ts';
import { systemClock } from '../../../lib/system/clock.ts';
import { adminProtocol } from './admin.ts';
import { applicationMethods } from './applications.ts';
import { attemptMethods } from './attempts.ts';
import { clusterMethods } from './cluster.ts';
import { MasterGateway } from './master/protocol.ts';
import { servicesOf } from './services.ts';

interface Surroundings {
  operations: Operations;
  log: Log;
  /** Throws on a standby. */
  keys(): Keyring;
  /** The dashboard's, for tracking links. */
  web: string;
}

export function hadoopGateway({ operations, log, keys, web }: Surroundings): HadoopServer {
  const services = servicesOf(operations, web);
  const clientMethods = { ...applicationMethods(services), ...attemptMethods(services), ...clusterMethods(services) };
  const masters = new MasterGateway(operations, systemClock.now);
  const protocols = [protocolOf(ClientProtocolDefinition, clientMethods), adminProtocol(services), masters.protocol];
  return new HadoopServer({ operations, log, keys, protocols, trustsNames: true });
}
