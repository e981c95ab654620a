// What clients are told of the cluster and its nodes.
import type { ClusterReport, NodeReport } from '../../../../lib/protocol/messages.ts';
import { type Cause, explain } from '../../../../lib/reasons/reasons.ts';
import { NOTHING } from '../../../../lib/resources.ts';
import { attributesOf, nodeWarnings, partitionOf, usedOn } from '../nodes/offer.ts';
import { type ClusterNode, isInService, isRecovering, type State } from '../state.ts';

export function diskTroublesOf({
  description: { name: node, localDirectories, logDirectories },
}: ClusterNode): Cause[] {
  return [...localDirectories, ...logDirectories].flatMap(({ path, type, problem }): Cause[] =>
    problem ? [{ code: 'DIRECTORY_OUT_OF_SERVICE', node, path, type, detail: problem.message, key: problem.key }] : [],
  );
}

/** What keeps containers off a node that is there. */
export function troublesOf({ description, state, aside, blames }: ClusterNode): Cause[] {
  const { name: node, healthReport: report, drains } = description;
  const isUnhealthy = state === 'UNHEALTHY' || (state === 'DECOMMISSIONING' && report !== '');
  const causes: Cause[] = isUnhealthy ? [{ code: 'NODE_UNHEALTHY', node, report, drains }] : [];
  if (state === 'DECOMMISSIONING') causes.push({ code: 'NODE_DECOMMISSIONING', node });
  if (aside)
    causes.push({ code: 'NODE_SET_ASIDE', node, applications: [...blames.keys()], isProbing: aside.isProbing });
  return causes;
}

export function nodeReport(state: State, node: ClusterNode): NodeReport {
  const { description } = node;
  const used = usedOn(node);
  const { name, resource: total = NOTHING } = description;
  const causes = [...troublesOf(node), ...diskTroublesOf(node)];
  if (isInService(node) && !node.connected)
    causes.push({ code: 'NODES_SILENT', nodes: [name], nodeExpiryMs: state.settings.nodeExpiryMs });
  if (used.vcores > total.vcores)
    causes.push({ code: 'CORES_OVERSUBSCRIBED', node: name, used: used.vcores, total: total.vcores });
  return {
    description: { ...description, attributes: attributesOf(description) },
    state: node.state,
    partition: partitionOf(state, description),
    used,
    containers: node.containers.size,
    utilization: node.utilization,
    lastHeardMs: node.heardMs,
    blamedBy: [...node.blames.keys()],
    setAside: node.aside !== undefined,
    reasons: [...nodeWarnings(state, node), ...causes.map(explain)],
  };
}

export function clusterReport(state: State): ClusterReport {
  const labels = [...state.labels].map(([name, exclusive]) => ({ name, exclusive }));
  const { clusterId: id, epoch, hadoopAddress } = state;
  return { id, epoch, recovering: isRecovering(state), labels, hadoopAddress };
}
