// The three forms of a `-list`: JSON, a table on a terminal, and `yarn`'s lines in a pipe.
import { type Column, type HadoopColumn, hadoopTable, onTerminal, printJson, printLines, table } from '../output.ts';

export interface Listing<Row> {
  /** `yarn`'s first line, up to the count. */
  total: string;
  hadoopColumns: HadoopColumn<Row>[];
  terminalColumns: Column<Row>[];
  json?(row: Row): unknown;
  /** Lines to put under each row. */
  details?(row: Row): string[];
}

export function printListing<Row>(listing: Listing<Row>, rows: readonly Row[], flags: { json?: boolean }): void {
  const { total, hadoopColumns, terminalColumns, json, details } = listing;
  if (flags.json) {
    printJson(json ? rows.map(json) : rows);
    return;
  }
  const [titles = '', ...lines] = onTerminal() ? table(terminalColumns, rows) : hadoopTable(hadoopColumns, rows);
  const heading = onTerminal() ? [titles] : [`${total}:${rows.length}`, titles];
  printLines([...heading, ...rows.flatMap((row, at) => [lines[at] ?? '', ...(details?.(row) ?? [])])]);
}
