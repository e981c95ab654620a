// The process that plays every node and AppMaster. Their streams are real gRPC; their containers are only timers.
// Usage: crowd.ts PLAN, as JSON. It leaves when the process that forked it does.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import pLimit from 'p-limit';
import { HeddleClient, patiently } from '../../client/client.ts';
import { MasterClient } from '../../client/master/master-client.ts';
import { type Cancel, coalesced } from '../../lib/clock.ts';
import { formatAttemptId, parseContainerId } from '../../lib/ids.ts';
import {
  AllocatorDefinition,
  Ask,
  type Grant,
  JobOutcome,
  LaunchSpec,
  NodeDescription,
  ResourceTrackerDefinition,
  Submission,
} from '../../lib/protocol/messages.ts';
import { resource } from '../../lib/resources.ts';
import { systemClock as clock } from '../../lib/system/clock.ts';
import { lightDial } from './light-dial.ts';
import { LightNode, type Run } from './light-node.ts';
import { BACKLOG_QUEUE, LABELS, type Plan, QUEUES, type Samples, type Stage } from './shape.ts';

/** An application's kind is its AppMaster's command. */
type Kind = 'killed' | 'finished' | 'holding' | 'churning';

const SIZE = resource(1024, 1);
const NODES_JOINING_AT_ONCE = 250;
const SUBMISSIONS_AT_ONCE = 100;

const { address, adminToken, nodeToken, shape }: Plan = JSON.parse(process.argv[2] ?? '');
const client = new HeddleClient({ address, token: adminToken });
const nodes = new Map<string, LightNode>();
let registrations = 0;

/** Resolves once the node is registered. */
function addNode(index: number): Promise<void> {
  const name = `node-${String(index).padStart(4, '0')}`;
  const disks = (folder: string) =>
    (['SSD', 'DISK'] as const).map((type) => ({ path: `/${type.toLowerCase()}/${folder}`, type }));
  const description = NodeDescription.create({
    name,
    // Nothing listens there: starts are handed to the node within this process.
    address: '127.0.0.1:0',
    rack: `/rack-${Math.floor(index / 40)}`,
    label: LABELS[index % 10] ?? '',
    resource: resource(32_768, 32),
    localDirectories: disks('local'),
    logDirectories: disks('logs'),
  });
  const dial = lightDial(address, ResourceTrackerDefinition, ResourceTrackerDefinition.methods.heartbeat, nodeToken);
  return new Promise((resolve) => {
    const registered = () => {
      registrations++;
      resolve();
    };
    nodes.set(name, new LightNode(description, dial, run, registered));
  });
}

const run: Run = (grant, spec, exit) => {
  if (grant.isAppMaster) return runMaster(grant, spec, exit);
  // Tasks of one length would end together, and so be cheaper to serve.
  return spec.command === 'churning' ? clock.after(shape.taskMs * (0.5 + Math.random()), () => exit(0)) : () => {};
};

function runMaster({ containerId }: Grant, spec: LaunchSpec, exit: (code: number) => void): Cancel {
  const kind = spec.command as Kind;
  const task = LaunchSpec.create({ command: kind });
  const token = spec.literalEnvironment.HEDDLE_TOKEN ?? '';
  const dial = lightDial(address, AllocatorDefinition, AllocatorDefinition.methods.allocate, token);
  let wanted = shape.tasksEach;
  const ask = () => master.ask(Ask.create({ id: 0, count: wanted, resource: SIZE }));
  const askSoon = coalesced(clock, ask);
  const master = new MasterClient(formatAttemptId(parseContainerId(containerId)), dial, clock, {
    registered: () => (kind === 'finished' ? master.finish(JobOutcome.create({ status: 'SUCCEEDED' })) : ask()),
    news({ $case, value }) {
      if ($case === 'grant') {
        wanted--;
        nodes.get(value.node)?.start(value, task);
      } else if ($case === 'completion') {
        wanted++;
        askSoon();
      }
    },
    interrupted() {},
    ended: (reason) => exit(reason ? 1 : 0),
  });
  master.connect();
  return () => master.close();
}

function submit(count: number, kind: Kind, queue?: string): Promise<string[]> {
  const limit = pLimit(SUBMISSIONS_AT_ONCE);
  const submitOne = async (index: number) => {
    const submission = Submission.create({
      requestId: randomUUID(),
      name: `${kind} job ${index}`,
      user: `user${index % 50}`,
      queue: queue ?? QUEUES[index % QUEUES.length],
      labelExpression: LABELS[index % 11] ?? '',
      masterAsk: { resource: SIZE },
      masterSpec: { command: kind },
    });
    const { id } = await patiently(() => client.applications.submit(submission), {});
    if (kind === 'killed') await patiently(() => client.applications.kill({ applicationId: id }), {});
    if (kind === 'finished') await client.waitFor(id);
    return id;
  };
  return Promise.all(Array.from({ length: count }, (_, index) => limit(submitOne, index)));
}

async function growTo(count: number): Promise<void> {
  while (nodes.size < count) {
    const length = Math.min(count - nodes.size, NODES_JOINING_AT_ONCE);
    await Promise.all(Array.from({ length }, () => addNode(nodes.size)));
  }
}

/** Waits for the word to go on, so that what each stage costs can be measured. */
async function reach(stage: Stage): Promise<void> {
  process.send?.(stage);
  await once(process, 'message');
}

process.once('disconnect', () => process.exit());
await submit(shape.killed, 'killed');
// The history and the backlog are made on a few nodes, before the rest add their heartbeats.
await growTo(Math.min(shape.nodes, NODES_JOINING_AT_ONCE));
await reach('first nodes');
await submit(shape.finished, 'finished');
await reach('history');
await submit(shape.waiting, 'holding', BACKLOG_QUEUE);
await growTo(shape.nodes);
await reach('all nodes');
await submit(shape.holding, 'holding');
await reach('holding');
const [application = ''] = await submit(shape.churning, 'churning');
process.send?.({ application, node: [...nodes.keys()].at(-1) ?? '' } satisfies Samples);
process.on('message', () => process.send?.(registrations - nodes.size));
