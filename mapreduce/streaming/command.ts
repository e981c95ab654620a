import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import { taskKeys } from '../../lib/config/keys/task.ts';
import type { StreamingProgram } from '../../lib/protocol/messages.ts';
import { HeddleError, messageOf } from '../../lib/reasons/reasons.ts';
import { type Blocks, wholeLines } from '../lines.ts';
import { codeOf, type Task } from '../task.ts';
import { commandEnvironment } from './environment.ts';
import { executableFor } from './executable.ts';
import { type Piped, spawnPiped } from './pipes.ts';
import { relayStderr } from './stderr.ts';

type Role = 'mapper' | 'combiner' | 'reducer';

/** Runs a command on `input`, giving `take` what it prints, in whole lines. Neither side gets ahead of the other. */
export async function pipeThrough(
  task: Task,
  program: StreamingProgram,
  role: Role,
  input: Blocks,
  take: (block: Buffer) => Promise<void>,
): Promise<void> {
  const command = program[role].join(' ');
  const { child, stdin, stdout, stderr } = await start(task, program, role);
  const exit = once(child, 'exit') as Promise<[number, null] | [null, NodeJS.Signals]>;
  const collect = async () => {
    for await (const block of wholeLines(stdout, task.lineCheck(command))) {
      task.reporter.tick();
      await take(block);
    }
  };
  try {
    const [[code, signal]] = await Promise.all([exit, feed(task, input, stdin), collect(), relayStderr(task, stderr)]);
    const exitCode = signal === null ? code : 128 + constants.signals[signal];
    if (exitCode !== 0 && task.configuration.get(taskKeys.failsOnExitCode)) {
      throw new HeddleError({ code: 'STREAM_COMMAND_FAILED', role, command, exitCode });
    }
  } finally {
    child.kill('SIGKILL');
    for (const stream of [stdin, stdout, stderr]) stream.destroy();
  }
}

async function start(task: Task, program: StreamingProgram, role: Role): Promise<Piped> {
  const [name = '', ...args] = program[role];
  const { workDirectory, node } = task;
  const temporary = join(workDirectory, 'tmp');
  task.disks.guard(temporary, () => mkdirSync(temporary, { recursive: true }));
  const env = { ...commandEnvironment(task), ...program.environment, TMPDIR: temporary };
  try {
    return await spawnPiped(
      executableFor(name, workDirectory),
      args,
      { cwd: workDirectory, env },
      join(temporary, role),
    );
  } catch (error) {
    const isAbsent = codeOf(error) === 'ENOENT';
    const detail = isAbsent ? 'it, or its interpreter, is not in the work directory or on PATH' : messageOf(error);
    throw new HeddleError({ code: 'STREAM_COMMAND_UNSTARTED', role, program: name, node, detail });
  }
}

/** A command may stop reading, as `head` does. Its exit code says whether that is a failure. */
async function feed(task: Task, input: Blocks, stdin: Writable): Promise<void> {
  stdin.on('error', () => {});
  for await (const block of input) {
    if (await new Promise((written) => stdin.write(block, written))) break;
    task.reporter.tick();
  }
  stdin.destroy();
}
