// Machines made of namespaces, each with its own network, host name, processes and home. They share the file system.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const HEDDLE = fileURLToPath(new URL('../../dist/heddle.js', import.meta.url));

export class Machine {
  /** What its daemons have printed. */
  log = '';

  /** It lasts while its first process has input, so it ends with the test's process, and takes all that runs in it. */
  static async boot(root, name) {
    const namespaces = ['--net', '--uts', '--pid', '--mount-proc', '--fork', '--kill-child'];
    const script = 'echo "$0" >/proc/sys/kernel/hostname && ip link set lo up && echo up && cat; exit';
    const init = spawn('unshare', [...namespaces, 'bash', '-c', script, name], { stdio: ['pipe', 'pipe', 'inherit'] });
    const failed = once(init, 'exit').then(() => Promise.reject(new Error('Namespaces need root, unshare and ip')));
    await Promise.race([once(init.stdout, 'data'), failed]);
    return new Machine(init, join(root, name));
  }

  constructor(init, home) {
    this.init = init;
    this.home = home;
    const bin = join(home, 'bin');
    mkdirSync(bin, { recursive: true });
    symlinkSync(HEDDLE, join(bin, 'heddle'));
    this.environment = { HOME: home, PATH: [bin, dirname(process.execPath), process.env.PATH].join(':') };
  }

  /** Makes this machine the switch of a network, at .1, with the others at .2 and so on. */
  wire(network, others) {
    const ip = ({ init }, words) => execFileSync('nsenter', ['-t', `${init.pid}`, '--net', 'ip', ...words.split(' ')]);
    ip(this, 'link add switch up type bridge');
    ip(this, `address add ${network}.1/24 dev switch`);
    for (const [index, other] of others.entries()) {
      ip(this, `link add port${index} type veth peer name eth0 netns ${other.init.pid}`);
      ip(this, `link set port${index} master switch up`);
      ip(other, `address add ${network}.${index + 2}/24 dev eth0`);
      ip(other, 'link set eth0 up');
    }
  }

  /** Types into a shell, and waits for it. */
  run(typed) {
    return new Promise((resolve) => {
      const options = { env: this.environment, timeout: 90_000 };
      const done = (error, stdout, stderr) => resolve({ status: error ? error.code : 0, stdout, stderr });
      execFile('nsenter', this.#shell(), options, done).stdin.end(typed);
    });
  }

  /** Types into a shell, and leaves it running. */
  start(typed) {
    const shell = spawn('nsenter', this.#shell(), { env: this.environment });
    for (const output of [shell.stdout, shell.stderr]) output.on('data', (text) => (this.log += text));
    shell.stdin.end(typed);
  }

  async halt() {
    if (this.init.exitCode !== null) return;
    this.init.stdin.end();
    await once(this.init, 'exit');
  }

  #shell() {
    const { pid } = this.init;
    const processes = `--pid=/proc/${pid}/ns/pid_for_children`;
    return ['-t', `${pid}`, '--net', '--uts', '--mount', processes, 'env', '-C', this.home, 'bash', '--norc'];
  }
}
