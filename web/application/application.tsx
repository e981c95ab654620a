import { useMemo, useState } from 'preact/hooks';
import type { ContainerBrief } from '../../lib/dashboard/api.ts';
import { hasEnded } from '../../lib/protocol/application-state.ts';
import type { ApplicationReport, JobEvent } from '../../lib/protocol/messages.ts';
import { describeEvent } from '../../lib/reasons/job-events.ts';
import { here, useParameter } from '../data/address.ts';
import { call } from '../data/api.ts';
import { useCell } from '../data/cell.ts';
import { summary, useLive, useNow } from '../data/live.ts';
import { useMay } from '../data/session.ts';
import { count, counted, duration, moment, resources } from '../format.ts';
import { Switch, usePage } from '../parts/controls.tsx';
import { DialogButton, Form } from '../parts/dialog.tsx';
import { Badge, NodeLink, Progress, QueueLink, Reasons, Standing, type Tone } from '../parts/marks.tsx';
import { Facts, Panel, Table, Unavailable, View } from '../parts/view.tsx';
import { attemptName, OUTCOME_TONES, outcomeOf, startOf } from './attempts.ts';
import { Logs } from './logs.tsx';
import { Timeline } from './timeline.tsx';

const EVENT_TONES: Partial<Record<JobEvent['kind'], Tone>> = {
  ATTEMPT_FAILED: 'bad',
  TASK_FAILED: 'bad',
  NODE_LISTED: 'warn',
  NODE_ON_TRIAL: 'warn',
  NODE_RELEASED: 'good',
};

function KillButton({ application: { id, name, mayModify, liveContainers } }: { application: ApplicationReport }) {
  if (!useMay('kill') || !mayModify) return null;
  return (
    <DialogButton text="Kill" title="Kill this application?">
      {(close) => (
        <Form action="Kill it" isDangerous send={() => call(`/apps/${id}/kill`, { method: 'POST' })} close={close}>
          <p>
            <bdi>{name}</bdi> will stop, with its {counted(liveContainers, 'container')}. This cannot be undone.
          </p>
        </Form>
      )}
    </DialogButton>
  );
}

