import type { Fault, NodeTile, StorageUse } from '../../lib/protocol/messages.ts';
import { paths } from '../data/address.ts';
import { counted, memory, percent, queueTitle, sum, words } from '../format.ts';
import { Badge, queueColour, type Tone } from '../parts/marks.tsx';

/** Beyond this, a queue's containers on a node are drawn as one block. */
const MOST_BLOCKS = 24;

type Condition = Pick<NodeTile, 'state' | 'faults'> & Partial<Pick<NodeTile, 'setAside' | 'silent' | 'listings'>>;

const STATE_TONES: Partial<Record<NodeTile['state'], Tone>> = {
  UNHEALTHY: 'bad',
  LOST: 'bad',
  DECOMMISSIONING: 'warn',
};

const faultText = ({ kind, disk }: Fault) => `Fault: ${words(kind).toLowerCase()}${disk ? ` (${disk})` : ''}`;

export function troublesOf({ state, faults, setAside, silent, listings }: Condition): [string, Tone][] {
  const troubles: [string, Tone][] = [];
  if (state !== 'RUNNING') troubles.push([state === 'NEW' ? 'Awaited' : words(state), STATE_TONES[state] ?? 'quiet']);
  if (silent) troubles.push(['Out of touch', 'warn']);
  if (setAside) troubles.push(['Set aside', 'warn']);
  if (listings) troubles.push([`Blacklisted by ${counted(listings, 'job')}`, 'warn']);
  for (const fault of faults) troubles.push([faultText(fault), 'bad']);
  return troubles;
}

export const needsAttention = (node: NodeTile): boolean =>
  troublesOf(node).some(([, tone]) => tone !== 'quiet') || node.storage.some(({ outOfService }) => outOfService > 0);

export const usedMemory = ({ slices }: NodeTile): number => sum(slices, ({ memoryMb }) => memoryMb);

export function Troubles({ node }: { node: Condition }) {
  return (
    <>
      {troublesOf(node).map(([text, tone]) => (
        <Badge key={text} tone={tone}>
          {text}
        </Badge>
      ))}
    </>
  );
}

export function Storage({ use }: { use: StorageUse }) {
  const { type, directories, outOfService, containers, slots, usedSlots = 0 } = use;
  const hint = `${counted(containers, 'container')} on ${type}; ${directories - outOfService} of ${directories} in service`;
  const loss = outOfService === directories ? 'out of service' : `${outOfService} of ${directories} out of service`;
  return (
    <span class={`storage ${outOfService > 0 ? 'bad' : 'good'}`} title={hint}>
      <b>{type}</b>{' '}
      {outOfService > 0
        ? loss
        : slots
          ? `${usedSlots} of ${slots} slots`
          : containers > 0
            ? counted(containers, 'container')
            : 'idle'}
    </span>
  );
}

/** Its initial, or its number, since team1 and team2 share an initial. */
const letterOf = (queue: string) => /\d{1,2}$/.exec(queue)?.[0] ?? [...queue.slice(queue.lastIndexOf('.') + 1)][0];

function Containers({ node, queues }: { node: NodeTile; queues: readonly string[] }) {
  const whole = Math.max(node.memoryMb, usedMemory(node));
  const parts = node.slices.map((slice) => {
    const queue = queues[slice.queue] ?? '';
    const hint = `${queueTitle(queue)}: ${counted(slice.containers, 'container')}, ${memory(slice.memoryMb)}`;
    return { ...slice, queue, hint };
  });
  return (
    <span class="containers" role="img" aria-label={parts.map(({ hint }) => hint).join('; ') || 'No containers'}>
      {parts.map(({ queue, hint, containers, memoryMb }) => (
        <span key={queue} title={hint} style={{ width: percent(memoryMb, whole), '--colour': queueColour(queue) }}>
          {Array.from({ length: containers > MOST_BLOCKS ? 1 : containers }, (_, index) => (
            <i key={index}>{letterOf(queue)}</i>
          ))}
        </span>
      ))}
    </span>
  );
}

export function NodeCard({ node, queues }: { node: NodeTile; queues: readonly string[] }) {
  return (
    <a class={`node${needsAttention(node) ? ' troubled' : ''}`} href={paths.node(node.name)}>
      <span class="line">
        <strong>{node.name}</strong>
        <span class="muted">
          {memory(usedMemory(node))} of {memory(node.memoryMb)}
        </span>
      </span>
      <Containers node={node} queues={queues} />
      <span class="wrap">
        {node.storage.map((use) => (
          <Storage key={use.type} use={use} />
        ))}
        <Troubles node={node} />
      </span>
    </a>
  );
}
