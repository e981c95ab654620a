// The small things that look the same in every view. None relies on its colour alone.

import type { ComponentChildren } from 'preact';
import { hasEnded } from '../../lib/protocol/application-state.ts';
import type { ApplicationReport, Reason } from '../../lib/protocol/messages.ts';
import { paths } from '../data/address.ts';
import { summary } from '../data/live.ts';
import { percent, percentDone, queueTitle, words } from '../format.ts';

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
  const { fraction: reported = 0, succeeded = 0, total = 0 } = application.progress ?? {};
  // YARN reports 100% for whatever has ended, however far it got.
  const reached = tone === 'good' ? 1 : succeeded / Math.max(total, 1);
  const fraction = hasEnded(application) ? reached : reported;
  return (
    <span class="progress">
      <Meter part={fraction} whole={1} tone={tone} />
      {percentDone(fraction)}
    </span>
  );
}

/** A message with its commands set as code, and the applications that it names as links. */
export function Sentence({ text }: { text: string }) {
  const parts = text.split(/(`[^`]+`|\bapplication_\d+_\d+\b)/).map((part, index) => {
    if (index % 2 === 0) return part;
    if (part.startsWith('`')) return <code key={index}>{part.slice(1, -1)}</code>;
    return (
      <a key={index} href={paths.application(part)} title={part}>
        #{Number(part.slice(part.lastIndexOf('_') + 1))}
      </a>
    );
  });
  return <>{parts}</>;
}

/** A reason's first sentence is the cause. With `isBrief`, the rest is folded away. */
export function Reasons({ reasons, isBrief }: { reasons: readonly Reason[]; isBrief?: boolean }) {
  if (reasons.length === 0) return null;
  return (
    <ul class="reasons">
      {reasons.map(({ code, message, key }, index) => {
        const [cause = '', rest = ''] = message.split(/(?<=\.)\s(.*)/s);
        const more = (
          <span class="muted">
            <Sentence text={rest} /> {key && !message.includes(key) && <code>{key}</code>}
          </span>
        );
        return (
          <li key={code + index}>
            {isBrief && (rest || key) ? (
              <details>
                <summary>
                  <Sentence text={cause} />
                </summary>
                {more}
              </details>
            ) : (
              <>
                <Sentence text={cause} /> {more}
              </>
            )}
          </li>
        );
      })}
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
