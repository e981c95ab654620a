import { printable, printableLines } from '../../lib/reasons/wording.ts';
import { type Column, table } from '../output.ts';
import {
  nameOf,
  outcomeLines,
  type Report,
  type Row,
  readings,
  remarksOf,
  rowsOf,
  setupLine,
  TABLES,
  workloadLine,
} from './report.ts';

export function reportLines(report: Report): string[] {
  const { runs, workload } = report;
  const rows = rowsOf(report);
  const heading = [
    workloadLine(report),
    ...workload.notes,
    ...runs.flatMap((run, index) => [
      `${index > 0 ? '→ ' : ''}${nameOf(run)}: ${setupLine(run)}`,
      `  ${outcomeLines(run).join('; ')}`,
    ]),
  ].map(printable);
  const tables = (rows.length > 0 ? TABLES : []).map(({ title, about, figures }) => {
    const columns: Column<Row>[] = [
      { title: 'QUEUE', cell: (row) => row.queue },
      { title: 'PARTITION', cell: (row) => row.partition },
      ...figures.map((figure) => ({
        title: figure.title.toUpperCase(),
        cell: (row: Row) => readings(figure, row).join(' → '),
      })),
    ];
    return [`${title} (${about})`, ...table(columns, rows)];
  });
  const remarks = runs.flatMap((run) =>
    remarksOf(run).map(({ title, items }) => [
      runs.length > 1 ? `${title}, with ${printable(nameOf(run))}` : title,
      ...items.flatMap(({ subject, text }) => [
        `  ${printable(subject)}`,
        ...printableLines(text)
          .split('\n')
          .flatMap((line) => (line.trim() ? `    ${line}` : [])),
      ]),
    ]),
  );
  return [...heading, ...[...tables, ...remarks].flatMap((lines) => ['', ...lines])];
}
