import { useMemo } from 'preact/hooks';
import type { ContainerBrief } from '../../lib/dashboard/api.ts';
import { hasEnded } from '../../lib/protocol/application-state.ts';
import type { ApplicationReport, JobEvent } from '../../lib/protocol/messages.ts';
import { go, here, useParameter } from '../data/address.ts';
import { useNow } from '../data/live.ts';
import { paint } from '../data/theme.ts';
import { byName, count, counted, duration, grouped, moment, percent } from '../format.ts';
import { Canvas } from '../parts/canvas.tsx';
import { usePage } from '../parts/controls.tsx';
import { NodeLink } from '../parts/marks.tsx';
import { Panel } from '../parts/view.tsx';
import { attemptName, inLanes, OUTCOME_TONES, outcomeOf, startOf } from './attempts.ts';

const NODES_PER_PAGE = 20;
const MOST_LANES = 16;
const MOST_LISTINGS = 50;
/** Above the lanes, for the flags of listings and releases. */
const FLAG_HEIGHT = 18;
const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 43_200, 86_400];

interface Span {
  fromMs: number;
  toMs: number;
}

interface NodeStory {
  node: string;
  attempts: ContainerBrief[];
  failures: number;
  /** Listings and releases, in order. */
  marks: JobEvent[];
}

const fillOf = (attempt: ContainerBrief) => {
  const outcome = outcomeOf(attempt);
  return attempt.isAppMaster && outcome !== 'Failed' ? 'master' : OUTCOME_TONES[outcome];
};

function Attempts({ story, span, type }: { story: NodeStory; span: Span; type: string }) {
  const chosen = useParameter('container');
  const lanes = useMemo(() => inLanes(story.attempts, MOST_LANES), [story]);
  const pitch = lanes.length > 6 ? 6 : 11;
  const top = story.marks.length > 0 ? FLAG_HEIGHT : 0;
  const extent = (attempt: ContainerBrief, width: number) => {
    const at = (ms: number) => Math.round(((ms - span.fromMs) / (span.toMs - span.fromMs)) * width);
    const left = Math.min(at(startOf(attempt)), width - 2);
    return [left, Math.max(left + 2, at(attempt.finishedMs || span.toMs) - 1)] as const;
  };

  function draw(context: CanvasRenderingContext2D, width: number) {
    const crosses = new Path2D();
    context.lineWidth = 1.5;
    context.strokeStyle = paint('var(--text)');
    for (const [index, lane] of lanes.entries()) {
      const y = top + index * pitch + 1;
      const size = pitch - 2;
      // Thousands of attempts may fall on one pixel, which is painted once.
      let last = { fill: '', right: -1, crossAt: -1 };
      for (const attempt of lane) {
        const [left, right] = extent(attempt, width);
        const fill = fillOf(attempt);
        if (fill !== last.fill) context.fillStyle = paint(`var(--${fill}-fill)`);
        if (fill !== last.fill || right > last.right) context.fillRect(left, y, right - left, size);
        if (attempt.id === chosen) context.strokeRect(left, y, right - left, size);
        const isCrossed = fill === 'bad' && right !== last.crossAt;
        const x = Math.min(right - size / 2, width - size);
        if (isCrossed) crosses.addPath(new Path2D(`M${x} ${y}l${size} ${size}m0 ${-size}l${-size} ${size}`));
        last = { fill, right, crossAt: isCrossed ? right : last.crossAt };
      }
    }
    context.lineWidth = 2;
    context.strokeStyle = paint('var(--bad)');
    context.stroke(crosses);
  }

  function find(x: number, y: number, width: number) {
    const attempt = lanes[Math.floor((y - top) / pitch)]?.findLast((each) => {
      const [left, right] = extent(each, width);
      return x >= left - 1 && x <= right + 4;
    });
    if (!attempt) return undefined;
    const took = duration((attempt.finishedMs || span.toMs) - startOf(attempt));
    return {
      hint: `${attemptName(attempt, type)}: ${outcomeOf(attempt).toLowerCase()}, ${took}`,
      open: () => go(here({ container: attempt.id, file: '' })),
    };
  }

  const label = `${counted(story.attempts.length, 'attempt')} on ${story.node}, ${count(story.failures)} failed`;
  return <Canvas label={label} heightAt={() => top + lanes.length * pitch} draw={draw} find={find} />;
}

