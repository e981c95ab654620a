// One queue over time: its memory against its guarantee and, below that, its waiting containers.

import { html, type Markup } from '../../lib/text/markup.ts';
import type { QueueResult } from '../../sim/workload/result.ts';
import type { Row, Run } from './report.ts';
import { nameOf } from './report.ts';
import { DAY_MS, formatSize, formatSpan } from './units.ts';

const FULL_WIDTH = 1040;
const HEIGHT = 172;
const LEFT = 58;
const RIGHT = 16;
const MEMORY = { top: 8, bottom: 96 };
const WAITING = { top: 114, bottom: 150 };
const TICKS_MS = [1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 21_600, 43_200].map((s) => s * 1000);

const rounded = (number: number) => Math.round(number * 10) / 10;

/** The next round number, for the top of an axis. */
function roundUp(amount: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(amount, 1)));
  const tops = [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8].map((factor) => Math.ceil(factor * power));
  return tops.find((top) => top >= amount) ?? 10 * power;
}

/** One for each run, on the same scales. */
export function plotsOf(row: Row, runs: readonly Run[]): Markup[] {
  const highest = (name: keyof QueueResult['timeline']) =>
    Math.max(...row.results.flatMap((result) => result?.timeline[name] ?? []));
  const highestMb = Math.max(highest('usedMb'), highest('guaranteeMb'));
  const unitMb = highestMb >= 1024 ** 2 ? 1024 ** 2 : 1024;
  const scales = {
    width: FULL_WIDTH / runs.length,
    endMs: Math.max(...runs.map(({ endMs, stepMs }) => Math.max(endMs, stepMs))),
    mostMb: roundUp(highestMb / unitMb) * unitMb,
    mostWaiting: roundUp(highest('waiting')),
  };
  return runs.map((run, index) => plot(row, run, row.results[index], scales));
}

function plot(
  { queue }: Row,
  run: Run,
  result: QueueResult | undefined,
  { width, endMs, mostMb, mostWaiting }: Record<'width' | 'endMs' | 'mostMb' | 'mostWaiting', number>,
): Markup {
  const x = (atMs: number) => rounded(LEFT + (Math.min(atMs, endMs) / endMs) * (width - LEFT - RIGHT));
  const steps = (values: readonly number[], { top, bottom }: typeof MEMORY, most: number) =>
    values.map((value, at) => `V${rounded(bottom - (value / most) * (bottom - top))}H${x((at + 1) * run.stepMs)}`);
  const area = (values: readonly number[], band: typeof MEMORY, most: number) =>
    `M${LEFT} ${band.bottom}${steps(values, band, most).join('')}V${band.bottom}Z`;
  const rule = (y: number, label: string) =>
    html`<path class="grid" d="M${LEFT} ${y}H${width - RIGHT}"/><text x="${LEFT - 6}" y="${y + 4}" text-anchor="end">${label}</text>`;
  const roughTickMs = endMs / (width / 70);
  const tickMs = TICKS_MS.find((ms) => ms >= roughTickMs) ?? Math.ceil(roughTickMs / DAY_MS) * DAY_MS;
  const ticks = Array.from({ length: Math.floor(endMs / tickMs) + 1 }, (_, index) => index * tickMs);
  const { usedMb = [], guaranteeMb = [], waiting = [] } = result?.timeline ?? {};
  const guarantee = steps(guaranteeMb, MEMORY, mostMb).join('').replace(/^V/, `M${LEFT} `);
  return html`<svg viewBox="0 0 ${width} ${HEIGHT}" role="img" aria-label="${queue} over time, with ${nameOf(run)}">
${rule(MEMORY.top, formatSize(mostMb))}${rule((MEMORY.top + MEMORY.bottom) / 2, formatSize(mostMb / 2))}
${rule(MEMORY.bottom, '0')}${rule(WAITING.top, String(mostWaiting))}${rule(WAITING.bottom, '0')}
<path class="used" d="${area(usedMb, MEMORY, mostMb)}"/>
<path class="guarantee" d="${guarantee}"/>
<path class="waiting" d="${area(waiting, WAITING, mostWaiting)}"/>
${run.events.map(({ atMs, title }) => html`<path class="event" d="M${x(atMs)} ${MEMORY.top}V${WAITING.bottom}"><title>${formatSpan(atMs)}: ${title}</title></path>`)}
${ticks.map((atMs) => html`<text x="${x(atMs)}" y="${HEIGHT - 5}" text-anchor="middle">${atMs === 0 ? 0 : formatSpan(atMs)}</text>`)}
</svg>`;
}
