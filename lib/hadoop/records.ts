// Heddle's ids, resources and nodes as Hadoop's records, and back.
import { parseAddress } from '../address.ts';
import {
  formatApplicationId,
  formatAttemptId,
  formatContainerId,
  parseApplicationId,
  parseAttemptId,
  parseContainerId,
} from '../ids.ts';
import { NodeDescription, type NodeReport, type Utilization } from '../protocol/messages.ts';
import { HeddleError } from '../reasons/reasons.ts';
import { quoted } from '../reasons/wording.ts';
import { amountsOf, MEMORY, NOTHING, type Resource, resource, VCORES } from '../resources.ts';
import type * as Hadoop from './messages.ts';

const SEQUENCE_BITS = 40;

const MULTIPLES = new Map([
  ...['', 'k', 'M', 'G', 'T', 'P'].map((unit, power) => [unit, 1000 ** power] as const),
  ...['Ki', 'Mi', 'Gi', 'Ti', 'Pi'].map((unit, power) => [unit, 1024 ** (power + 1)] as const),
  ...['m', 'u', 'n', 'p'].map((unit, power) => [unit, 1000 ** -(power + 1)] as const),
]);

function refuse(detail: string): never {
  throw new HeddleError({ code: 'BAD_REQUEST', detail });
}

export function toHadoopApplicationId(id: string): Hadoop.ApplicationId {
  const { clusterId, sequence } = parseApplicationId(id);
  return { id: sequence, clusterTimestamp: clusterId };
}

export function fromHadoopApplicationId(given: Hadoop.ApplicationId | undefined): string {
  const { id = 0, clusterTimestamp = 0 } = given ?? refuse('it names no application');
  return formatApplicationId({ clusterId: clusterTimestamp, sequence: id });
}

export function toHadoopAttemptId(id: string): Hadoop.ApplicationAttemptId {
  const { applicationId, attempt } = parseAttemptId(id);
  return { applicationId: toHadoopApplicationId(applicationId), attemptId: attempt };
}

export function fromHadoopAttemptId(given: Hadoop.ApplicationAttemptId | undefined): string {
  const { applicationId, attemptId = 0 } = given ?? refuse('it names no attempt');
  return formatAttemptId({ applicationId: fromHadoopApplicationId(applicationId), attempt: attemptId });
}

export function toHadoopContainerId(id: string): Hadoop.ContainerId {
  const parts = parseContainerId(id);
  const number = (BigInt(parts.epoch) << BigInt(SEQUENCE_BITS)) | BigInt(parts.sequence);
  return { appAttemptId: toHadoopAttemptId(formatAttemptId(parts)), id: String(number) };
}

export function fromHadoopContainerId(given: Hadoop.ContainerId | undefined): string {
  const { appAttemptId, id = '0' } = given ?? refuse('it names no container');
  const number = BigInt.asUintN(64, BigInt(id));
  return formatContainerId({
    ...parseAttemptId(fromHadoopAttemptId(appAttemptId)),
    epoch: Number(number >> BigInt(SEQUENCE_BITS)),
    sequence: Number(BigInt.asUintN(SEQUENCE_BITS, number)),
  });
}

export const resourceTypeOf = (name: string) => ({ units: name === MEMORY ? 'Mi' : '', type: 0 });

export function toHadoopResource(given: Resource = NOTHING): Hadoop.Resource {
  return {
    memory: given.memoryMb,
    virtualCores: given.vcores,
    resourceValueMap: amountsOf(given).map(([key, value]) => ({ key, value, ...resourceTypeOf(key) })),
  };
}

/** Clients list every type that they know, so those at zero are left out. */
export function fromHadoopResource(given: Hadoop.Resource | undefined): Resource {
  const amounts = new Map(given?.resourceValueMap.map((entry) => [entry.key ?? '', amountIn(entry)]));
  const named = [...amounts].filter(([name, amount]) => name !== MEMORY && name !== VCORES && amount !== 0);
  return resource(
    given?.memory ?? amounts.get(MEMORY),
    given?.virtualCores ?? amounts.get(VCORES),
    Object.fromEntries(named),
  );
}

/** Memory is counted in MiB, and all else in whole ones. */
function amountIn({ key = '', value = 0, units = '' }: Hadoop.ResourceInformation): number {
  const multiple = MULTIPLES.get(units) ?? refuse(`${quoted(units)} is not a unit of ${quoted(key)}`);
  const amount = Math.ceil((value * multiple) / (key === MEMORY && units !== '' ? 2 ** 20 : 1));
  return Number.isSafeInteger(amount) ? amount : refuse(`it asks for too much of ${quoted(key)}`);
}

/** From a `hadoopAddress`. A node that does not serve Hadoop's RPC has none, and goes by its name and port 0. */
export function toHadoopNodeId(hadoopAddress: string | undefined, name = ''): Hadoop.NodeId {
  return parseAddress(hadoopAddress ?? '') ?? { host: name, port: 0 };
}

/** The nodes that a client means by a host, and a port unless that is 0. Any other text is taken for a node's name. */
export function nodeNamesOf(nodes: readonly NodeReport[], { host = '', port = 0 }: Hadoop.NodeId): string[] {
  const names = nodes.flatMap(({ description }) => {
    const own = parseAddress(description?.hadoopAddress ?? '');
    const isMeant = own?.host.toLowerCase() === host.toLowerCase() && (port === 0 || port === own.port);
    return description && isMeant ? description.name : [];
  });
  return names.length > 0 ? names : [host];
}

const toHadoopUtilization = (given: Utilization | undefined): Hadoop.ResourceUtilization | undefined =>
  given && { pmem: given.physicalMemoryMb, vmem: given.virtualMemoryMb, cpu: given.vcores };

export function hadoopNodeReport(node: NodeReport): Hadoop.NodeReport {
  const { description = NodeDescription.create(), partition, utilization } = node;
  return {
    nodeId: toHadoopNodeId(description.hadoopAddress, description.name),
    httpAddress: description.httpAddress,
    rackName: description.rack,
    used: toHadoopResource(node.used),
    capability: toHadoopResource(description.resource),
    numContainers: node.containers,
    nodeState: `NS_${node.state}`,
    healthReport: description.healthReport,
    lastHealthReportTime: node.lastHeardMs,
    nodeLabels: partition === '' ? [] : [partition],
    containersUtilization: toHadoopUtilization(utilization?.containers),
    nodeUtilization: toHadoopUtilization(utilization?.machine),
  };
}