function Listings({ story, span }: { story: NodeStory; span: Span }) {
  const whole = span.toMs - span.fromMs;
  const marks = story.marks.slice(-MOST_LISTINGS);
  return (
    <>
      {marks.map(({ index, kind, timeMs, message }, at) => {
        const isListing = kind === 'NODE_LISTED';
        const text = isListing ? 'Blacklisted' : 'Released';
        const isAtEdge = at === marks.length - 1 && span.toMs - timeMs < whole / 4;
        const untilMs = marks[at + 1]?.timeMs ?? span.toMs;
        return (
          <span
            key={index}
            class={`${isListing ? 'listing' : 'release'}${isAtEdge ? ' at-edge' : ''}`}
            role="img"
            aria-label={`${text}: ${message}`}
            style={{ left: percent(timeMs - span.fromMs, whole), width: percent(untilMs - timeMs, whole) }}
          >
            <b title={`${moment(timeMs)} ${message}`}>{text}</b>
          </span>
        );
      })}
    </>
  );
}

function Axis({ span }: { span: Span }) {
  const seconds = (span.toMs - span.fromMs) / 1000;
  const step = TICK_SECONDS.find((each) => seconds / each <= 6) ?? 86_400 * Math.ceil(seconds / 86_400 / 6);
  const ticks = Array.from({ length: Math.ceil((0.92 * seconds) / step) }, (_, index) => index * step);
  return (
    <div class="lane axis" aria-hidden="true">
      <span />
      <div class="track">
        {ticks.map((tick) => (
          <span key={tick} style={{ left: percent(tick, seconds) }}>
            {duration(1000 * tick)}
          </span>
        ))}
      </div>
    </div>
  );
}

function storiesOf(containers: readonly ContainerBrief[], events: readonly JobEvent[]): NodeStory[] {
  const attemptsOn = grouped(containers, ({ node }) => node);
  const marksOn = grouped(
    events.filter(({ kind }) => kind === 'NODE_LISTED' || kind === 'NODE_RELEASED'),
    ({ node }) => node,
  );
  const stories = [...new Set([...attemptsOn.keys(), ...marksOn.keys()])].sort(byName).map((node) => {
    const attempts = attemptsOn.get(node) ?? [];
    const failures = attempts.filter((attempt) => outcomeOf(attempt) === 'Failed').length;
    return { node, attempts, failures, marks: marksOn.get(node) ?? [] };
  });
  if (stories.length <= NODES_PER_PAGE) return stories;
  // Trouble belongs on the first page.
  return stories.sort((a, b) => Math.sign(b.marks.length) - Math.sign(a.marks.length) || b.failures - a.failures);
}

interface TimelineProps {
  application: ApplicationReport;
  containers: readonly ContainerBrief[];
  events: readonly JobEvent[];
}

const KEY = { master: 'AppMaster', busy: 'Running', good: 'Succeeded', quiet: 'Stopped' };

export function Timeline({ application, containers, events }: TimelineProps) {
  const stories = useMemo(() => storiesOf(containers, events), [containers, events]);
  const [shown, pager] = usePage(stories, NODES_PER_PAGE, 'nodes');
  const now = useNow(!hasEnded(application));
  const fromMs = application.startedMs;
  const span = { fromMs, toMs: Math.max(fromMs + 1000, application.finishedMs || now) };
  const key = (
    <span class="key muted">
      {Object.entries(KEY).map(([fill, text]) => (
        <span key={fill}>
          <i class="swatch" style={{ background: `var(--${fill}-fill)` }} />
          {text}
        </span>
      ))}
      <span>
        <b class="bad">✕</b>Failed
      </span>
    </span>
  );
  if (stories.length === 0) {
    return (
      <Panel title="Timeline">
        <p class="muted">{hasEnded(application) ? 'No container is on record.' : 'It has no container yet.'}</p>
      </Panel>
    );
  }
  return (
    <Panel title="Timeline" tools={key}>
      <div>
        {shown.map((story) => (
          <div key={story.node} class="lane">
            <span>
              <NodeLink name={story.node} />
              {story.failures > 0 && <small class="bad">{count(story.failures)} failed</small>}
            </span>
            <div class="track">
              <Listings story={story} span={span} />
              <Attempts story={story} span={span} type={application.type} />
            </div>
          </div>
        ))}
        <Axis span={span} />
      </div>
      {pager}
    </Panel>
  );
}
