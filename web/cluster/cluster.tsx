import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import type { ApplicationPage, ClusterSummary, NodeTile, PartitionSummary } from '../../lib/protocol/messages.ts';
import { paths, useParameter } from '../data/address.ts';
import { useCell } from '../data/cell.ts';
import { summary, useLive } from '../data/live.ts';
import { byName, count, counted, grouped, memory, partitionTitle, sum } from '../format.ts';
import { Search, usePage } from '../parts/controls.tsx';
import { ApplicationLink, Meter, QueueLink, Reasons } from '../parts/marks.tsx';
import { Empty, Panel, Unavailable, View } from '../parts/view.tsx';
import { NodeCard, needsAttention } from './node-card.tsx';
import { NodeMap } from './node-map.tsx';

/** A partition with more nodes gets a map, and its cards come in pages. */
const MOST_CARDS = 48;
const CARDS_UNDER_MAP = 12;
/** Partitions this small sit side by side. */
const FEW_NODES = 2;
const MOST_QUEUES_IN_KEY = 20;

function Figure(props: { title: string; value: string; note: string; children?: ComponentChildren }) {
  return (
    <div class="panel figure">
      <span class="muted">{props.title}</span>
      <span>
        <strong>{props.value}</strong> <span class="muted">{props.note}</span>
      </span>
      {props.children}
    </div>
  );
}

function Figures({ known, troubled, waiting }: { known: ClusterSummary; troubled: number; waiting: number }) {
  const use = (title: string, unit: 'memoryMb' | 'vcores', format: (amount: number) => string) => {
    const part = sum(known.partitions, ({ used }) => used?.[unit] ?? 0);
    const whole = sum(known.partitions, ({ total }) => total?.[unit] ?? 0);
    return (
      <Figure title={title} value={format(part)} note={`of ${format(whole)}`}>
        <Meter part={part} whole={whole} />
      </Figure>
    );
  };
  return (
    <div class="figures">
      <Figure title="Nodes" value={count(sum(known.partitions, ({ nodes }) => nodes))} note="in service">
        <span class={troubled > 0 ? 'bad' : 'muted'}>
          {troubled > 0 ? `${count(troubled)} ${troubled === 1 ? 'needs' : 'need'} attention` : 'None needs attention'}
        </span>
      </Figure>
      {use('Memory in use', 'memoryMb', memory)}
      {use('Vcores in use', 'vcores', count)}
      <Figure title="Applications" value={count(known.applications.RUNNING ?? 0)} note="running">
        <span class={waiting > 0 ? 'warn' : 'muted'}>
          {waiting > 0 ? `${count(waiting)} waiting` : 'None is waiting'}
        </span>
      </Figure>
    </div>
  );
}

function Waiting({ page }: { page: ApplicationPage }) {
  if (page.matches === 0) return null;
  const all = <a href={`${paths.applications}/WAITING`}>See all {count(page.matches)}</a>;
  return (
    <Panel title="Waiting, and why" tools={page.matches > page.applications.length && all}>
      <ul class="waiting">
        {page.applications.map(({ id, name, queue, reasons, pendingContainers }) => (
          <li key={id}>
            <div>
              <ApplicationLink id={id} name={name} />
              <span class="muted">
                <QueueLink queue={queue} /> · wants {counted(pendingContainers, 'container')}
              </span>
            </div>
            <Reasons reasons={reasons} isBrief />
          </li>
        ))}
      </ul>
    </Panel>
  );
}

interface PartitionProps {
  partition: PartitionSummary;
  nodes: readonly NodeTile[];
  queues: readonly string[];
}

function Partition({ partition: { name, exclusive, used, total }, nodes, queues }: PartitionProps) {
  const isLarge = nodes.length > MOST_CARDS;
  const ordered = isLarge ? [...nodes.filter(needsAttention), ...nodes.filter((node) => !needsAttention(node))] : nodes;
  const [cards, pager] = usePage(ordered, isLarge ? CARDS_UNDER_MAP : MOST_CARDS, `page${name && `-${name}`}`);
  const purpose = exclusive ? `Only for jobs that ask for ${name}` : 'Lends idle room to jobs with no label';
  return (
    <div class={nodes.length > FEW_NODES ? 'partition full' : 'partition'}>
      <Panel
        title={partitionTitle(name)}
        tools={
          <span class="muted">
            {memory(used?.memoryMb ?? 0)} of {memory(total?.memoryMb ?? 0)}
          </span>
        }
      >
        <p class="muted caption">
          {name === '' ? 'For jobs that ask for no label' : purpose} · {counted(nodes.length, 'node')}
        </p>
        {isLarge && <NodeMap nodes={nodes} queues={queues} />}
        <div class="nodes">
          {cards.map((node) => (
            <NodeCard key={node.name} node={node} queues={queues} />
          ))}
        </div>
        {pager}
      </Panel>
    </div>
  );
}

export function ClusterView() {
  const { layout, apps, problem } = useLive(['layout', 'apps'], { waiting: 'true', limit: '3' });
  const known = useCell(summary);
  const search = useParameter('q').trim();
  const nodes = useMemo(() => layout?.nodes.toSorted((a, b) => byName(a.name, b.name)) ?? [], [layout]);
  if (!layout || !known || !apps) return <Unavailable what="the cluster" problem={problem} />;

  const matches = nodes.filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()));
  const byPartition = grouped(matches, ({ partition }) => partition);
  const partitions = known.partitions.filter(({ name }) => byPartition.has(name) || (name !== '' && search === ''));
  return (
    <View title="Cluster" tools={<Search label="Find a node" />}>
      <Figures known={known} troubled={nodes.filter(needsAttention).length} waiting={apps.matches} />
      <Waiting page={apps} />
      {matches.length > 0 && (
        <p class="key">
          <span class="muted">Containers by queue</span>
          {known.leafQueues.slice(0, MOST_QUEUES_IN_KEY).map((queue) => (
            <QueueLink key={queue} queue={queue} />
          ))}
          {known.leafQueues.length > MOST_QUEUES_IN_KEY && <a href={paths.queues}>All queues</a>}
        </p>
      )}
      <div class="partitions">
        {partitions.map((partition) => (
          <Partition
            key={partition.name}
            partition={partition}
            nodes={byPartition.get(partition.name) ?? []}
            queues={layout.queues}
          />
        ))}
      </div>
      {nodes.length === 0 && (
        <Empty title="No node has joined yet">
          <p>
            Start one with <code>heddle nodemanager</code>, and it will appear here.
          </p>
        </Empty>
      )}
      {nodes.length > 0 && matches.length === 0 && <Empty title={`No node’s name contains “${search}”`} />}
    </View>
  );
}
