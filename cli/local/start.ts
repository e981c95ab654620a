// Starts whichever daemons of a local cluster are not running.

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import type { ClusterFile } from '../../client/connection.ts';
import { parseAddress } from '../../lib/address.ts';
import type { Keyring } from '../../lib/auth/keyring.ts';
import { clusterKeys } from '../../lib/config/keys/cluster.ts';
import { hadoopKeys } from '../../lib/config/keys/hadoop.ts';
import { nodeManagerKeys } from '../../lib/config/keys/nodemanager.ts';
import { resourceManagerKeys } from '../../lib/config/keys/resourcemanager.ts';
import { tlsKeys } from '../../lib/config/keys/tls.ts';
import { isExpulsion } from '../../lib/protocol/expulsion.ts';
import { explain, HeddleError } from '../../lib/reasons/reasons.ts';
import { openCredentials, readCredentials } from '../../lib/system/credentials.ts';
import { splitTarget, withoutPins } from '../../lib/tls/target.ts';
import { firstFlaws } from '../check/first-flaws.ts';
import { unusedLoopbackHost, writeHadoopFolder } from './hadoop.ts';
import { type Launched, launch } from './launch.ts';
import { LOOPBACK, type Plan, planCluster } from './plan.ts';
import {
  type Addresses,
  type ClusterRecord,
  type DaemonRecord,
  RESOURCE_MANAGER,
  readRecord,
  runningDaemons,
  type Settings,
  writeClusterFile,
  writeRecord,
} from './record.ts';
import { stopCluster, stopDaemon } from './stop.ts';

export interface StartRequest {
  home: string;
  /** Undefined for the folder of the cluster in this home, or else for no folder. */
  folder: string | undefined;
  settings: Settings;
  warn(message: string): void;
  signal: AbortSignal;
}

export interface Started {
  record: ClusterRecord;
  plan: Plan;
  file: ClusterFile;
  /** The daemons that were not running. */
  names: string[];
}

/** The caller holds the home's lock. */
export async function startMissing(request: StartRequest): Promise<Started> {
  const { home, signal } = request;
  const earlier = readRecord(home);
  const survivors = runningDaemons(earlier).map(({ name }) => name);
  const record = recordFor(request, earlier, survivors.length > 0);
  const plan = planCluster(home, record.folder, record.settings);
  for (const warning of firstFlaws(plan.warnings, record.folder)) request.warn(warning);
  // gRPC is slow to load, and a first start needs none.
  if (survivors.length > 0) await (await import('./frozen.ts')).checkAnswers(runningDaemons(earlier), request.warn);
  const strays = survivors.filter(
    (name) => name !== RESOURCE_MANAGER && !plan.nodes.some((node) => node.name === name),
  );
  if (strays.length > 0) request.warn(explain({ code: 'NODES_NOT_IN_FOLDER', nodes: strays }).message);
  // Another folder's daemons are dead, but their containers may not be.
  if (earlier && earlier.id !== record.id) await stopCluster(home, earlier);
  const names = [RESOURCE_MANAGER, ...plan.nodes.map(({ name }) => name)].filter((name) => !survivors.includes(name));
  const start = new ClusterStart(home, record, plan, request.warn);
  try {
    signal.throwIfAborted();
    const interrupted = once(signal, 'abort').then(() => Promise.reject(signal.reason));
    const file = await Promise.race([start.run(names), interrupted]);
    const isIn = (name: string) => !start.expelled.has(name);
    return {
      record,
      plan: { ...plan, nodes: plan.nodes.filter(({ name }) => isIn(name)) },
      names: names.filter(isIn),
      file,
    };
  } catch (error) {
    start.release();
    // A repair that fails leaves alone the work that was running.
    const isRepair = earlier?.id === record.id;
    if (!isRepair) await stopCluster(home, record);
    throw error;
  }
}

function recordFor({ home, folder, settings }: StartRequest, earlier: ClusterRecord | undefined, isRunning: boolean) {
  if (!earlier || (folder !== undefined && folder !== earlier.folder)) {
    if (isRunning) throw new HeddleError({ code: 'OTHER_CLUSTER_RUNNING', home, folder: earlier?.folder });
    return { id: randomUUID(), folder, settings, daemons: [] };
  }
  const changed = Object.keys(settings).find((key) => settings[key] !== earlier.settings[key]);
  if (changed && isRunning) throw new HeddleError({ code: 'SETTING_CHANGED', key: changed });
  return { ...earlier, settings: { ...earlier.settings, ...settings } };
}

