// Two ResourceManagers and two nodes as real processes, for the failover benchmark and test/ha/.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { HeddleClient } from '../../client/client.ts';
import { EXECUTABLE } from '../../client/start-cluster.ts';
import { adminTokenFile, nodeTokenFile } from '../../lib/system/credentials.ts';
import { freePorts } from '../../parity/free-ports.ts';
import { Daemon, until } from '../daemon.ts';

const IDS = ['rm1', 'rm2'];
const NODES = ['n1', 'n2'];

export interface Manager {
  id: string;
  address: string;
  daemon: Daemon;
  stateDirectory: string;
  /** The text of /health. */
  health(): Promise<string>;
}

export class HaCluster {
  readonly managers: Manager[];
  readonly nodes: Daemon[];
  readonly settings: Record<string, string>;
  private admin: HeddleClient | undefined;

  /** It keeps its files in `root`, which is the caller's to remove. */
  static async plan(root: string, settings: Record<string, string>): Promise<HaCluster> {
    return new HaCluster(root, settings, await freePorts(2 * IDS.length));
  }

  private constructor(
    private readonly root: string,
    settings: Record<string, string>,
    ports: number[],
  ) {
    const addresses = ['address', 'webapp.address'].flatMap((key) =>
      IDS.map((id) => [`yarn.resourcemanager.${key}.${id}`, `127.0.0.1:${ports.pop()}`]),
    );
    this.settings = {
      'yarn.resourcemanager.ha.enabled': 'true',
      'yarn.resourcemanager.ha.rm-ids': IDS.join(),
      ...Object.fromEntries(addresses),
      ...settings,
    };
    this.managers = IDS.map((id) => ({
      id,
      address: this.settings[`yarn.resourcemanager.address.${id}`] as string,
      daemon: this.daemon('resourcemanager', id, { 'yarn.resourcemanager.ha.id': id }),
      stateDirectory: join(root, id, 'resourcemanager'),
      health: async () => {
        const url = `http://${this.settings[`yarn.resourcemanager.webapp.address.${id}`]}/health`;
        return (await (await fetch(url, { signal: AbortSignal.timeout(500) })).text()).trim();
      },
    }));
    this.nodes = NODES.map((name) =>
      this.daemon('nodemanager', name, {
        'heddle.nodemanager.name': name,
        'heddle.nodemanager.token-file': nodeTokenFile(join(root, 'rm1', 'resourcemanager')),
        'yarn.nodemanager.hostname': '127.0.0.1',
        'yarn.nodemanager.address': '127.0.0.1:0',
        'yarn.nodemanager.webapp.address': '127.0.0.1:0',
        'yarn.nodemanager.resource.memory-mb': '16384',
        'yarn.nodemanager.resource.cpu-vcores': '16',
      }),
    );
  }

  /** HEDDLE_RM and HEDDLE_TOKEN. */
  get connection(): { address: string; token: string } {
    const token = readFileSync(adminTokenFile(join(this.root, 'rm2', 'resourcemanager')), 'utf8').trim();
    return { address: this.managers.map(({ address }) => address).join(), token };
  }

  get client(): HeddleClient {
    this.admin ??= new HeddleClient(this.connection);
    return this.admin;
  }

  /** Starts whatever does not run, and resolves to the active ResourceManager and the standby once all nodes are in. */
  async start(): Promise<[Manager, Manager]> {
    for (const { daemon } of this.managers) if (!daemon.isRunning) daemon.start();
    const roles = await this.roles();
    for (const node of this.nodes) if (!node.isRunning) node.start();
    await until('the nodes', async () => {
      const { nodes } = await this.client.cluster.listNodes();
      return (
        nodes.filter(
          ({ state, reasons }) => state === 'RUNNING' && !reasons.some(({ code }) => code === 'NODES_SILENT'),
        ).length === NODES.length
      );
    });
    return roles;
  }

  /** The active ResourceManager and the standby, once there is one of each. */
  roles(): Promise<[Manager, Manager]> {
    return until('an active ResourceManager and a standby', async () => {
      const roles = await Promise.all(this.managers.map(({ health }) => health()));
      const [active, standby] = ['active', 'standby'].map((role) => this.managers[roles.indexOf(role)]);
      return active && standby && ([active, standby] as [Manager, Manager]);
    });
  }

  async stop(): Promise<void> {
    this.admin?.close();
    await Promise.all(this.nodes.map((node) => node.stop()));
    await Promise.all(this.managers.map(({ daemon }) => daemon.stop()));
  }

  private daemon(command: string, name: string, own: Record<string, string>): Daemon {
    const flags = Object.entries({ ...this.settings, ...own }).flatMap(([key, value]) => ['-D', `${key}=${value}`]);
    const env = { PATH: process.env.PATH, HEDDLE_HOME: join(this.root, name) };
    return new Daemon(process.execPath, [EXECUTABLE, command, ...flags], { cwd: this.root, env });
  }
}