/** The address is the AppMaster's own text, so only a web address becomes a link. Hadoop's may lack the scheme. */
function TrackingLink({ url }: { url: string }) {
  const href = /^[\w.-]+:\d+(\/|$)/.test(url) ? `http://${url}` : url;
  if (!/^https?:\/\//i.test(href)) return <bdi>{url}</bdi>;
  return (
    <a href={href} target="_blank" rel="noreferrer">
      {url}
    </a>
  );
}

function Overview({ application }: { application: ApplicationReport }) {
  const { id, user, queue, progress, startedMs, finishedMs, diagnostics, reasons, blacklistedNodes } = application;
  const trackingUrl = application.endpoint?.trackingUrl;
  const isOver = hasEnded(application);
  const now = useNow(!isOver);
  const hasSucceeded = application.finalStatus === 'SUCCEEDED';
  return (
    <div class="panel">
      <Reasons reasons={reasons} />
      {isOver && !hasSucceeded && diagnostics && (
        <pre class={`notice ${application.finalStatus === 'KILLED' ? 'quiet' : 'bad'}`}>{diagnostics}</pre>
      )}
      <Facts
        facts={{
          Progress: <Progress application={application} />,
          Tasks: progress?.total && `${count(progress.succeeded)} of ${count(progress.total)} done`,
          Holds: !isOver && resources(application.used),
          'Waits for': application.pendingContainers && counted(application.pendingContainers, 'container'),
          Blacklist: blacklistedNodes.slice(0, 10).join(', ') + (blacklistedNodes.length > 10 ? ', …' : ''),
          Queue: <QueueLink queue={queue} />,
          Label: application.labelExpression,
          User: user,
          Submitted: moment(startedMs),
          Time: duration((finishedMs || now) - startedMs),
          'Tracking link': trackingUrl && <TrackingLink url={trackingUrl} />,
          Tags: application.tags.join(', '),
          Id: id,
        }}
      />
    </div>
  );
}

function Attempts({ containers, chosen, type }: { containers: ContainerBrief[]; chosen?: string; type: string }) {
  const only = useParameter('only');
  const matches = useMemo(
    () => (Object.hasOwn(OUTCOME_TONES, only) ? containers.filter((each) => outcomeOf(each) === only) : containers),
    [containers, only],
  );
  const [shown, pager] = usePage(matches, 10, 'page');
  const now = useNow(shown.some((attempt) => outcomeOf(attempt) === 'Running'));
  const options = [['', 'All'], ...['Running', 'Failed'].map((outcome) => [outcome, outcome])];
  return (
    <Panel title="Attempts" tools={<Switch label="Outcome" parameter="only" options={options} />}>
      {matches.length === 0 ? (
        <p class="muted">None.</p>
      ) : (
        <Table columns={['Attempt', 'Node', 'Outcome', 'Time#']}>
          {shown.map((attempt) => {
            const outcome = outcomeOf(attempt);
            const endMs = outcome === 'Running' ? now : attempt.finishedMs;
            return (
              <tr key={attempt.id} class={attempt.id === chosen ? 'chosen' : undefined}>
                <td>
                  <a href={here({ container: attempt.id, file: '' })} title={attempt.id}>
                    {attemptName(attempt, type)}
                  </a>
                </td>
                <td>
                  <NodeLink name={attempt.node} />
                </td>
                <td>
                  <Badge tone={OUTCOME_TONES[outcome]} hint={attempt.diagnostics}>
                    {outcome === 'Failed' ? `Failed (${attempt.exitStatus})` : outcome}
                  </Badge>
                </td>
                <td class="number">{endMs > 0 && duration(endMs - startOf(attempt))}</td>
              </tr>
            );
          })}
        </Table>
      )}
      {pager}
    </Panel>
  );
}

function Story({ events, type }: { events: readonly JobEvent[]; type: string }) {
  const [shown, pager] = usePage(events.toReversed(), 20, 'events');
  if (events.length === 0) return null;
  return (
    <Panel title="What happened" beside={<span class="muted">Newest first</span>}>
      <ol class="story">
        {shown.map((event) => (
          <li key={event.index} class={EVENT_TONES[event.kind] ?? 'quiet'}>
            <time>{moment(event.timeMs)}</time>
            <span>
              {describeEvent(event, type)}{' '}
              {event.containerId && <a href={here({ container: event.containerId, file: '' })}>Log</a>}
            </span>
          </li>
        ))}
      </ol>
      {pager}
    </Panel>
  );
}

export function ApplicationView({ id }: { id: string }) {
  const [seen] = useState(() => ({
    containers: new Map<string, ContainerBrief>(),
    events: new Map<number, JobEvent>(),
  }));
  const { app, problem } = useLive(['app'], { app: id }, (update) => {
    for (const container of update.containers) seen.containers.set(container.id, container);
    for (const event of update.events) seen.events.set(event.index, event);
  });
  const containers = useMemo(() => [...seen.containers.values()], [app]);
  const events = useMemo(() => [...seen.events.values()].sort((a, b) => a.index - b.index), [app]);
  const asked = useParameter('container');
  const known = useCell(summary);
  const application = app?.application;
  if (!application || !known) return <Unavailable what="this application" problem={problem} />;

  const chosen = asked
    ? seen.containers.get(asked)
    : (containers.find(({ isAppMaster }) => !isAppMaster) ?? containers.at(-1));
  return (
    <View
      title={application.name || application.id}
      beside={<Standing application={application} />}
      tools={!hasEnded(application) && <KillButton application={application} />}
    >
      <Overview application={application} />
      <Timeline application={application} containers={containers} events={events} />
      <div class="attempts-and-logs">
        <Attempts containers={containers} chosen={chosen?.id} type={application.type} />
        <Logs container={chosen} application={application} />
      </div>
      <Story events={events} type={application.type} />
    </View>
  );
}
