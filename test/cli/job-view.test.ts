import { Writable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { JobView } from '../../cli/job/job-view.ts';
import { Terminal } from '../../cli/job/terminal.ts';
import { shellManner } from '../../cli/shell/manner.ts';
import { ApplicationReport, ContainerReport } from '../../lib/protocol/messages.ts';

function recorder(isTTY) {
  const chunks = [];
  const stream = new Writable({
    write(chunk, _encoding, done) {
      chunks.push(chunk);
      done();
    },
  });
  return Object.assign(stream, { isTTY, bytes: () => Buffer.concat(chunks), text: () => chunks.join('') });
}

function setUp({ prefix = false, isTTY = false } = {}) {
  const [out, error] = [recorder(false), recorder(isTTY)];
  const terminal = new Terminal(out, error);
  let nowMs = 0;
  const view = new JobView(terminal, { ...shellManner, stdout: out, isPrefixed: () => prefix }, () => nowMs);
  const show = (fields, forMs) => {
    view.report(ApplicationReport.create({ id: 'app', ...fields }));
    nowMs += forMs;
    view.refresh();
    return terminal.flushed();
  };
  return { out, error, view, show };
}

const task = (index) => ContainerReport.create({ id: `c${index}`, tag: `attempt_1_0001_m_00000${index}_0` });

test("each task's lines stay whole and in order, however their chunks are cut and mixed", async () => {
  const pieces = fc.array(fc.tuple(fc.nat(2), fc.string({ unit: fc.constantFrom('a', 'é', '\n', '\r', '$&') })));
  const property = fc.asyncProperty(pieces, async (written) => {
    const { out, view } = setUp({ prefix: true });
    for (const [index, text] of written) await view.output(task(index), 'stdout', Buffer.from(text));
    for (const index of [0, 1, 2]) await view.outputEnded(task(index), undefined);
    for (const index of [0, 1, 2]) {
      const whole = written.flatMap(([writer, text]) => (writer === index ? text : [])).join('');
      const expected = (whole.match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) => `[${index}] ${line.replace('\n', '')}`);
      const lines = out.text().split('\n');
      expect(lines.filter((line) => line.startsWith(`[${index}] `))).toEqual(expected);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("one task's bytes pass unchanged, and a line without end is not held without bound", async () => {
  const { out, view } = setUp();
  const data = Buffer.alloc(700_000, 0xff);
  for (let chunk = 0; chunk < 3; chunk++) await view.output(task(0), 'stdout', data);
  expect(out.bytes().length).toBe(1_400_000);
  await view.outputEnded(task(0), undefined);
  expect(out.bytes().equals(Buffer.alloc(2_100_000, 0xff))).toBe(true);
});

test('a reason is told once it has lasted, and again only when its code changes', async () => {
  const { error, show } = setUp();
  await show({ reasons: [{ code: 'BRIEF', message: 'brief' }] }, 50);
  await show({ reasons: [{ code: 'FULL', message: '1 MB free. Add a node.' }] }, 600);
  await show({ reasons: [{ code: 'FULL', message: '2 MB free' }] }, 600);
  await show({ reasons: [{ code: 'NO_NODE', message: 'no \x1b[31mnode' }] }, 600);
  expect(error.text()).toBe(
    'Waiting: 1 MB free.\nFor the cause and the remedy: heddle explain app\nWaiting: no \\u001b[31mnode\n',
  );
});

test('the live progress line appears only on a terminal, and makes way for output', async () => {
  const progress = { total: 4, succeeded: 1, running: 2 };
  const piped = setUp();
  await piped.show({ progress }, 100);
  expect(piped.error.text()).toBe('');
  await piped.show({ progress }, 5000);
  await piped.show({ progress }, 60_000);
  expect(piped.error.text()).toBe('1 of 4 tasks succeeded, 2 running\n');

  const live = setUp({ isTTY: true });
  await live.show({ progress }, 100);
  await live.view.output(task(0), 'stderr', Buffer.from('hello\n'));
  expect(live.error.text()).toBe('\r\x1b[K1 of 4 tasks succeeded, 2 running\r\x1b[Khello\n');
});

test.each([
  [-101, '/a has failed.\nContainer exited with a non-zero exit code 3.', 1],
  [-101, '/a has failed.', 1],
  [3, '/a has failed.\nsays the task', 0],
])("an ending with %i and %j shows the disk's line %i times", async (exitStatus, message, times) => {
  const { error, view, show } = setUp();
  view.event({ kind: 'ATTEMPT_KILLED', task: 0, taskAttemptId: '', node: 'n1', exitStatus, message });
  await show({}, 0);
  expect(error.text().split('/a has failed.')).toHaveLength(times + 1);
});

test("the ending quotes a failed task's stderr only as far as it was not just shown", () => {
  const exit = 'Container exited with a non-zero exit code 1.';
  const closing = (stderr, total, wasShown) => {
    const diagnostics = `Task 7 failed.\n${exit}${stderr}\nJob failed as tasks failed. failedMaps:1`;
    const report = ApplicationReport.create({ id: 'app', diagnostics, progress: { total }, unfinishedIndices: '7,9' });
    return shellManner.closing(report, {}, wasShown).join('\n');
  };
  const stderr = '\nloading\nno such $& scene';
  expect(closing(stderr, 1, false)).toContain('loading\n  no such $& scene');
  expect(closing(stderr, 1, true)).toBe(closing('', 1, false));
  expect(closing('', 1, true)).toBe(closing('', 1, false));
  expect(closing(stderr, 500, true)).toContain(`Task 7 failed. Its last words: no such $& scene\n  ${exit}\n  Job`);
  expect(closing(stderr, 500, true)).toContain('did not succeed (7, 9): heddle shell --rerun app');
});

test('a sweep that its first failure cut short is told of --keep-going', () => {
  const closing = (progress) =>
    shellManner.closing(ApplicationReport.create({ finalStatus: 'FAILED', progress })).join();
  expect(closing({ total: 9, succeeded: 2, failed: 1 })).toContain('--keep-going');
  expect(closing({ total: 9, succeeded: 8, failed: 1 })).not.toContain('--keep-going');
});
