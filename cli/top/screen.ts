// What `top` shows, and what its keys do. It does no I/O.
import type { ApplicationReport } from '../../lib/protocol/messages.ts';
import { printable } from '../../lib/reasons/wording.ts';
import { progressOf } from '../reports/application.ts';
import { reservedBy, type Snapshot } from './snapshot.ts';

interface Field {
  /** Picks it in the menus. */
  key: string;
  title: string;
  /** What it sorts by. */
  value(application: ApplicationReport, nowMs: number): string | number;
  format?(value: number): string;
}

const gigabytes = (megabytes: number) => Number((megabytes / 1024).toFixed(1));
const sized = (megabytes: number) => `${gigabytes(megabytes)}G`;

/** Days, hours and minutes. */
function clockParts(durationMs: number): string[] {
  const minutes = Math.floor(Math.max(0, durationMs) / 60_000);
  return [minutes / 1440, (minutes / 60) % 24, minutes % 60].map((part) => String(Math.floor(part)).padStart(2, '0'));
}

const CONTAINERS: Field = { key: 'c', title: '#CONT', value: ({ liveContainers }) => liveContainers };

const FIELDS: Field[] = [
  { key: 'a', title: 'APPLICATIONID', value: ({ id }) => id },
  { key: 'u', title: 'USER', value: ({ user }) => user },
  { key: 't', title: 'TYPE', value: ({ type }) => type.toLowerCase() },
  { key: 'q', title: 'QUEUE', value: ({ queue }) => queue },
  { key: 'l', title: 'PRIOR', value: ({ priority }) => priority },
  CONTAINERS,
  { key: 'r', title: '#RCONT', value: (one) => reservedBy(one).containers },
  { key: 'v', title: 'VCORES', value: ({ used }) => used?.vcores ?? 0 },
  { key: 'o', title: 'RVCORES', value: (one) => reservedBy(one).vcores },
  { key: 'm', title: 'MEM', value: ({ used }) => used?.memoryMb ?? 0, format: sized },
  { key: 'w', title: 'RMEM', value: (one) => reservedBy(one).memoryMb, format: sized },
  { key: 's', title: 'VCORESECS', value: ({ vcoreSeconds }) => vcoreSeconds },
  { key: 'y', title: 'MEMSECS', value: ({ memoryMbSeconds }) => Math.floor(memoryMbSeconds / 1024) },
  { key: 'p', title: '%PROGR', value: (one) => 100 * progressOf(one), format: (percent) => percent.toFixed(2) },
  { key: 'i', title: 'TIME', value: ({ startedMs }, now) => now - startedMs, format: (ms) => clockParts(ms).join(':') },
  { key: 'n', title: 'NAME', value: ({ name }) => name },
];

/** Where the screen is too narrow, these give way, in this order. */
const DISPENSABLE = ['RVCORES', 'RMEM', '#RCONT', 'VCORESECS', 'MEMSECS', 'PRIOR', 'TYPE', 'VCORES', 'TIME', 'MEM'];
/** The name comes last, and may be cut down to this. */
const SHORTEST_NAME = 10;

const HELP = [
  's  choose the column to sort by',
  'f  show or hide columns',
  'R  reverse the order',
  'h  this help',
  'q  quit',
  '',
  'Memory is in GB, MEMSECS in GB-seconds, and TIME in days:hours:minutes.',
  'Columns that do not fit are left out, unless you choose them. Any key goes back.',
];

const ESCAPE = '\x1b';
const isEnter = (key: string) => key === '\r' || key === '\n';

export class Screen {
  hasQuit = false;
  private page: 'table' | 'sort' | 'fields' | 'help' = 'table';
  private sortField = CONTAINERS;
  private direction = -1;
  /** Whether to show each field that the user has picked. */
  private readonly choices = new Map<Field, boolean>();
  private crowdedOut = new Set<Field>();
  private lastKey = '';

  /** In a menu the same keys pick columns. */
  get hint(): string {
    return this.page === 'table' ? 's sort  f fields  R reverse  h help  q quit' : '';
  }

  /** `yarn top` wants Enter after each key. Here a key acts at once, and the Enter that opens a page does nothing. */
  press(key: string): void {
    const field = FIELDS.find((one) => one.key === key);
    const followsChoice = FIELDS.some((one) => one.key === this.lastKey);
    this.lastKey = this.page === 'table' ? '' : key;
    if (key === '\x03' || key === '\x04') this.hasQuit = true;
    else if (this.page === 'table') this.pressInTable(key);
    else if (isEnter(key) && !followsChoice) return;
    else if (this.page === 'fields' && field) this.choices.set(field, !this.shows(field));
    else if (field || key === ESCAPE || isEnter(key) || this.page === 'help') {
      if (this.page === 'sort') this.sortField = field ?? this.sortField;
      this.page = 'table';
    }
  }

