import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ContainerBrief } from '../../lib/dashboard/api.ts';
import type { ApplicationReport } from '../../lib/protocol/messages.ts';
import { here, useParameter } from '../data/address.ts';
import { messageOf, request } from '../data/api.ts';
import { useMay } from '../data/session.ts';
import { Choices } from '../parts/controls.tsx';
import { Badge } from '../parts/marks.tsx';
import { Panel } from '../parts/view.tsx';
import { attemptName, outcomeOf } from './attempts.ts';
import { logPath, useLog, useLogFiles } from './follow-log.ts';

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are a terminal's colour codes.
const TERMINAL_CODES = /\u001b\[[\d;?]*[a-zA-Z]/g;

/** A plain link could not carry the token. */
async function download(container: string, file: string): Promise<void> {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(await (await request(logPath(container, file))).blob());
  link.download = `${container}.${file}`;
  link.click();
  URL.revokeObjectURL(link.href);
}

function LogText({ container, file }: { container: ContainerBrief; file: string }) {
  const isRunning = container.state !== 'COMPLETE';
  const { text, isCut, isWhole, problem } = useLog(container.id, file, isRunning);
  const [downloadProblem, setDownloadProblem] = useState<string>();
  const pane = useRef<HTMLPreElement>(null);
  // It keeps to the end, unless the reader has scrolled up.
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) pane.current?.scrollTo(0, pane.current.scrollHeight);
  }, [text]);
  const save = () => download(container.id, file).catch((error) => setDownloadProblem(messageOf(error)));
  return (
    <>
      <pre
        ref={pane}
        class="log"
        role="log"
        aria-label={file}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
        tabIndex={0}
        onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) => {
          isAtEnd.current = scrollTop + clientHeight >= scrollHeight - 8;
        }}
      >
        {text.replace(TERMINAL_CODES, '') || (
          <span class="muted">{problem ? '' : isWhole ? `${file} is empty.` : 'Nothing has been written yet.'}</span>
        )}
      </pre>
      <div class="heading">
        {isRunning && !problem && <Badge tone="busy">Following</Badge>}
        <span class="muted">{problem ?? downloadProblem ?? (isCut && 'Only the end is shown.')}</span>
        <div class="tools">
          <button type="button" onClick={save}>
            Download
          </button>
        </div>
      </div>
    </>
  );
}

function ContainerLogs({ container, type }: { container: ContainerBrief; type: string }) {
  const files = useLogFiles(container.id, container.state !== 'COMPLETE').map(({ name }) => name);
  const usual = container.isAppMaster && files.includes('syslog') ? 'syslog' : 'stdout';
  const file = useParameter('file') || (outcomeOf(container) === 'Failed' ? 'stderr' : usual);
  const choices = [...new Set(['stdout', 'stderr', ...files, file])].map((name) => ({
    text: name,
    href: here({ container: container.id, file: name }),
    isChosen: name === file,
  }));
  const whose = (
    <span class="muted" title={container.id}>
      {attemptName(container, type)} on {container.node}
    </span>
  );
  return (
    <Panel title="Logs" beside={whose} tools={<Choices label="Log file" choices={choices} />}>
      <LogText key={file} container={container} file={file} />
    </Panel>
  );
}

export function Logs({
  container,
  application,
}: {
  container: ContainerBrief | undefined;
  application: ApplicationReport;
}) {
  const mayRead = useMay('readLogs') && application.mayView === true;
  const asked = useParameter('container');
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (asked) frame.current?.scrollIntoView({ block: 'nearest' });
  }, [asked]);
  const absence = asked ? `This application has no container ${asked}.` : 'Logs appear once a container starts.';
  return (
    <div ref={frame}>
      {mayRead && container ? (
        <ContainerLogs key={container.id} container={container} type={application.type} />
      ) : (
        <Panel title="Logs">
          <p class="muted">
            {mayRead ? absence : 'Sign in as the job’s owner, one of its viewers or an admin to read its logs.'}
          </p>
        </Panel>
      )}
    </div>
  );
}
