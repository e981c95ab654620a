// A real etcd on loopback, for the failover benchmark and test/ha/.

import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePorts } from '../../parity/free-ports.ts';
import { Daemon, until } from '../daemon.ts';

export interface EtcdOptions {
  size?: number;
  scheme?: 'http' | 'https';
  flags?: readonly string[];
}

export class EtcdServer {
  private constructor(
    readonly members: Daemon[],
    /** Those of the members, in their order. */
    readonly endpoints: string[],
    private readonly healthUrls: string[],
    private readonly folder: string,
  ) {}

  static async start({ size = 1, scheme = 'http', flags = [] }: EtcdOptions = {}): Promise<EtcdServer> {
    if (spawnSync('etcd', ['--version']).error) {
      throw new Error("There is no etcd on PATH. Install Debian's etcd-server, or conda-forge's etcd.");
    }
    const folder = mkdtempSync(join(tmpdir(), 'heddle-etcd-'));
    const ports = await freePorts(3 * size);
    const urls = (of: string) => ports.splice(0, size).map((port) => `${of}://127.0.0.1:${port}`);
    const [clients, peers, metrics] = [urls(scheme), urls('http'), urls('http')];
    const members = clients.map((client, index) => {
      const args = [
        `--name=m${index}`,
        `--listen-client-urls=${client}`,
        `--advertise-client-urls=${client}`,
        `--listen-peer-urls=${peers[index]}`,
        `--initial-advertise-peer-urls=${peers[index]}`,
        `--listen-metrics-urls=${metrics[index]}`,
        `--initial-cluster=${peers.map((peer, each) => `m${each}=${peer}`).join()}`,
      ];
      return new Daemon('etcd', [...args, ...flags], { cwd: folder, env: { PATH: process.env.PATH } });
    });
    const server = new EtcdServer(
      members,
      clients,
      metrics.map((url) => `${url}/health`),
      folder,
    );
    await server.resume().catch(async (error) => {
      await server.stop();
      throw new Error(`${error.message}\n${members[0]?.output}`);
    });
    return server;
  }

  /** Starts the members that do not run, and waits until all are healthy. */
  async resume(): Promise<void> {
    for (const member of this.members) if (!member.isRunning) member.start();
    for (const url of this.healthUrls) await until('etcd', async () => (await fetch(url)).ok);
  }

  async stop(): Promise<void> {
    await Promise.all(this.members.map((member) => member.stop('SIGKILL')));
    rmSync(this.folder, { recursive: true, force: true });
  }
}
