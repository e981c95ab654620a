// Real clusters for tests. Each has its own home and free ports, so test files may run side by side.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { processesIn } from '../../chaos/processes.ts';
import { HeddleClient } from '../../client/client.ts';
import { readClusterFile } from '../../client/connection.ts';
import { EXECUTABLE, startCluster } from '../../client/start-cluster.ts';

export const LABELS_EXAMPLE = resolve('examples/labels');

/** The distributed shell's command for ten containers on X, as people type it for `yarn`. */
export const DOCUMENTED_COMMAND = [
  'org.apache.hadoop.yarn.applications.distributedshell.Client',
  ...['-jar', '/usr/iop/current/hadoop-yarn/hadoop-yarn-applications-distributedshell.jar'],
  ...['-num_containers', '10', '--container_memory', '1536', '-node_label_expression', 'X'],
  ...['-shell_command', 'sleep 1'],
];

export function hadoopXml(values) {
  const properties = Object.entries(values).map(
    ([name, value]) => `<property><name>${name}</name><value>${value}</value></property>\n`,
  );
  return `<configuration>\n${properties.join('')}</configuration>\n`;
}

/** A loopback port that this process holds until `release`. For a minute more, only who names it can get it. */
export async function heldPort(port = 0) {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(port, '127.0.0.1'), 'listening');
  // The kernel gives nobody a port by chance while a connection that was closed from it lingers.
  await once(connect(server.address().port, '127.0.0.1').resume(), 'close');
  return { port: server.address().port, release: () => new Promise((released) => server.close(released)) };
}

export async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

/** A temporary home and cluster folder, with nothing running in it yet. */
export class Sandbox {
  /** Commands run here, and tests may keep files here. */
  root = realpathSync(mkdtempSync(join(tmpdir(), 'heddle-test-')));
  home = join(this.root, 'home');
  folder = join(this.root, 'cluster');
  environment = {
    ...process.env,
    HEDDLE_HOME: this.home,
    HEDDLE_RM: undefined,
    HEDDLE_TOKEN: undefined,
    HADOOP_CONF_DIR: undefined,
  };
  #commands = [];

  /** `files` go into the cluster folder, by name. */
  constructor(files = {}) {
    mkdirSync(this.folder);
    this.write(files);
  }

  write(files) {
    for (const [name, content] of Object.entries(files)) {
      const path = resolve(this.folder, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content);
    }
  }

  /** Starts a command. `output` grows as it runs, and `result` is `{ status, signal, stdout, stderr }`. */
  start(args, environment = {}) {
    const child = spawn(process.execPath, [EXECUTABLE, ...args], {
      cwd: this.root,
      env: { ...this.environment, ...environment },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    const result = once(child, 'close').then(([status, signal]) => ({ status, signal, ...output }));
    this.#commands.push({ child, result });
    return { child, output, result };
  }

  /** Runs a command to its end, whatever its exit status. */
  heddle = (...args) => this.start(args).result;

  /** The stdout of a command that must succeed. */
  succeed = async (...args) => {
    const { status, stdout, stderr } = await this.heddle(...args);
    if (status !== 0) throw new Error(`heddle ${args.join(' ')} ended with ${status}:\n${stderr}`);
    return stdout;
  };

  json = async (...args) => JSON.parse(await this.succeed(...args, '--json'));

  /** cluster.json, as it is now. */
  get file() {
    return readClusterFile(this.home);
  }

  /** The live processes that work in this sandbox: commands, daemons and containers. Needs Linux. */
  processes() {
    return processesIn(this.root);
  }

  /** `kill -9` of the ResourceManager or of a node, by name. */
  crash(name) {
    process.kill(this.file.pids[name], 'SIGKILL');
  }

  async stop() {
    for (const { child } of this.#commands) child.kill('SIGTERM');
    await Promise.all(this.#commands.map(({ result }) => result));
    if (this.file) await this.succeed('down');
    rmSync(this.root, { recursive: true, force: true });
  }
}

export class TestCluster extends Sandbox {
  /** An admin's HeddleClient. */
  client;
  #cluster;

  async open(folder, settings) {
    this.folder = folder ?? this.folder;
    this.#cluster = await startCluster({ folder: this.folder, home: this.home, settings });
    this.client = new HeddleClient(this.#cluster.connection);
  }

  /** For polls, in which `container -list` would cost a process each time. */
  containers = (applicationId) => all(this.client.applications.listContainers({ applicationId }));

  async stop() {
    this.client?.close();
    await this.#cluster?.stop();
    await super.stop();
  }
}

/**
 * A running cluster, from inline `files` or an existing `folder`; with neither, two nodes and the queue `default`.
 * `settings` are as -D. Call `stop` in `afterAll` or `onTestFinished`.
 */
export async function startTestCluster({ files, folder, settings } = {}) {
  const cluster = new TestCluster(files);
  try {
    await cluster.open(folder, settings);
  } catch (error) {
    await cluster.stop();
    throw error;
  }
  return cluster;
}
