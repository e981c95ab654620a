import { DEFAULT_PARTITION } from '../../lib/labels.ts';
import type { NodeLabel, NodeReport } from '../../lib/protocol/messages.ts';
import { listed } from '../../lib/reasons/wording.ts';
import { NOTHING, plus } from '../../lib/resources.ts';
import { chosenAction, parse } from '../arguments.ts';
import { type Column, onTerminal, print, printJson, table } from '../output.ts';
import { shortPartition, USE_COLUMNS } from '../reports/amounts.ts';
import { clientCommand, type SessionFlags, withClient } from '../session.ts';

function sumOf(nodes: readonly NodeReport[]) {
  const names = nodes.flatMap(({ description }) => description?.name ?? []);
  return {
    nodes: names.sort((a, b) => a.localeCompare(b, 'en', { numeric: true })),
    containers: nodes.reduce((sum, { containers }) => sum + containers, 0),
    resource: nodes.reduce((sum, { description }) => plus(sum, description?.resource ?? NOTHING), NOTHING),
    used: nodes.reduce((sum, { used = NOTHING }) => plus(sum, used), NOTHING),
  };
}

const COLUMNS: Column<ReturnType<typeof sumOf> & { title: string; kind: string }>[] = [
  { title: 'PARTITION', cell: ({ title }) => title },
  { title: 'KIND', cell: ({ kind }) => kind },
  { title: 'NODES', cell: ({ nodes }) => listed(nodes, 4) },
  { title: 'CONTAINERS', cell: ({ containers }) => containers },
  ...USE_COLUMNS,
];

export async function run(args: string[]): Promise<undefined> {
  const command = clientCommand('cluster', "Lists the cluster's labels.", 'heddle cluster -lnl').option(
    '--lnl, --list-node-labels',
    "list the labels; on a terminal, also each partition's running nodes and use",
  );
  const { flags } = parse<SessionFlags>(command, args);
  if (!chosenAction(command, ['listNodeLabels'])) return;
  const [{ labels }, { nodes }] = await withClient(flags, ({ cluster }) =>
    Promise.all([cluster.getCluster(), cluster.listNodes()]),
  );
  labels.sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
  const running = nodes.filter(({ state }) => state === 'RUNNING');
  const partitions = [{ name: DEFAULT_PARTITION, exclusive: false }, ...labels].map((label) => ({
    ...label,
    ...sumOf(running.filter(({ partition }) => partition === label.name)),
  }));
  const total = sumOf(running);
  if (flags.json) {
    printJson({ labels, partitions, total });
    return;
  }
  print(`Node Labels: ${labels.map(({ name, exclusive }) => `<${name}:exclusivity=${exclusive}>`).join(',')}`);
  if (!onTerminal()) return;
  const rows = partitions.map((row) => ({ ...row, title: shortPartition(row.name), kind: kindOf(row) }));
  print('', ...table(COLUMNS, [...rows, { ...total, title: '(all)', kind: '' }]));
}

function kindOf({ name, exclusive }: NodeLabel): string {
  if (name === DEFAULT_PARTITION) return '';
  return exclusive ? 'exclusive' : 'shared';
}
