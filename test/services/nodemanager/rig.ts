// A real NodeManager, and just enough of a ResourceManager to give it orders.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { issueToken, verifyToken } from '../../../lib/auth/tokens.ts';
import { Configuration } from '../../../lib/config/configuration.ts';
import { parseContainerId } from '../../../lib/ids.ts';
import { silentLog } from '../../../lib/log.ts';
import {
  FilesDefinition,
  NodeManagerDefinition,
  OutputsDefinition,
  ResourceTrackerDefinition,
} from '../../../lib/protocol/messages.ts';
import { RpcChannel } from '../../../lib/rpc/client.ts';
import { Operations } from '../../../lib/rpc/operations.ts';
import { RpcServer } from '../../../lib/rpc/server.ts';
import { StreamServer } from '../../../lib/stream/server.ts';
import { endLeftoverContainers, startNodeManager } from '../../../services/nodemanager/main.ts';
import { EPOCH, KEY, masterOf, SECRET, startOf } from './grants.ts';

let starts = 0;

export const NODE_TOKEN = issueToken(SECRET, { user: 'node', groups: [], role: 'node' });

/** Shell text that waits until the test calls `release`. It gives up by itself, whatever happens to the test. */
export const HOLD = 'for ((i = 0; i < 1500; i++)); do [ -e release ] && break; sleep 0.02; done';

export const release = ({ workDirectory }) => writeFileSync(join(workDirectory, 'release'), '');

export function isRunning(pid) {
  const state = spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim();
  return state !== '' && !state.startsWith('Z');
}

export async function createRig(settings = {}) {
  const rig = new Rig(settings);
  onTestFinished(() => rig.close());
  await rig.listen();
  return rig;
}

export async function runningRig(settings = {}) {
  const rig = await createRig(settings);
  await rig.startNode();
  return rig;
}

class Rig {
  // Awkward for a shell, and too long for a socket.
  home = realpathSync(mkdtempSync(join(tmpdir(), `heddle's "node" $HOME ${'x'.repeat(60)}`)));
  /** Every message of the present session. */
  heard = [];
  answersSync = true;
  sessions = 0;
  closers = [];

  constructor(settings) {
    this.settings = { 'heddle.home': this.home, 'heddle.nodemanager.name': 'n1', ...settings };
  }

  async listen({ epoch = EPOCH, port = 0 } = {}) {
    const options = { clusterId: ++starts, epoch, beatMs: 1000 };
    this.streams = new StreamServer(options, {
      sessionStarted: () => {
        this.heard = [];
        this.sessions++;
      },
      received: (_peer, messages) => {
        this.heard.push(...messages);
        for (const { $case } of messages) {
          if ($case === 'synced' && this.answersSync)
            this.order('registered', { keys: [{ id: 0, key: KEY }], warnings: [] });
          if ($case === 'shutdown') this.order('farewell', {});
        }
      },
    });
    const services = [ResourceTrackerDefinition, FilesDefinition, OutputsDefinition];
    this.operations = new Operations(services, (token) => verifyToken(SECRET, token ?? '', Date.now()));
    this.server = new RpcServer(this.operations, silentLog);
    this.operations.serve(ResourceTrackerDefinition, { heartbeat: (wire) => this.streams.accept(wire, () => {}) });
    this.port = await this.server.listen({ address: { host: '127.0.0.1', port }, key: 'test' });
    this.settings['yarn.resourcemanager.address'] = `127.0.0.1:${this.port}`;
  }

  get configuration() {
    return Configuration.of(this.settings);
  }

  get description() {
    return this.heardOf('describe').at(-1);
  }

  heardOf(kind) {
    return this.heard.filter(({ $case }) => $case === kind).map(({ value }) => value);
  }

  order($case, value) {
    this.streams.prepare('n1', { $case, value })();
    this.streams.flush();
  }

  async openNode(options = {}) {
    const { configuration } = this;
    const node = await startNodeManager({ configuration, token: NODE_TOKEN, log: silentLog, ...options });
    this.closers.push(() => node.stop());
    return node;
  }

  async startNode() {
    this.node = await this.openNode();
    await this.node.registered;
  }

  /** Returns how to signal the daemon's process group, as a terminal would, and wait for its death. */
  async spawnNode() {
    const script = fileURLToPath(new URL('daemon.ts', import.meta.url));
    const child = spawn(process.execPath, ['--import', 'tsx', script, JSON.stringify(this.settings)], {
      env: { ...process.env, HEDDLE_TOKEN: NODE_TOKEN },
      detached: true,
      stdio: 'inherit',
    });
    const exited = once(child, 'exit');
    const kill = async (signal = 'SIGKILL') => {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, signal);
      await exited;
    };
    this.closers.push(kill);
    this.heard = [];
    await expect.poll(() => this.description).toBeDefined();
    await expect.poll(async () => (await this.health()).status).toBe(200);
    return kill;
  }

  health() {
    return fetch(`http://${this.description.httpAddress}/health`);
  }

  client(principal, key = KEY) {
    const channel = new RpcChannel('NodeManager', this.description.address);
    this.closers.push(() => channel.close());
    return channel.stub(NodeManagerDefinition, issueToken(key, principal));
  }

  /** Returns its RUNNING status. */
  async start(spec, fields) {
    const start = startOf(spec, fields);
    const { containerId, isAppMaster } = start.grant;
    if (isAppMaster) this.order('start', start);
    else {
      const client = this.client(masterOf(parseContainerId(containerId).applicationId));
      expect(await client.startContainers({ containers: [start] })).toEqual({ refusals: {} });
    }
    return { id: containerId, start, ...(await this.status(containerId, 'RUNNING')) };
  }

  async status(containerId, state) {
    const find = () =>
      this.heardOf('status').find((each) => each.grant.containerId === containerId && each.state === state);
    await expect.poll(find, { interval: 5 }).toBeDefined();
    return find();
  }

  async ending({ id }) {
    const status = await this.status(id, 'COMPLETE');
    return { id, ...status, stdout: this.stdout(status) };
  }

  async run(spec, fields) {
    return this.ending(await this.start(spec, fields));
  }

  stdout({ logDirectory }) {
    const path = join(logDirectory, 'stdout');
    return existsSync(path) ? readFileSync(path, 'utf8') : '';
  }

  /** The numbers on the container's first line of output. */
  async pids(container) {
    await expect.poll(() => this.stdout(container), { interval: 5 }).toContain('\n');
    return this.stdout(container).split('\n')[0].split(' ').map(Number);
  }

  async close() {
    for (const close of this.closers.reverse()) await close();
    await endLeftoverContainers(Configuration.of({ 'heddle.home': this.home, 'heddle.nodemanager.name': 'n1' }));
    this.server.close();
    rmSync(this.home, { recursive: true });
  }
}
