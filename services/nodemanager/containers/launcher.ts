// Node's spawn blocks the event loop, and slows as the daemon grows. Forking a small bash does neither.
import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { BOOT_ID, HAS_PROC, PS_COLUMNS, PS_ENVIRONMENT } from '../../../lib/system/processes.ts';
import { shellWord } from '../../../lib/text/shell-word.ts';

const psVariables = Object.entries(PS_ENVIRONMENT).map(([name, value]) => `${name}=${value}`);

// bash 3.2, which macOS ships, has no BASHPID.
const DESCRIBE_SELF = HAS_PROC
  ? 'read -r facts </proc/self/stat && echo "$facts"'
  : `${psVariables.join(' ')} sh -c 'ps -o ${PS_COLUMNS} -p $PPID'`;

/**
 * As bash starts, it sizes its table of ended children by the limit on processes, and each supervisor fills one in:
 * half a megabyte, and a fifth of a launch. So the launcher starts under a low limit, and puts the real one back.
 */
const START = `
limit=$(ulimit -Su)
ulimit -Su 64
exec "$BASH" --norc -c "$1" heddle-launcher "$limit" "$2"
`;

/**
 * Reads container ids, and forks a supervisor for each, which forks the container. Job control (set -m) gives each
 * fork a process group, so no signal to a container's group reaches its supervisor. run-files.ts has the files.
 */
const SCRIPT = `
become_container() {
  set -C
  { echo ${shellWord(BOOT_ID)} && ${DESCRIBE_SELF}; } >"$1.process" || exit
  set +C
  unset id facts
  . "./$1.sh" "$BASH"
}
supervise() {
  set -m
  become_container "$1" >/dev/null &
  set +m
  wait $!
  code=$?
  [ -e "$1.stopping" ] || kill -KILL -- -$!
  echo "exit $code" >>"$1.process"
  [ -e "$1.sh" ] || rm -f "$1.process"
  echo "$1 $code"
}
export -n PATH
ulimit -Su "$1"
LANG=$2
unset LANG
set -m
while read -r id; do
  supervise "$id" </dev/null &
  disown
done
`;

export interface LauncherListener {
  /** The container's main process has ended. */
  exited(containerId: string, exitCode: number): void;
  /** What it had not begun never will be. `failure` says why, if it could not even start. */
  died(failure?: Error): void;
}

/** One launcher process. */
export class Launcher {
  private readonly input: Socket;
  private readonly output: Socket;

  /** It loads `locale` once, which each container that has it as its LANG would otherwise do. */
  constructor(directory: string, locale: string, listener: LauncherListener) {
    const child = spawn('bash', ['--norc', '-c', START, 'heddle-launcher', SCRIPT, locale], {
      cwd: directory,
      env: { PATH: `${process.env.PATH ?? ''}:/usr/bin:/bin`.replace(/^:/, '') },
      // Its own session keeps a terminal's Ctrl-C from containers.
      detached: true,
      stdio: ['pipe', 'pipe', 'ignore'],
    });
    child.once('error', (error) => listener.died(error));
    child.once('exit', () => listener.died());
    child.unref();
    this.input = child.stdin as Socket;
    this.output = child.stdout as Socket;
    // Its exit says the same.
    this.input.on('error', () => {});
    this.output.unref();
    createInterface({ input: this.output }).on('line', (line) => {
      const [containerId = '', exitCode] = line.split(' ');
      listener.exited(containerId, Number(exitCode));
    });
  }

  launch(containerId: string): void {
    this.input.write(`${containerId}\n`);
  }

  /** The launcher ends once it has read all that it was sent. Containers and their supervisors go on. */
  close(): void {
    this.input.end();
    this.output.destroy();
  }
}
