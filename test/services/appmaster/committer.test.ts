import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { attemptDirectory } from '../../../lib/mapreduce/layout.ts';
import { Committer } from '../../../services/appmaster/core/mapreduce/committer.ts';
import { runFileStep } from '../../../services/appmaster/file-system.ts';

const APPLICATION = 'application_1_0001';

function freshOutput() {
  const parent = mkdtempSync(join(tmpdir(), 'heddle-commit-'));
  onTestFinished(() => rmSync(parent, { recursive: true, force: true }));
  return join(parent, 'out');
}

const committerOf = (directory, masterAttempt, past, applicationId = APPLICATION) =>
  new Committer({ directory, applicationId, masterAttempt, past, node: 'n1', marksSuccess: true });

/** A procedure that can be taken some steps further. */
function stepping(procedure) {
  let next = procedure.next();
  return async (steps = Number.POSITIVE_INFINITY) => {
    for (let taken = 0; taken < steps && !next.done; taken++) next = procedure.next(await runFileStep(next.value));
    return next;
  };
}

const run = async (procedure) => (await stepping(procedure)()).value;

/** Two tasks, of which the second succeeded twice. */
async function staged() {
  const out = freshOutput();
  await run(committerOf(out, 1, 'nothing').claim());
  for (const [attempt, file] of Object.entries({ a0: 'part-0', b0: 'part-1', b1: 'part-1' })) {
    const folder = attemptDirectory(out, APPLICATION, attempt);
    mkdirSync(join(folder, 'side'), { recursive: true });
    writeFileSync(join(folder, file), attempt);
    writeFileSync(join(folder, 'side', attempt), '');
  }
  return out;
}

function expectWhole(out) {
  expect(readdirSync(out).sort()).toEqual(['_SUCCESS', 'part-0', 'part-1', 'side']);
  expect(readdirSync(join(out, 'side')).sort()).toEqual(['a0', readFileSync(join(out, 'part-1'), 'utf8')]);
}

test('a commit that stops after any step is finished by the next AppMaster, and does no harm if it wakes', async () => {
  for (let steps = 0, isDone = false; !isDone; steps++) {
    const out = await staged();
    const stale = stepping(committerOf(out, 1, 'nothing').commit(['a0', 'b0']));
    isDone = (await stale(steps)).done;
    if (existsSync(join(out, '_SUCCESS'))) expectWhole(out);
    const next = committerOf(out, 2, 'complete');
    expect(['open', 'committing']).toContain(await run(next.claim()));
    expect(await run(next.commit(['a0', 'b1']))).toBeUndefined();
    expectWhole(out);
    await stale();
    expectWhole(out);
  }
}, 60_000);

test('a claim that stops after any step is taken up by the next AppMaster, and by no other job', async () => {
  for (let steps = 0, isDone = false; !isDone; steps++) {
    const [own, raced] = [freshOutput(), freshOutput()];
    isDone = (await stepping(committerOf(own, 1, 'nothing').claim())(steps)).done;
    expect(await run(committerOf(own, 2, 'nothing').claim())).toBe('open');
    expect(readdirSync(join(own, '..'))).toEqual(['out']);

    const first = stepping(committerOf(raced, 1, 'nothing').claim());
    await first(steps);
    const claims = [await run(committerOf(raced, 1, 'nothing', 'application_1_0002').claim()), (await first()).value];
    expect(claims.map((claim) => claim.code ?? claim).sort()).toEqual(['OUTPUT_EXISTS', 'open']);
    expect(readdirSync(join(raced, '_temporary'))).toHaveLength(1);
  }
});

test('an abort after any step of a commit leaves no _SUCCESS over less', async () => {
  for (let steps = 0, isDone = false; !isDone; steps++) {
    const out = await staged();
    const commit = stepping(committerOf(out, 1, 'nothing').commit(['a0', 'b0']));
    isDone = (await commit(steps)).done;
    await run(committerOf(out, 2, 'ran').abort());
    await commit();
    expect(readdirSync(out)).not.toContain('_temporary');
    if (existsSync(join(out, '_SUCCESS'))) expectWhole(out);
  }
}, 60_000);

test.each([[[]], [['_SUCCESS', '_temporary']]])('a folder that holds %j is refused untouched', async (names) => {
  const out = freshOutput();
  for (const name of ['', ...names]) mkdirSync(join(out, name));
  const committer = committerOf(out, 2, 'nothing');
  expect(await run(committer.claim())).toEqual({ code: 'OUTPUT_EXISTS', path: out });
  await run(committer.abort());
  expect(readdirSync(out).sort()).toEqual(names);
});

test('a path that cannot be seen or written, and output that has gone, are told apart', async () => {
  const out = await staged();
  const claimOf = (path) => run(committerOf(path, 1, 'nothing').claim());
  expect(await claimOf(join(out, 'absent/out'))).toMatchObject({ code: 'OUTPUT_UNSEEN' });
  writeFileSync(join(out, 'file'), '');
  expect(await claimOf(join(out, 'file/out'))).toMatchObject({ code: 'OUTPUT_FOLDER_UNWRITABLE' });
  expect(await run(committerOf(out, 1, 'nothing').commit(['a0', 'gone']))).toMatchObject({ code: 'OUTPUT_LOST' });
  expect(readdirSync(out)).not.toContain('_SUCCESS');
});
