// Brings a cluster to a known state through its REST API, and notes the shape of each reply.
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { LABEL, NODES, QUEUE, type RunningCluster } from './layout.ts';
import { type Reply, type Shape, shapeOf } from './shapes.ts';

const PATIENCE_MS = 90_000;
const POLL_MS = 100;

export type Shapes = Record<string, Shape>;

interface NodeInfo {
  id: string;
  nodeHTTPAddress: string;
  totalResource: { memory: number };
}

const OF_AN_APPLICATION = ['', '/appattempts', '/state', '/queue', '/priority', '/timeouts', '/timeouts/LIFETIME'];

const READS = [
  ...['/info', '/metrics', '/scheduler', '/userinfo', '/appstatistics', '/apps', '/apps?states=NEW'],
  '/apps?states=RUNNING&deSelects=resourceRequests,timeouts,resourceInfo',
  ...['{running}', '{waiting}', '{finished}'].flatMap((id) => OF_AN_APPLICATION.map((part) => `/apps/${id}${part}`)),
  '/apps/{running}/appattempts/{attempt}',
  '/apps/{running}/appattempts/{attempt}/containers',
  '/apps/{running}/appattempts/{attempt}/containers/{master}',
  '/apps/{finished}/appattempts/{finishedAttempt}/containers',
  ...['/nodes', '/nodes?states=LOST', '/nodes/{labelled}', '/nodes/{plain}'],
  ...['/nodes/{labelled}/get-labels', '/nodes/{plain}/get-labels'],
  ...['/get-node-labels', '/get-rm-node-labels', '/get-node-to-labels', '/label-mappings'],
  ...['/apps/application_1_9999', '/apps/nonsense', '/apps?states=nonsense', '/apps?limit=0', '/apps?queue=nonsense'],
  ...['/nodes/nonsense:1', '/nodes?states=nonsense', '/appstatistics?applicationTypes=a,b'],
];

const NODE_READS = [
  ...['/info', '/apps', '/apps?user=nobody', '/apps/{running}', '/containers', '/containers/{master}'],
  ...['/containers/{master}/logs', '/containers/{master}/logs/stdout', '/containerlogs/{master}/stdout'],
  ...['/apps/application_1_9999', '/apps/nonsense', '/apps?state=nonsense', '/apps?user='],
  ...['/containers/container_1_9999_01_000001', '/containers/nonsense', '/containers/{master}/logs/nonsense'],
];

export async function survey(start: (folder: string) => Promise<RunningCluster>): Promise<Shapes> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'heddle-parity-')));
  let cluster: RunningCluster | undefined;
  try {
    cluster = await start(folder);
    return await new Survey(cluster).run();
  } finally {
    await cluster?.stop();
    await rm(folder, { recursive: true, force: true });
  }
}

class Survey {
  private readonly shapes: Shapes = {};
  /** What stands for each {name} in a route. */
  private readonly names: Record<string, string> = {};

  constructor(private readonly cluster: RunningCluster) {}

  async run(): Promise<Shapes> {
    const nodeWeb = await this.labelNodes();
    await this.runApplications();
    for (const path of READS) await this.note('GET', path);
    for (const path of NODE_READS)
      this.shapes[`GET node ${path}`] = shapeOf(await this.send('GET', path, undefined, `${nodeWeb}/ws/v1/node`));
    await this.change();
    return this.shapes;
  }

  /** Gives the web address of the labelled node. */
  private async labelNodes(): Promise<string> {
    const listNodes = async (): Promise<NodeInfo[]> => (await this.read('/nodes?states=RUNNING')).nodes?.node ?? [];
    await this.until('the nodes to join', async () => (await listNodes()).length === NODES.length);
    const nodes = (await listNodes()).sort((a, b) => a.totalResource.memory - b.totalResource.memory);
    const [labelled, plain] = nodes as [NodeInfo, NodeInfo];
    Object.assign(this.names, { labelled: labelled.id, plain: plain.id });
    const nodeLabelInfo = [LABEL, 'Y', 'Z'].map((name) => ({ name, exclusivity: name === LABEL }));
    await this.note('POST', '/add-node-labels', { nodeLabelInfo });
    await this.note('POST', '/remove-node-labels?labels=Z');
    await this.note('POST', '/nodes/{labelled}/replace-labels?labels=Y');
    await this.note('POST', '/nodes/{labelled}/replace-labels?labels=nonsense');
    await this.note('POST', '/replace-node-to-labels', { nodeToLabels: [{ nodeId: labelled.id, labels: [LABEL] }] });
    return `http://${labelled.nodeHTTPAddress.replace('localhost', '127.0.0.1')}`;
  }