const addressOf = (url: string) => url.replace(/^https?:\/\//, '');

function isFree(address: string): Promise<boolean> {
  const server = createServer().listen(parseAddress(address));
  return once(server, 'listening').then(
    () => once(server.close(), 'close').then(() => true),
    () => false,
  );
}

const areFree = async ({ rpc, web }: Addresses) => (await isFree(withoutPins(rpc))) && isFree(addressOf(web));

class ClusterStart {
  /** The nodes that the include or exclude file keeps out. */
  readonly expelled = new Set<string>();
  private readonly launched = new Map<string, Launched>();
  private isReleased = false;

  constructor(
    private readonly home: string,
    private readonly record: ClusterRecord,
    private readonly plan: Plan,
    private readonly warn: (message: string) => void,
  ) {}

  async run(names: readonly string[]): Promise<ClusterFile> {
    openCredentials(this.plan.stateDirectory);
    for (const name of names) this.launch(name);
    writeRecord(this.home, this.record);
    const { rpc, web, hadoop } = await this.startResourceManager();
    if (hadoop) writeHadoopFolder(this.home, hadoop, web, this.plan.hadoop?.resourceTypes ?? []);
    // Only now, since a store that was restored brings its own key.
    const { keys, adminToken } = readCredentials(this.plan.stateDirectory);
    const pids = Object.fromEntries(runningDaemons(this.record).map(({ name, process }) => [name, process.pid]));
    const file = { rpc, web, hadoop, token: adminToken, pids };
    writeClusterFile(this.home, file);
    const nodes = this.record.daemons.filter(({ name }) => name !== RESOURCE_MANAGER && names.includes(name));
    await this.giveHadoopHosts(nodes);
    await Promise.all(nodes.map((node) => this.startNode(node, rpc, keys)));
    writeRecord(this.home, this.record);
    this.release();
    return file;
  }

  release(): void {
    this.isReleased = true;
    for (const daemon of this.launched.values()) daemon.release();
  }

  /** A node keeps the host that it was first given, since running AppMasters know it by that. */
  private async giveHadoopHosts(nodes: readonly DaemonRecord[]): Promise<void> {
    if (!this.plan.hadoop || this.record.settings[hadoopKeys.nodeManagerAddress.name]) return;
    const taken = new Set(this.record.daemons.map(({ hadoopHost }) => hadoopHost));
    for (const node of nodes.filter(({ hadoopHost }) => !hadoopHost)) {
      const host = unusedLoopbackHost(taken);
      node.hadoopHost = (await isFree(`${host}:0`)) ? host : LOOPBACK;
      taken.add(node.hadoopHost);
    }
    if (nodes.filter(({ hadoopHost }) => hadoopHost === LOOPBACK).length > 1)
      this.warn(explain({ code: 'ONE_LOOPBACK_ADDRESS' }).message);
  }

  private launch(name: string): void {
    const launched = launch(name, this.plan.directory);
    this.launched.set(name, launched);
    const overrides = this.plan.nodes.find((node) => node.name === name)?.overrides ?? this.plan.resourceManager;
    const known = this.record.daemons.find((daemon) => daemon.name === name);
    if (known) Object.assign(known, { process: launched.process, overrides });
    else this.record.daemons.push({ name, process: launched.process, overrides });
  }

  private async order(daemon: DaemonRecord, more: Settings, token?: string): Promise<Addresses> {
    const orders = { folder: this.record.folder, overrides: { ...daemon.overrides, ...more }, token };
    const addresses = (await this.launched.get(daemon.name)?.order(orders)) ?? daemon.addresses;
    if (!addresses || this.isReleased) throw new HeddleError({ code: 'START_CUT_SHORT' });
    return addresses;
  }

  private async startResourceManager(): Promise<Addresses> {
    const [daemon] = this.record.daemons;
    if (!daemon) throw new Error('The record has no ResourceManager');
    const old = daemon.addresses;
    const addresses = await this.order(daemon, {
      ...(old && { [clusterKeys.resourceManagerAddress.name]: withoutPins(old.rpc) }),
      ...(old && { [resourceManagerKeys.webAddress.name]: addressOf(old.web) }),
      ...(old?.hadoop && { [hadoopKeys.resourceManagerAddress.name]: old.hadoop }),
    });
    // Even with every daemon dead, AppMasters may live on and dial the old address.
    for (const kind of ['rpc', 'hadoop'] as const) {
      const [before, now] = [old?.[kind], addresses[kind]];
      if (!before || !now || withoutPins(now) === withoutPins(before)) continue;
      await stopDaemon(daemon);
      throw new HeddleError({ code: 'OLD_PORT_TAKEN', address: withoutPins(before) });
    }
    daemon.addresses = addresses;
    writeRecord(this.home, this.record);
    return addresses;
  }

  private async startNode(node: DaemonRecord, resourceManager: string, keys: Keyring): Promise<void> {
    // Others learn a node's address when it registers, so it can do with new ports if it must.
    const old = node.addresses && (await areFree(node.addresses)) ? node.addresses : undefined;
    const { address, pin } = splitTarget(resourceManager);
    const settings = {
      [clusterKeys.resourceManagerAddress.name]: address,
      [tlsKeys.pin.name]: pin,
      ...(node.hadoopHost && { [hadoopKeys.nodeManagerAddress.name]: `${node.hadoopHost}:0` }),
      ...(old && {
        [nodeManagerKeys.address.name]: withoutPins(old.rpc),
        [nodeManagerKeys.webAddress.name]: addressOf(old.web),
      }),
    };
    const token = keys.issue({ user: 'node', groups: [], role: 'node', subject: node.name });
    try {
      node.addresses = await this.order(node, settings, token);
    } catch (error) {
      if (!(error instanceof HeddleError && isExpulsion(error.reason))) throw error;
      this.expelled.add(node.name);
      this.warn(error.message);
    }
  }
}
