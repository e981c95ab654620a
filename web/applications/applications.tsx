import { hasEnded } from '../../lib/protocol/application-state.ts';
import type { ApplicationReport } from '../../lib/protocol/messages.ts';
import { address, adjust, here, paths, useParameter } from '../data/address.ts';
import { useCell } from '../data/cell.ts';
import { summary, useLive, useNow } from '../data/live.ts';
import { counted, duration, moment, queueTitle, sum } from '../format.ts';
import { Choices, Pager, Search, usePageIndex } from '../parts/controls.tsx';
import { ApplicationLink, Progress, QueueLink, Reasons, Standing } from '../parts/marks.tsx';
import { Empty, Table, Unavailable, View } from '../parts/view.tsx';

const PAGE_SIZE = 50;
/** By the last part of the path. A job whose tasks failed is FINISHED to YARN, so endings go by final status. */
const FILTERS = new Map<string, { text: string; search: Record<string, string> }>([
  ['', { text: 'All', search: {} }],
  ['RUNNING', { text: 'Running', search: { states: 'RUNNING' } }],
  ['WAITING', { text: 'Waiting', search: { waiting: 'true' } }],
  ['SUCCEEDED', { text: 'Succeeded', search: { finalStatuses: 'SUCCEEDED' } }],
  ['FAILED', { text: 'Failed', search: { finalStatuses: 'FAILED' } }],
  ['KILLED', { text: 'Killed', search: { finalStatuses: 'KILLED' } }],
]);

function Row({ application, now }: { application: ApplicationReport; now: number }) {
  const { id, name, user, queue, reasons, startedMs, finishedMs } = application;
  return (
    <tr>
      <td class="text">
        <ApplicationLink id={id} name={name} />
        <small>{id}</small>
        <Reasons reasons={reasons} isBrief />
      </td>
      <td>
        <Standing application={application} />
      </td>
      <td>
        <Progress application={application} />
      </td>
      <td>
        <QueueLink queue={queue} />
      </td>
      <td>{user}</td>
      <td class="submitted">{moment(startedMs)}</td>
      <td class="number">{duration((finishedMs || now) - startedMs)}</td>
    </tr>
  );
}

function Filters({ chosen, queues }: { chosen: string; queues: readonly string[] }) {
  const queue = useParameter('queue');
  const { search } = new URL(here({ page: '' }), address.value);
  const choices = [...FILTERS].map(([name, { text }]) => ({
    text,
    href: `${paths.applications}${name && `/${name}`}${search}`,
    isChosen: name === chosen,
  }));
  return (
    <div class="filters">
      <Search label="Search by name, id, user or tag" />
      <Choices label="State" choices={choices} />
      <select
        aria-label="Queue"
        value={queue}
        onChange={(event) => adjust({ queue: event.currentTarget.value, page: '' })}
      >
        <option value="">All queues</option>
        {[...new Set([...queues, queue])].map(
          (path) =>
            path && (
              <option key={path} value={path}>
                {queueTitle(path)}
              </option>
            ),
        )}
      </select>
    </div>
  );
}

function NoMatch({ isUnused }: { isUnused: boolean }) {
  return isUnused ? (
    <Empty title="Nothing has run here yet">
      <p>Sign in and choose New job, or run this in a terminal:</p>
      <code>heddle shell -num_containers 4 -shell_command 'sleep 10'</code>
    </Empty>
  ) : (
    <Empty title="No application matches">
      <a href={paths.applications}>Show all applications</a>
    </Empty>
  );
}

export function ApplicationsView({ state }: { state: string }) {
  const [q, queue, user] = [useParameter('q'), useParameter('queue'), useParameter('user')];
  const index = usePageIndex('page');
  const chosen = state.toUpperCase();
  const filter = FILTERS.get(chosen)?.search ?? { states: chosen };
  const range = { offset: String(index * PAGE_SIZE), limit: String(PAGE_SIZE) };
  const { apps, problem } = useLive(['apps'], { q, queue, user, ...filter, ...range });
  const known = useCell(summary);
  const now = useNow(apps?.applications.some((application) => !hasEnded(application)) ?? false);
  const page = known && !problem ? apps : undefined;
  // The search box is there from the start, so that no keystroke is lost.
  return (
    <View
      title="Applications"
      isLoading={!page}
      beside={page && <span class="muted">{counted(page.matches, 'result')}</span>}
    >
      <Filters chosen={chosen} queues={known?.leafQueues ?? []} />
      {!page && <Unavailable what="the applications" problem={problem} />}
      {page?.applications.length === 0 && (
        <NoMatch isUnused={sum(Object.values(known?.applications ?? {}), Number) === 0} />
      )}
      {page && page.applications.length > 0 && (
        <div class="panel">
          <Table
            kind="applications"
            columns={['Application', 'State', 'Progress', 'Queue', 'User', 'Submitted', 'Time#']}
          >
            {page.applications.map((application) => (
              <Row key={application.id} application={application} now={now} />
            ))}
          </Table>
          <Pager parameter="page" index={index} size={PAGE_SIZE} total={page.matches} />
        </div>
      )}
    </View>
  );
}
