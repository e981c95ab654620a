import { z } from 'zod';
import { resourceInfo } from '../../../../lib/http/hadoop/resource.ts';
import type { Fields } from '../../../../lib/http/hadoop/wire.ts';
import { allOf } from '../../../../lib/http/query.ts';
import { withoutPort } from '../../../../lib/ids.ts';
import { onlyLabel } from '../../../../lib/labels.ts';
import type { NodeLabel, NodeReport } from '../../../../lib/protocol/messages.ts';
import { bodyOf, boolean, list, text } from './body.ts';
import { Nodes, nodeIdOf } from './lookups.ts';
import { isActive } from './nodes.ts';
import type { Answering, Call, Route } from './route.ts';
import { totalOf } from './totals.ts';

interface Partition extends NodeLabel {
  nodes: NodeReport[];
}

const NewLabels = z.object({ nodeLabelInfo: list(z.object({ name: text, exclusivity: boolean.default(false) })) });
const Assignments = z.object({ nodeToLabels: list(z.object({ nodeId: text, labels: list(text).default([]) })) });

/** The default one first. */
async function partitionsOf(call: Call): Promise<Partition[]> {
  const [{ labels }, { all }] = await Promise.all([call.cluster.getCluster({}), Nodes.of(call)]);
  return [{ name: '', exclusive: true }, ...labels].map((label) => ({
    ...label,
    nodes: all.filter((node) => node.partition === label.name && isActive(node)),
  }));
}

const labelled = async (call: Call) => (await partitionsOf(call)).slice(1);

const labelInfo = ({ name, exclusive }: NodeLabel): Fields => ({
  name: name || '<DEFAULT_PARTITION>',
  exclusivity: exclusive,
});

/** Whatever its name says, Hadoop's field holds the total. */
const partitionInfo = ({ nodes }: Partition): Fields => ({
  resourceAvailable: resourceInfo(totalOf(nodes, ({ description }) => description?.resource)),
});

function assign({ admin }: Call, assignments: { nodeId: string; labels: string[] }[]): Promise<unknown> {
  const pairs = assignments.map(({ nodeId, labels }) => [withoutPort(nodeId), onlyLabel(labels)]);
  return admin.replaceLabelsOnNodes({ labels: Object.fromEntries(pairs) });
}

const reading = (at: Route['at'], root: string, handle: Answering['handle']): Route => ({
  at,
  operation: 'Cluster/ListNodes',
  answers: [root, 'strings'],
  handle,
});

export const labelRoutes: Route[] = [
  reading('GET /get-node-labels', 'nodeLabelsInfo', async (call) => ({
    nodeLabelInfo: (await labelled(call)).map((each) => ({ ...labelInfo(each), partitionInfo: partitionInfo(each) })),
  })),
  reading('GET /get-rm-node-labels', 'nodeLabelsInfo', async (call) => ({
    nodeLabelInfo: (await partitionsOf(call)).map((each) => ({
      ...labelInfo(each),
      activeNMs: each.nodes.length,
      partitionInfo: partitionInfo(each),
    })),
  })),
  reading('GET /nodes/:node/get-labels', 'nodeLabelsInfo', async (call) => {
    const name = withoutPort(call.param('node'));
    const isHere = ({ nodes }: Partition) => nodes.some(({ description }) => description?.name === name);
    return { nodeLabelInfo: (await labelled(call)).filter(isHere).map(labelInfo) };
  }),
  reading('GET /get-node-to-labels', 'nodeToLabelsInfo', async (call) => {
    const entry = (await labelled(call)).flatMap((label) =>
      label.nodes.map((node) => ({ key: nodeIdOf(node), value: { nodeLabelInfo: labelInfo(label) } })),
    );
    return { nodeToLabels: { entry } };
  }),
  reading('GET /label-mappings', 'labelsToNodesInfo', async (call) => {
    const wanted = allOf(call.request, 'labels');
    const entry = (await labelled(call))
      .filter(({ name, nodes }) => nodes.length > 0 && (wanted.length === 0 || wanted.includes(name)))
      .map((each) => ({
        key: labelInfo(each),
        value: { nodes: each.nodes.map(nodeIdOf), partitionInfo: partitionInfo(each) },
      }));
    return { labelsToNodes: { entry } };
  }),
  {
    at: 'POST /add-node-labels',
    operation: 'Admin/AddLabels',
    handle: (call) =>
      call.admin.addLabels({
        labels: bodyOf(call, NewLabels).nodeLabelInfo.map(({ name, exclusivity }) => ({
          name,
          exclusive: exclusivity,
        })),
      }),
  },
  {
    at: 'POST /remove-node-labels',
    operation: 'Admin/RemoveLabels',
    handle: ({ admin, request }) => admin.removeLabels({ names: allOf(request, 'labels') }),
  },
  {
    at: 'POST /replace-node-to-labels',
    operation: 'Admin/ReplaceLabelsOnNodes',
    handle: (call) => assign(call, bodyOf(call, Assignments).nodeToLabels),
  },
  {
    at: 'POST /nodes/:node/replace-labels',
    operation: 'Admin/ReplaceLabelsOnNodes',
    handle: (call) => assign(call, [{ nodeId: call.param('node'), labels: allOf(call.request, 'labels') }]),
  },
];
