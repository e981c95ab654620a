import { useEffect, useRef } from 'preact/hooks';
import { ApplicationView } from '../application/application.tsx';
import { ApplicationsView } from '../applications/applications.tsx';
import { SubmitButton } from '../applications/submit.tsx';
import { ClusterView } from '../cluster/cluster.tsx';
import { NodeView } from '../cluster/node.tsx';
import { address, go, paths } from '../data/address.ts';
import { useCell } from '../data/cell.ts';
import { outage, summary, useLive } from '../data/live.ts';
import { identity, tokenProblem } from '../data/session.ts';
import { theme, toggleTheme } from '../data/theme.ts';
import { moment } from '../format.ts';
import { Sentence } from '../parts/marks.tsx';
import { Empty, useTitle } from '../parts/view.tsx';
import { QueuesView } from '../queues/queues.tsx';
import { Account, SignedOut } from './sign-in.tsx';

const SECTIONS = { Cluster: paths.cluster, Queues: paths.queues, Applications: paths.applications };

function NoSuchPage() {
  useLive([]);
  useTitle('No such page');
  return (
    <Empty title="There is no such page">
      <a href={paths.cluster}>Back to the cluster</a>
    </Empty>
  );
}

/** The paths are those of Hadoop's pages. Gives the section that a view belongs to, and the view. */
function route(path: string) {
  const [, , page = '', subject = ''] = path.split('/');
  if (['', 'cluster', 'nodes', 'nodelabels'].includes(page)) return [paths.cluster, <ClusterView key="all" />] as const;
  if (page === 'scheduler') return [paths.queues, <QueuesView key="all" />] as const;
  if (page === 'apps') return [paths.applications, <ApplicationsView key="all" state={subject} />] as const;
  if (page === 'node' && subject) return [paths.cluster, <NodeView key={subject} name={subject} />] as const;
  if (page === 'app' && subject) return [paths.applications, <ApplicationView key={subject} id={subject} />] as const;
  return [undefined, <NoSuchPage key="none" />] as const;
}

function searchOnSlash(event: KeyboardEvent): void {
  const isTyping = event.target instanceof Element && event.target.closest('input, textarea, select, dialog');
  if (event.key !== '/' || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const box = () => document.querySelector<HTMLElement>('main input[type=search]');
  if (!box()) go(paths.applications);
  setTimeout(() => box()?.focus());
}

function Notices() {
  const cut = useCell(outage);
  const refusal = useCell(tokenProblem);
  const known = useCell(summary);
  return (
    <div class="notices" role="status">
      {cut && (
        <p class="notice bad">
          <strong>Disconnected.</strong> {cut.why} {known && `Nothing here is newer than ${moment(cut.sinceMs)}. `}
          The page reconnects by itself.
        </p>
      )}
      {refusal && (
        <p class="notice warn">
          <strong>You have been signed out.</strong> <Sentence text={refusal} />
        </p>
      )}
      {!cut && known?.cluster?.recovering && (
        <p class="notice warn">The ResourceManager has restarted, and is waiting for its nodes to come back.</p>
      )}
    </div>
  );
}

export function Shell() {
  const { pathname } = useCell(address);
  const isLockedOut = useCell(identity) === 'nobody';
  const isCutOff = useCell(outage) !== undefined;
  const otherTheme = useCell(theme) === 'dark' ? 'light' : 'dark';
  const [section, view] = route(pathname);
  const main = useRef<HTMLElement>(null);
  const shown = useRef(view.key + String(section));

  useEffect(() => addEventListener('keydown', searchOnSlash), []);
  // A new view starts at its top, for the eye and for the keyboard.
  useEffect(() => {
    if (shown.current === view.key + String(section)) return;
    shown.current = view.key + String(section);
    scrollTo(0, 0);
    if (!(document.activeElement instanceof HTMLInputElement)) main.current?.focus({ preventScroll: true });
  });

  return (
    <>
      <a class="skip" href="#main">
        Skip to the content
      </a>
      <header>
        <a class="brand" href={paths.cluster}>
          <img src="/static/icon.svg" alt="" width="22" height="22" />
          Heddle
        </a>
        <nav aria-label="Sections">
          {Object.entries(SECTIONS).map(([text, href]) => (
            <a key={href} href={href} aria-current={href === section ? 'page' : undefined}>
              {text}
            </a>
          ))}
        </nav>
        <div class="tools">
          <SubmitButton />
          <Account />
          <button type="button" class="plain" aria-label={`Use the ${otherTheme} theme`} onClick={toggleTheme}>
            <i class="half-moon" />
          </button>
        </div>
      </header>
      <Notices />
      <main id="main" ref={main} tabIndex={-1} class={isCutOff ? 'stale' : undefined}>
        {isLockedOut ? <SignedOut /> : view}
      </main>
    </>
  );
}
