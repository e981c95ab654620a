// Node gives a child sockets, and Linux cannot open those by name. So that `> /dev/stderr` and `/dev/stdin` work as
// they do in a shell's pipeline, a command gets named pipes.
import { type ChildProcess, type SpawnOptionsWithoutStdio, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, openSync } from 'node:fs';
import { Socket } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import { removeIfPossible } from '../local-disks.ts';

const { O_RDONLY, O_WRONLY, O_NONBLOCK } = constants;
const KNOCK_INTERVAL_MS = 50;

export interface Piped {
  child: ChildProcess;
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
}

/** Resolves once the child runs. The pipes' paths begin with `stem`. */
export async function spawnPiped(
  program: string,
  args: string[],
  options: SpawnOptionsWithoutStdio,
  stem: string,
): Promise<Piped> {
  const paths = [`${stem}.stdin`, `${stem}.stdout`, `${stem}.stderr`] as const;
  if (process.platform !== 'linux' || spawnSync('mkfifo', paths).status !== 0) {
    const child = spawn(program, args, options);
    await once(child, 'spawn');
    return { child, stdin: child.stdin, stdout: child.stdout, stderr: child.stderr };
  }
  const [input, output, errors] = [openPipe(paths[0]), openPipe(paths[1]), openPipe(paths[2])];
  const stdio = [input.reading, output.writing, errors.writing];
  const child = spawn(program, args, { ...options, stdio });
  for (const end of stdio) closeSync(end);
  await once(child, 'spawn');
  const stdin = new Socket({ fd: input.writing, readable: false });
  const knocking = setInterval(() => stdin.destroyed && knock(paths[0]), KNOCK_INTERVAL_MS);
  child.once('exit', () => {
    clearInterval(knocking);
    for (const path of paths) removeIfPossible(path);
  });
  const reader = (fd: number) => new Socket({ fd, writable: false });
  return { child, stdin, stdout: reader(output.reading), stderr: reader(errors.reading) };
}

function openPipe(path: string): { reading: number; writing: number } {
  return { reading: openSync(path, O_RDONLY | O_NONBLOCK), writing: openSync(path, O_WRONLY) };
}

/** Opening a named pipe waits for a writer, so a command that opens /dev/stdin after the input's end needs one. */
function knock(path: string): void {
  try {
    closeSync(openSync(path, O_WRONLY | O_NONBLOCK));
  } catch {
    // Nobody is reading.
  }
}