  lines(snapshot: Snapshot, width = Number.POSITIVE_INFINITY): string[] {
    const menu = (prompt: string, isMarked: (field: Field) => boolean) => [
      prompt,
      ...FIELDS.map((field) => `${isMarked(field) ? '*' : ' '} ${field.key}  ${field.title}`),
    ];
    if (this.page === 'help') return HELP;
    if (this.page === 'sort') return menu('Sort by which? Esc goes back.', (field) => field === this.sortField);
    if (this.page === 'fields') return menu('Show or hide which? Esc goes back.', (field) => this.shows(field));
    return [...header(snapshot).flatMap((line) => folded(line, width)), '', ...this.table(snapshot, width)];
  }

  private shows(field: Field): boolean {
    return this.choices.get(field) ?? !this.crowdedOut.has(field);
  }

  private pressInTable(key: string): void {
    if (key === 'q') this.hasQuit = true;
    else if (key === 'R') this.direction *= -1;
    else if (key === 's') this.page = 'sort';
    else if (key === 'f') this.page = 'fields';
    else if (key === 'h' || key === '?') this.page = 'help';
  }

  private table({ applications, timeMs }: Snapshot, width: number): string[] {
    const rank = (application: ApplicationReport) => this.sortField.value(application, timeMs);
    const sorted = applications.toSorted(
      (a, b) => this.direction * (Number(rank(a) > rank(b)) - Number(rank(a) < rank(b))),
    );
    const all = new Map(FIELDS.map((field) => [field, columnOf(field, sorted, timeMs)]));
    this.crowdOut(all, width);
    const columns = [...all].flatMap(([field, cells]) => (this.shows(field) ? [cells] : []));
    return (columns[0] ?? []).map((_, row) =>
      columns
        .map((cells) => cells[row])
        .join(' ')
        .trimEnd(),
    );
  }

  private crowdOut(columns: ReadonlyMap<Field, string[]>, width: number): void {
    const widthOf = ([field, [title = '']]: [Field, string[]]) =>
      field.title === 'NAME' ? Math.min(title.length, SHORTEST_NAME) : title.length + 1;
    const needed = () => [...columns].reduce((sum, column) => sum + (this.shows(column[0]) ? widthOf(column) : 0), 0);
    this.crowdedOut = new Set();
    for (const field of DISPENSABLE.flatMap((title) => FIELDS.filter((one) => one.title === title))) {
      if (field !== this.sortField && needed() > width) this.crowdedOut.add(field);
    }
  }
}

/** Its title and its cells, all of one width. */
function columnOf(
  { title, value, format = String }: Field,
  applications: ApplicationReport[],
  nowMs: number,
): string[] {
  const values = applications.map((application) => value(application, nowMs));
  const cells = [title, ...values.map((one) => (typeof one === 'string' ? printable(one) : format(one)))];
  const width = cells.reduce((most, cell) => Math.max(most, cell.length), 0);
  return cells.map((cell) => (typeof values[0] === 'number' ? cell.padStart(width) : cell.padEnd(width)));
}

/** Breaks a list of figures after a comma. */
function folded(line: string, width: number): string[] {
  const comma = line.length > width ? line.lastIndexOf(', ', width - 1) : -1;
  return comma < 0 ? [line] : [line.slice(0, comma + 1), ...folded(`  ${line.slice(comma + 2)}`, width)];
}

function header(snapshot: Snapshot): string[] {
  const { timeMs, startedMs, activeUsers, queues } = snapshot;
  const figures = (values: Record<string, number>, shown: (value: number) => number = Number) =>
    Object.entries(values)
      .map(([name, value]) => `${shown(value)} ${name}`)
      .join(', ');
  const [days, hours, minutes] = clockParts(timeMs - startedMs);
  const time = new Date(timeMs).toTimeString().slice(0, 8);
  return [
    `YARN top - ${time}, up ${Number(days)}d, ${Number(hours)}:${minutes}, ${activeUsers} active users, queue(s): ${printable(queues.join(','))}`,
    `NodeManager(s): ${figures(snapshot.nodes)}`,
    `Queue(s) Applications: ${figures(snapshot.applicationCounts)}`,
    `Queue(s) Mem(GB): ${figures(snapshot.memoryMb, gigabytes)}`,
    `Queue(s) VCores: ${figures(snapshot.vcores)}`,
    `Queue(s) Containers: ${figures(snapshot.containers)}`,
  ];
}

export function cropped(lines: readonly string[], { rows, cols }: { rows?: number; cols?: number }): string[] {
  return lines.slice(0, rows).map((line) => [...line].slice(0, cols).join(''));
}
