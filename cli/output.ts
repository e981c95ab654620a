// How commands print. Results go to stdout, and messages to stderr.
import { printable, printableLines } from '../lib/reasons/wording.ts';

type Cell = string | number | boolean;

export interface Column<Row> {
  title: string;
  cell(row: Row): Cell;
}

/** One of Hadoop's columns, which is right-aligned to its width and never cut. */
export interface HadoopColumn<Row> extends Column<Row> {
  width: number;
}

export const onTerminal = (): boolean => process.stdout.isTTY === true;

export function print(...lines: string[]): void {
  printLines(lines);
}

/** Every result passes here, so no command can forget to escape what a terminal would act on. */
export function printLines(lines: readonly string[]): void {
  process.stdout.write(lines.map((line) => `${printableLines(line)}\n`).join(''));
}

/** Progress and messages. Line breaks and tabs stay; whatever else a terminal would act on is escaped. */
export function say(message: string): void {
  process.stderr.write(`${printableLines(message)}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, undefined, 2));
}

/** For streams of results. */
export const jsonLine = (value: unknown): string => printableLines(JSON.stringify(value));

/** Diagnostics quote what a task wrote. With their later lines indented, none can pass for one of Heddle's own. */
export const hanging = (text: string, indent = '  '): string => text.replaceAll('\n', `\n${indent}`);

/** For people: a line of titles, then the rows, each column as wide as it needs to be. */
export function table<Row>(columns: readonly Column<Row>[], rows: readonly Row[]): string[] {
  const lines = cellsOf(columns, rows);
  const widths = columns.map((_, at) => lines.reduce((most, cells) => Math.max(most, cells[at]?.length ?? 0), 0));
  return lines.map((cells) =>
    cells
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

/** For scripts that were written against `yarn`. */
export function hadoopTable<Row>(columns: readonly HadoopColumn<Row>[], rows: readonly Row[]): string[] {
  return cellsOf(columns, rows).map((cells) =>
    cells.map((cell, at) => cell.padStart(columns[at]?.width ?? 0)).join('\t'),
  );
}

function cellsOf<Row>(columns: readonly Column<Row>[], rows: readonly Row[]): string[][] {
  const cells = rows.map((row) => columns.map((column) => printable(String(column.cell(row)))));
  return [columns.map((column) => column.title), ...cells];
}

const MULTILINE = /^(Diagnostics|Health-Report)$/;
const indented = (text: string) => hanging(printableLines(text), '\t\t');

/** Hadoop's report: a heading, then a line for each field. Diagnostics may go on, indented deeper. */
export function report(heading: string, fields: Record<string, Cell>): string[] {
  const lines = Object.entries(fields).map(([label, value]) => {
    return `\t${label} : ${MULTILINE.test(label) ? indented(String(value)) : printable(String(value))}`;
  });
  return [`${heading} : `, ...lines];
}