  private async runApplications(): Promise<void> {
    const { cluster, names } = this;
    names.finished = await cluster.submit('brief', (command) => this.submit(command));
    names.running = await cluster.submit('holding', (command) => this.submit(command, LABEL));
    await this.untilState('{finished}', 'FINISHED');
    await this.until('the labelled node to fill', async () => {
      return (await this.read('/apps/{running}')).app.runningContainers === NODES[0].vcores;
    });
    names.waiting = await this.submit('sleep 300', LABEL);
    await this.untilState('{waiting}', 'ACCEPTED');
    const attemptOf = async (id: string) => (await this.read(`/apps/${id}/appattempts`)).appAttempts.appAttempt[0];
    const { appAttemptId: attempt, containerId: master } = await attemptOf('{running}');
    Object.assign(names, { attempt, master, finishedAttempt: (await attemptOf('{finished}')).appAttemptId });
  }

  private async submit(command: string, label?: string): Promise<string> {
    const id: string = JSON.parse((await this.note('POST', '/apps/new-application')).text)['application-id'];
    await this.note('POST', '/apps', {
      'application-id': id,
      'application-name': 'parity',
      'application-type': 'YARN',
      queue: QUEUE,
      priority: 0,
      'max-app-attempts': 1,
      resource: { memory: 1024, vCores: 1 },
      'am-container-spec': { commands: { command } },
      'app-node-label-expression': label,
      'am-container-node-label-expression': label,
    });
    return id;
  }

  private async change(): Promise<void> {
    const expiryTime = new Date(Date.now() + 3_600_000).toISOString().replace('Z', '+0000');
    await this.note('PUT', '/apps/{waiting}/priority', { priority: 2 });
    await this.note('PUT', '/apps/{waiting}/timeout', { timeout: { type: 'LIFETIME', expiryTime } });
    await this.note('PUT', '/apps/{waiting}/queue', { queue: 'b' });
    await this.note('PUT', '/apps/{running}/state', { state: 'RUNNING_AWAY' });
    const resource = { memory: 8192, vCores: 8 };
    await this.note('POST', '/nodes/{plain}/resource', { resource, overCommitTimeout: -1 });
    // The first answer depends on how fast the kill is.
    await this.send('PUT', '/apps/{waiting}/state', { state: 'KILLED' });
    await this.untilState('{waiting}', 'KILLED');
    await this.note('PUT', '/apps/{waiting}/state', { state: 'KILLED' });
    this.names.killed = this.names.waiting ?? '';
    await this.note('GET', '/apps/{killed}');
    await this.note('POST', '/containers/{master}/signal/GRACEFUL_SHUTDOWN');
  }

  private untilState(id: string, wanted: string): Promise<void> {
    return this.until(`${id} to be ${wanted}`, async () => {
      const { state, diagnostics } = (await this.read(`/apps/${id}`)).app;
      if (state === 'FAILED') throw new Error(`${id} failed: ${diagnostics}`);
      return state === wanted;
    });
  }

  private async until(what: string, holds: () => Promise<boolean>): Promise<void> {
    for (const deadline = Date.now() + PATIENCE_MS; !(await holds()); await sleep(POLL_MS))
      if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
  }

  private async read(path: string) {
    const { status, text } = await this.send('GET', path);
    if (status !== 200) throw new Error(`GET ${path} gave ${status}: ${text}`);
    return JSON.parse(text);
  }

  private async note(method: string, path: string, body?: object): Promise<Reply> {
    const reply = await this.send(method, path, body);
    this.shapes[`${method} ${path}`] = shapeOf(reply);
    return reply;
  }

  private async send(method: string, path: string, body?: object, root = `${this.cluster.web}/ws/v1/cluster`) {
    const url = new URL(root + path.replace(/\{(\w+)\}/g, (_, name: string) => this.names[name] ?? name));
    const headers = new Headers({ accept: 'application/json, text/plain' });
    if (body) headers.set('content-type', 'application/json');
    this.cluster.sign(url, headers);
    const response = await fetch(url, {
      method,
      headers,
      body: body ? JSON.stringify(body) : null,
      redirect: 'manual',
    });
    return { status: response.status, text: await response.text() };
  }
}
