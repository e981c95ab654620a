import { DEFAULT_PARTITION } from '../../lib/labels.ts';
import type { NodeLabel, NodeReport } from '../../lib/protocol/messages.ts';
import { listed, printable } from '../../lib/reasons/wording.ts';
import { NOTHING, plus } from '../../lib/resources.ts';
import { chosenAction, parse, refuseLacking } from '../arguments.ts';
import { type Column, onTerminal, print, printJson, printLines, table } from '../output.ts';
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
  const command = clientCommand(
    'cluster',
    "Lists the cluster's labels, or its nodes' attributes.",
    'heddle cluster -lnl',
  )
    .option('--lnl, --list-node-labels', "list the labels; on a terminal, also each partition's running nodes and use")
    .option('--lna, --list-node-attributes', 'list the names of the attributes');
  refuseLacking(command, {
    'label store apart from the ResourceManager': ['dnl', 'directly-access-node-label-store'],
  });
  const { flags } = parse<SessionFlags>(command, args);
  const action = chosenAction(command, ['listNodeLabels', 'listNodeAttributes']);
  if (action) await (action === 'listNodeLabels' ? showLabels(flags) : showAttributes(flags));
}

async function showAttributes(flags: SessionFlags): Promise<void> {
  const { attributes } = await withClient(flags, ({ cluster }) => cluster.listNodeAttributes());
  const names = [...new Set(attributes.map(({ name }) => name))].sort();
  if (flags.json) printJson(names.map((name) => ({ name, type: 'STRING' })));
  else printLines(names.map((name) => `${printable(name)}(STRING)`));
}

async function showLabels(flags: SessionFlags): Promise<void> {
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
