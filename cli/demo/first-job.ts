import type { HeddleClient } from '../../client/client.ts';
import { shellSubmission } from '../../client/shell-job.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import type { ContainerReport, NodeReport } from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { counted, listed } from '../../lib/reasons/wording.ts';
import { resource } from '../../lib/resources.ts';
import { type Column, print, table } from '../output.ts';
import type { Demo } from './demo.ts';

const LABEL = 'X';
const JOB = { command: 'sleep 1', taskCount: 8, resource: resource(1536, 1) };
/** A job this small that takes longer is stuck. */
const LIFETIME_MS = 120_000;

const nameOf = (node: NodeReport) => node.description?.name ?? '';

const NODE_COLUMNS: Column<NodeReport>[] = [
  { title: 'Node', cell: nameOf },
  { title: 'Label', cell: (node) => node.partition || '-' },
  { title: 'Memory', cell: (node) => `${node.description?.resource?.memoryMb} MB` },
];

const CONTAINER_COLUMNS: Column<ContainerReport>[] = [
  { title: 'Container', cell: (container) => container.id },
  { title: 'Role', cell: (container) => (container.isAppMaster ? 'AppMaster' : 'task') },
  { title: 'Node', cell: (container) => container.node },
  { title: 'Label', cell: (container) => container.partition || '-' },
  { title: 'Exit', cell: (container) => container.exitStatus },
];

export const firstJobDemo: Demo = {
  example: 'labels',
  async show({ client, signal }) {
    const { nodes } = await client.cluster.listNodes({});
    nodes.sort((a, b) => nameOf(a).localeCompare(nameOf(b)));
    print('', ...table(NODE_COLUMNS, nodes), '', `Running a job on label ${LABEL}, as this command would:`);
    print(
      `  heddle shell -num_containers ${JOB.taskCount} -container_memory ${JOB.resource.memoryMb} ` +
        `-node_label_expression ${LABEL} -shell_command "${JOB.command}"`,
    );
    const containers = await runJob(client, signal);
    print('', ...table(CONTAINER_COLUMNS, containers), '');

    const labelled = nodes.filter((node) => node.partition === LABEL).map(nameOf);
    const stray = containers.find((container) => !labelled.includes(container.node));
    if (stray) {
      const expected = `every container on ${listed(labelled)}`;
      throw new HeddleError({ code: 'DEMO_WENT_WRONG', expected, found: `${stray.id} on ${stray.node}` });
    }
    print(
      `The job succeeded. All ${containers.length} containers ran on the nodes labelled ${LABEL}: ${listed(labelled)}.`,
      '`heddle demo labels` shows how queues share these nodes.',
      '',
    );
  },
};

async function runJob(client: HeddleClient, signal: AbortSignal): Promise<ContainerReport[]> {
  const submission = { ...shellSubmission(JOB, new Configuration()), labelExpression: LABEL, lifetimeMs: LIFETIME_MS };
  const { id } = await client.submit(submission);
  const { finalStatus, diagnostics } = await client.waitFor(id, { signal, patienceMs: 0 });
  const containers: ContainerReport[] = [];
  for await (const container of client.applications.listContainers({ applicationId: id })) containers.push(container);
  const done = containers.filter((container) => !container.isAppMaster && container.exitStatus === 0).length;
  if (finalStatus === 'SUCCEEDED' && done === JOB.taskCount) return containers;
  const found = `${finalStatus} after ${counted(done, 'task')}. ${diagnostics}`.trim();
  throw new HeddleError({ code: 'DEMO_WENT_WRONG', expected: `${JOB.taskCount} tasks to succeed`, found });
}
