// `nodeattributes`' three listings.
import type { NodeAttribute } from '../../lib/protocol/messages.ts';
import { type HadoopColumn, hadoopTable, onTerminal, table } from '../output.ts';

type Columns = HadoopColumn<NodeAttribute>[];

const NAME = { title: 'Attribute', width: 40, cell: ({ name }: NodeAttribute) => name };
const NODE = { title: 'Hostname', width: 40, cell: ({ node }: NodeAttribute) => node };
const typeOf = (width: number) => ({ title: 'Type', width, cell: () => 'STRING' });
const valueUnder = (title: string, width: number) => ({ title, width, cell: ({ value }: NodeAttribute) => value });

const natural = new Intl.Collator('en', { numeric: true }).compare;

export function sortedBy(first: 'node' | 'name', attributes: readonly NodeAttribute[]): NodeAttribute[] {
  const second = first === 'node' ? 'name' : 'node';
  return attributes.toSorted((a, b) => natural(a[first], b[first]) || natural(a[second], b[second]));
}

export function namesListing(attributes: readonly NodeAttribute[]): string[] {
  const rows = [...new Map(attributes.map((attribute) => [attribute.name, attribute])).values()];
  const columns = [NAME, typeOf(15)];
  return onTerminal() ? table(columns, rows) : [...hadoopTable(columns, rows), ''];
}

export const listingByNode = (attributes: readonly NodeAttribute[]): string[] =>
  grouped(NODE, ':', [NAME, typeOf(10), valueUnder('Value', 20)], attributes);

export const listingByName = (attributes: readonly NodeAttribute[]): string[] =>
  grouped(NAME, ' :', [NODE, valueUnder('Attribute-value', 15)], attributes);

/** Hadoop heads each group with a line. On a terminal, the group is one more column. */
function grouped(group: Columns[number], mark: string, columns: Columns, rows: readonly NodeAttribute[]): string[] {
  if (onTerminal()) return table([group, ...columns], rows);
  const [titles = '', ...lines] = hadoopTable(columns, rows);
  const headings = rows.map((row) => `${group.cell(row)}${mark}`);
  const body = lines.flatMap((line, at) => (headings[at] === headings[at - 1] ? [line] : [headings[at] ?? '', line]));
  return [titles, ...body, ''];
}
