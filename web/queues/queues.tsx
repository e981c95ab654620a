import type { PartitionSummary, QueueHistory, QueueReport, QueueShare } from '../../lib/protocol/messages.ts';
import { here, paths, useParameter } from '../data/address.ts';
import { useCell } from '../data/cell.ts';
import { summary, useLive } from '../data/live.ts';
import { cores, counted, memory, partitionTitle, percent, queueTitle, words } from '../format.ts';
import { Switch, usePage } from '../parts/controls.tsx';
import { Badge, queueColour, Swatch } from '../parts/marks.tsx';
import { Panel, Table, Unavailable, View } from '../parts/view.tsx';
import { Chart, type Line, type Unit } from './chart.tsx';

const powers = (first: number) => Array.from({ length: 30 }, (_, exponent) => first * 2 ** exponent);
const MEMORY: Unit = { field: 'memoryMb', format: memory, steps: powers(1024) };
const VCORES: Unit = { field: 'vcores', format: cores, steps: powers(1) };
const MOST_LINES = 8;
const DASHES = [[], [8, 3], [2, 3]];

interface Row {
  queue: QueueReport;
  share: QueueShare;
}

function ShareRow({ queue, share, unit, whole }: Row & { unit: Unit; whole: number }) {
  const amount = (part: 'guarantee' | 'used' | 'borrowed' | 'pending' | 'ceiling') => share[part]?.[unit.field] ?? 0;
  const isChosen = useParameter('queue') === queue.path;
  const width = (value: number) => ({ width: percent(value, whole) });
  const figures = (['guarantee', 'used', 'borrowed', 'pending', 'ceiling'] as const).map((part) => (
    <td key={part} class={`number ${amount(part) === 0 ? 'muted' : part}`}>
      {amount(part) === 0 ? '–' : unit.format(amount(part))}
    </td>
  ));
  return (
    <tr class={isChosen ? 'chosen' : undefined}>
      <th scope="row">
        <a
          class="queue"
          href={here({ queue: isChosen ? '' : queue.path })}
          aria-current={isChosen || undefined}
          style={{ marginLeft: `${queue.path.split('.').length - 2}em` }}
          title={queue.path}
        >
          <Swatch queue={queue.path} />
          {queue.name}
        </a>{' '}
        {queue.state !== 'RUNNING' && <Badge tone="warn">{words(queue.state)}</Badge>}
      </th>
      <td class="bar">
        <span class="share" aria-hidden="true" style={{ '--colour': queueColour(queue.path) }}>
          <i class="room" style={width(amount('ceiling'))} />
          <i class="used" style={width(amount('used') - amount('borrowed'))} />
          <i class="borrowed" style={width(amount('borrowed'))} />
          {amount('pending') > 0 && (
            <i class="pending" style={width(Math.min(amount('pending'), whole - amount('used')))} />
          )}
          <i class="guarantee" style={{ left: percent(amount('guarantee'), whole) }} />
        </span>
      </td>
      {figures}
    </tr>
  );
}

interface PartitionProps {
  partition: PartitionSummary;
  queues: readonly QueueReport[];
  history: QueueHistory;
  unit: Unit;
}

