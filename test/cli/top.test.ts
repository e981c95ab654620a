import { expect, test } from 'vitest';
import { cropped, Screen } from '../../cli/top/screen.ts';
import { ApplicationReport } from '../../lib/protocol/messages.ts';

const application = (id, liveContainers, memoryMb) =>
  ApplicationReport.create({ id, name: 'n\x1b\n', liveContainers, used: { memoryMb } });

const snapshot = {
  ...{ timeMs: 90_060_000, startedMs: 0, queues: ['root'], activeUsers: 1 },
  ...{ nodes: {}, applicationCounts: {}, memoryMb: { available: 1536 }, vcores: {}, containers: {} },
  applications: [application('few', 2, 10_240), application('many', 10, 2048)],
};

function after(keys) {
  const screen = new Screen();
  for (const key of keys) screen.press(key);
  return screen;
}

const linesAfter = (keys) => after(keys).lines(snapshot);
const idsAfter = (keys) =>
  linesAfter(keys)
    .slice(8)
    .map((line) => line.split(' ')[0]);

test('shows figures in their units, and names as text', () => {
  const lines = linesAfter('');
  expect(lines[0]).toMatch(/^YARN top - \d\d:\d\d:\d\d, up 1d, 1:01, 1 active users, queue\(s\): root$/);
  expect(lines[3]).toBe('Queue(s) Mem(GB): 1.5 available');
  expect(lines[8]).toMatch(/ 2G .* 01:01:01 n\\u001b\\u000a$/);
  expect(cropped(lines, { rows: 2, cols: 4 })).toEqual(['YARN', 'Node']);
});

test('sorts by containers, or by the chosen column, with or without Enter after each key', () => {
  expect(idsAfter('')).toEqual(['many', 'few']);
  for (const keys of ['R', 'sm', 's\rm\r']) expect(idsAfter(keys)).toEqual(['few', 'many']);
  expect(idsAfter('s\x1b')).toEqual(['many', 'few']);
});

test("offers the table's keys only where they work", () => {
  expect(after('').hint).toContain('q quit');
  for (const keys of ['s', 'f', 'h']) expect(after(keys).hint).toBe('');
});

test('hides columns, and quits only from the table or on Ctrl-C', () => {
  expect(linesAfter('f\rut\r')[7]).toMatch(/^APPLICATIONID QUEUE/);
  expect(linesAfter('h\r')).toContain('q  quit');
  expect(['q', 'fq', 'f\x03'].map((keys) => after(keys).hasQuit)).toEqual([true, false, true]);
});

test('80 columns lose no figure of the header, and keep who runs what and how far it is', () => {
  const applicationCounts = { running: 1, submitted: 120, pending: 0, completed: 110, killed: 2, failed: 7 };
  const job = {
    id: 'application_1700000000000_0120',
    user: 'alice',
    queue: 'root.default',
    name: 'sweep',
    type: 'YARN',
  };
  const busy = { ...snapshot, applicationCounts, applications: [ApplicationReport.create(job)] };
  const screen = new Screen();
  const lines = screen.lines(busy, 80);
  expect(cropped(lines, { cols: 80 })).toEqual(lines);
  expect(lines.join('').replaceAll(',  ', ', ')).toContain('110 completed, 2 killed, 7 failed');
  expect(lines.at(-2)).toMatch(/^APPLICATIONID +USER +QUEUE +#CONT .*MEM %PROGR .*NAME$/);
  expect(lines.at(-2)).not.toContain('PRIOR');
  for (const key of 'fl\x1b') screen.press(key);
  expect(screen.lines(busy, 80).at(-2)).toContain('PRIOR');
});
