// The report as one page, with no script and nothing to fetch.

import { html, Markup } from '../../lib/text/markup.ts';
import { plotsOf } from './plot.ts';
import {
  type Figure,
  type FigureTable,
  nameOf,
  outcomeLines,
  type Report,
  type Row,
  type Run,
  readings,
  remarksOf,
  rowsOf,
  setupLine,
  TABLES,
  workloadLine,
} from './report.ts';

export const PAGE_HEADING = '<h1>Heddle simulation</h1>';

const STYLE = new Markup(`
:root { color-scheme: light dark; --page: #fff; --card: #f5f6f8; --ink: #1b2129; --soft: #5c6672; --rule: #dfe3e8;
  --used: #5b93d6; --waiting: #e08a2e; --better: #17753c; --worse: #b3261e }
@media (prefers-color-scheme: dark) {
  :root { --page: #14171c; --card: #1e232b; --ink: #e6e9ee; --soft: #9aa5b3; --rule: #313945;
    --used: #4479bd; --waiting: #d98b3a; --better: #62cf8b; --worse: #ff8f85 }
}
body { max-width: 1040px; margin: 32px auto; padding: 0 24px; background: var(--page); color: var(--ink);
  font: 14px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 24px }
h2 { margin: 28px 0 6px; font-size: 17px }
h3 { margin: 10px 0 2px; font-size: 14px }
p { margin: 2px 0 }
small, .soft, dd { color: var(--soft); font-weight: 400; font-size: 13px }
small { margin-left: 6px }
.runs { display: grid; grid-auto-flow: column; grid-auto-columns: minmax(0, 1fr); gap: 16px }
header .runs { margin-top: 16px }
.card { padding: 10px 14px; border-radius: 8px; background: var(--card) }
.card h3 { margin: 0; font-size: 15px }
.scroll { overflow-x: auto }
table { width: 100%; min-width: 900px; border-collapse: collapse; table-layout: fixed; font-variant-numeric: tabular-nums }
th, td { padding: 5px 0 5px 8px; border-bottom: 1px solid var(--rule); text-align: right }
th { color: var(--soft); font-weight: 500; font-size: 13px }
tr > :nth-child(-n + 2) { padding-left: 0; text-align: left }
th:first-child { width: 18% }
th:nth-child(2) { width: 10% }
.better { color: var(--better); font-weight: 600 }
.worse { color: var(--worse); font-weight: 600 }
dl { margin: 0 }
dd { margin: 0 0 8px; white-space: pre-line }
svg { display: block; width: 100% }
svg text { fill: var(--soft); font-size: 11px }
.grid { stroke: var(--rule) }
.used { fill: var(--used); background: var(--used) }
.waiting { fill: var(--waiting); background: var(--waiting) }
.guarantee { fill: none; stroke: var(--ink); stroke-width: 1.25; stroke-dasharray: 5 4 }
.event { stroke: var(--soft); stroke-width: 2; stroke-dasharray: 1 3 }
i { display: inline-block; width: 12px; height: 10px; margin: 0 5px 0 14px }
i.guarantee { width: 18px; height: 4px; border-top: 1.5px dashed var(--ink) }
i.event { width: 0; border-left: 2px dotted var(--soft) }
`);

export function reportPage(report: Report): string {
  const { runs, workload } = report;
  const rows = rowsOf(report);
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Simulation of ${workload.file}</title>
<style>${STYLE}</style>
<header>
${new Markup(PAGE_HEADING)}
${[workloadLine(report), ...workload.notes].map((line) => html`<p class="soft">${line}</p>`)}
<div class="runs">${runs.map(card)}</div>
</header>
<main>
${rows.length > 0 ? [timelines(rows, runs), TABLES.map((each) => figureTable(each, rows))] : []}
<div class="runs">${runs.map((run) => html`<div>${remarks(run, runs.length > 1)}</div>`)}</div>
</main>
</html>
`.source;
}

const card = (run: Run) =>
  html`<div class="card"><h3>${nameOf(run)}</h3><p class="soft">${setupLine(run)}</p>${outcomeLines(run).map((line) => html`<p>${line}</p>`)}</div>`;

function timelines(rows: readonly Row[], runs: readonly Run[]): Markup {
  const events = runs.some((run) => run.events.length > 0) ? html`<i class="event"></i>event` : '';
  return html`<h2>Over time <small><i class="used"></i>memory in use<i class="guarantee"></i>guarantee<i class="waiting"></i>containers waiting${events}</small></h2>
${rows.map((row) => html`<h3>${row.queue} <small>${row.partition}</small></h3><div class="runs">${plotsOf(row, runs)}</div>\n`)}`;
}

function figureTable({ title, about, figures }: FigureTable, rows: readonly Row[]): Markup {
  return html`<h2>${title} <small>${about}</small></h2>
<div class="scroll"><table>
<tr><th>Queue</th><th>Partition</th>${figures.map((figure) => html`<th>${figure.title}</th>`)}</tr>
${rows.map((row) => html`<tr><td>${row.queue}</td><td>${row.partition}</td>${figures.map((figure) => cell(figure, row))}</tr>\n`)}
</table></div>`;
}

function cell(figure: Figure, row: Row): Markup {
  const [first = '', second] = readings(figure, row);
  if (second === undefined) return html`<td>${first}</td>`;
  const [before, after] = row.results.map((result) => result && figure.of(result));
  const isJudged = figure.isCost && typeof before === 'number' && typeof after === 'number';
  const verdict = isJudged ? (after < before ? 'better' : 'worse') : '';
  return html`<td><span class="soft">${first} →</span> <span class="${verdict}">${second}</span></td>`;
}

function remarks(run: Run, namesFolder: boolean): Markup[] {
  const warnings = { title: 'Warnings', items: run.warnings.map((text) => ({ subject: '', text })) };
  return [...remarksOf(run), ...(run.warnings.length > 0 ? [warnings] : [])].map(
    ({ title, items }) => html`<h2>${title} <small>${namesFolder ? nameOf(run) : ''}</small></h2>
<dl>${items.map(({ subject, text }) => html`<dt>${subject}</dt><dd>${text}</dd>\n`)}</dl>`,
  );
}
