// The small things that look the same in every view. None relies on its colour alone.
import type { ComponentChildren } from 'preact';
import type { ApplicationReport, Reason } from '../../lib/protocol/messages.ts';
import { paths } from '../data/address.ts';
import { summary } from '../data/live.ts';
import { percent, queueTitle, words } from '../format.ts';

export type Tone = 'good' | 'busy' | 'warn' | 'bad' | 'quiet';

const QUEUE_COLOURS = 10;

/** By the queue's place in the configuration, so it is the same in every view and for every reader. */
export function queueColour(path: string): string {
  const place = summary.value?.leafQueues.indexOf(path) ?? -1;
  return place < 0 ? 'var(--muted)' : `var(--queue-${place % QUEUE_COLOURS})`;
}

export const Swatch = ({ queue }: { queue: string }) => <i class="swatch" style={{ background: queueColour(queue) }} />;

export function QueueLink({ queue }: { queue: string }) {
  return (
    <a class="queue" href={`${paths.queues}?queue=${encodeURIComponent(queue)}`} title={queue}>
      <Swatch queue={queue} />
      {queueTitle(queue)}
    </a>
  );
}

export function Badge({ tone, hint, children }: { tone: Tone; hint?: string; children: ComponentChildren }) {
  return (
    <span class={`badge ${tone}`} title={hint}>
      {children}
    </span>
  );
}

export const hasEnded = ({ state }: ApplicationReport): boolean => ['FINISHED', 'FAILED', 'KILLED'].includes(state);

function standingOf(application: ApplicationReport): [string, Tone] {
  const { state, finalStatus } = application;
  if (state === 'RUNNING') return ['Running', 'busy'];
  if (!hasEnded(application)) return application.reasons.length > 0 ? ['Waiting', 'warn'] : ['Starting', 'busy'];
  const ending = state === 'FINISHED' && finalStatus !== 'UNDEFINED' ? finalStatus : state;
  return [words(ending), ending === 'SUCCEEDED' ? 'good' : ending === 'FAILED' ? 'bad' : 'quiet'];
}

/** YARN calls a job that gave up FINISHED, so this shows how it ended. */
export function Standing({ application }: { application: ApplicationReport }) {
  const [text, tone] = standingOf(application);
  return (
    <Badge tone={tone} hint={`State ${application.state}, final status ${application.finalStatus}`}>
      {text}
    </Badge>
  );
}

export function Meter({ part, whole, tone = 'busy' }: { part: number; whole: number; tone?: Tone }) {
  return (
    <span class={`meter ${tone}`} aria-hidden="true">
      <i style={{ width: percent(part, whole) }} />
    </span>
  );
}

export function Progress({ application }: { application: ApplicationReport }) {
  const [, tone] = standingOf(application);
  const fraction = tone === 'good' ? 1 : (application.progress?.fraction ?? 0);
  return (
    <span class="progress">
      <Meter part={fraction} whole={1} tone={tone} />
      {Math.floor(100 * fraction)}%
    </span>
  );
}

export function Reasons({ reasons }: { reasons: readonly Reason[] }) {
  if (reasons.length === 0) return null;
  return (
    <ul class="reasons">
      {reasons.map(({ message, key }) => (
        <li key={message}>
          {message} {key && !message.includes(key) && <code>{key}</code>}
        </li>
      ))}
    </ul>
  );
}

export function ApplicationLink({ id, name }: { id: string; name: string }) {
  return (
    <a class="name" href={paths.application(id)} title={name}>
      <bdi>{name || id}</bdi>
    </a>
  );
}

export const NodeLink = ({ name }: { name: string }) => <a href={paths.node(name)}>{name}</a>;