/** All that is known of the chosen queue, or else what the busiest ones use. */
function History({ partition, rows, history, unit }: Omit<PartitionProps, 'queues'> & { rows: readonly Row[] }) {
  const chosen = useParameter('queue');
  const ofPartition = history.series.filter((series) => series.partition === partition.name);
  const seriesOf = new Map(ofPartition.map((series) => [series.queue, series[unit.field]]));
  const one = seriesOf.get(chosen);
  const leaves = rows.flatMap(({ queue }) => (queue.leaf ? queue.path : []));
  const peaks = new Map(leaves.map((path) => [path, Math.max(0, ...(seriesOf.get(path)?.used ?? []))]));
  const busiest = leaves.toSorted((a, b) => (peaks.get(b) ?? 0) - (peaks.get(a) ?? 0)).slice(0, MOST_LINES);
  const lines: Line[] = one
    ? [
        { label: 'Used', colour: queueColour(chosen), values: one.used, isFilled: true },
        { label: 'Borrowed', colour: queueColour(chosen), values: one.borrowed, dash: [2, 3] },
        { label: 'Pending', colour: 'var(--bad)', values: one.pending, dash: [8, 3] },
        { label: 'Guarantee', colour: 'var(--text)', values: one.guarantee },
        { label: 'Maximum', colour: 'var(--muted)', values: one.ceiling, dash: [4, 4] },
      ]
    : leaves
        .filter((path) => busiest.includes(path))
        .map((path, index) => ({
          label: queueTitle(path),
          colour: queueColour(path),
          values: seriesOf.get(path)?.used ?? history.timesMs.map(() => 0),
          dash: DASHES[index % DASHES.length],
        }));
  const label = one ? `${queueTitle(chosen)} over time` : 'Use over time';
  return (
    <div>
      <div class="heading">
        <h3>{label}</h3>
        <div class="tools">
          {one && <a href={`${paths.applications}?queue=${encodeURIComponent(chosen)}`}>Its applications</a>}
          {one && <a href={here({ queue: '' })}>All queues</a>}
        </div>
      </div>
      {history.timesMs.length < 2 ? (
        <p class="muted">The history starts in a few seconds.</p>
      ) : (
        <Chart label={label} timesMs={history.timesMs} lines={lines} unit={unit} />
      )}
    </div>
  );
}

function Partition({ partition, queues, history, unit }: PartitionProps) {
  const { name } = partition;
  const rows = queues.flatMap((queue): Row[] => {
    const share = queue.shares.find((each) => each.partition === name);
    const mayUse = name === '' || queue.accessibleLabels.some((label) => label === name || label === '*');
    return share && queue.path !== 'root' && (mayUse || share.used?.memoryMb) ? [{ queue, share }] : [];
  });
  const [shown, pager] = usePage(rows, 25, `page${name && `-${name}`}`);
  const whole = partition.total?.[unit.field] ?? 0;
  const size = `${unit === MEMORY ? memory(whole) : counted(whole, 'vcore')} on ${counted(partition.nodes, 'node')}`;
  return (
    <Panel title={partitionTitle(name)} beside={<span class="muted">{size}</span>}>
      {rows.length === 0 ? (
        <p class="muted">
          No queue may use it. Add it to a queue’s <code>accessible-node-labels</code>.
        </p>
      ) : (
        <div class="shares">
          <div>
            <Table
              kind="queues"
              columns={['Queue', 'Share', 'Guarantee#', 'Used#', 'Borrowed#', 'Pending#', 'Maximum#']}
            >
              {shown.map((row) => (
                <ShareRow key={row.queue.path} {...row} unit={unit} whole={whole} />
              ))}
            </Table>
            {pager}
          </div>
          <History partition={partition} rows={rows} history={history} unit={unit} />
        </div>
      )}
    </Panel>
  );
}

const KEY = {
  guarantee: 'Guarantee: its own share',
  used: 'Used',
  borrowed: 'Borrowed: lent to jobs with no label',
  pending: 'Pending: asked for',
  room: 'Room up to its maximum',
};

export function QueuesView() {
  const { queues, history, problem } = useLive(['queues', 'history']);
  const known = useCell(summary);
  const unit = useParameter('unit') === 'vcores' ? VCORES : MEMORY;
  if (!queues || !history || !known) return <Unavailable what="the queues" problem={problem} />;
  const units = [
    ['', 'Memory'],
    ['vcores', 'Vcores'],
  ];
  return (
    <View
      title="Queues"
      beside={<span class="muted">Choose one to see its history.</span>}
      tools={<Switch label="Resource" parameter="unit" options={units} />}
    >
      <p class="key muted">
        {Object.entries(KEY).map(([part, text]) => (
          <span key={part}>
            <span class="share">
              <i class={part} />
            </span>
            {text}
          </span>
        ))}
      </p>
      {known.partitions.map((partition) => (
        <Partition key={partition.name} partition={partition} queues={queues.queues} history={history} unit={unit} />
      ))}
    </View>
  );
}
