// A Hadoop AppMaster that a test speaks for, on the simulator's cluster, through the real gateway and core.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Configuration } from '../../../../lib/config/configuration.ts';
import { exceptionOf } from '../../../../lib/hadoop/exceptions.ts';
import { fromHadoopContainerId, toHadoopContainerId } from '../../../../lib/hadoop/records.ts';
import { grantOf } from '../../../../lib/hadoop/tokens.ts';
import { AllocatorDefinition, ClusterDefinition, LaunchSpec, Submission } from '../../../../lib/protocol/messages.ts';
import { resource } from '../../../../lib/resources.ts';
import { Operations } from '../../../../lib/rpc/operations.ts';
import { clusterReport, nodeReport } from '../../../../services/resourcemanager/core/reports/cluster.ts';
import { MasterGateway } from '../../../../services/resourcemanager/hadoop/master/protocol.ts';
import { Calls } from '../../../../services/resourcemanager/operations/calls.ts';
import { SimulatedCluster } from '../../../../sim/cluster.ts';

export class HadoopCluster extends SimulatedCluster {
  operations = new Operations([], () => undefined);
  gateway = new MasterGateway(this.operations, this.clock.now);

  /** Node nN is at 127.0.0.N. */
  constructor(settings = {}, nodes = [{}, {}, {}]) {
    super(Configuration.of(settings));
    for (const [index, node] of nodes.entries()) this.join(index + 1, node);
    this.serve();
  }

  join(number, node = {}) {
    const hadoopAddress = `127.0.0.${number}:8041`;
    const httpAddress = `n${number}:8042`;
    this.addNode({ name: `n${number}`, hadoopAddress, httpAddress, resource: resource(8192, 8), ...node });
    this.clock.advance(0);
  }

  restart() {
    this.startResourceManager();
    this.operations.withdraw();
    this.serve();
  }

  serve() {
    const { runtime } = this.resourceManager;
    const { patiently: call } = new Calls(runtime);
    this.operations
      .serve(AllocatorDefinition, { allocate: (wire, caller) => runtime.acceptMaster(wire, caller) })
      .serve(ClusterDefinition, {
        getCluster: () => call(clusterReport),
        listNodes: () => call((state) => ({ nodes: [...state.nodes.values()].map((n) => nodeReport(state, n)) })),
      });
  }

  /** Runs the clock until the call is answered. A failure is what a Java client would be sent. */
  async ipc(caller, name, request) {
    const { handle, requestType, responseType } = this.gateway.protocol.methods.get(name);
    const settled = Promise.allSettled([handle(requestType.create(request), caller)]);
    while (!(await Promise.race([settled, nextTurn()]))) this.clock.advance(1);
    const [{ value, reason }] = await settled;
    if (reason) throw exceptionOf(reason);
    return responseType.decode(responseType.encode(responseType.create(value)).finish());
  }

  /** Submits an application. `masters` gains one for each attempt that starts. */
  launch(fields = {}) {
    const masters = [];
    const exits = new Map();
    const id = this.submit(Submission.create({ masterSpec: { command: 'java', hadoop: {} }, ...fields }), {
      master: { start: (attemptId, ports) => masters.push(new HadoopMaster(this, attemptId, ports, exits)) },
      task: ({ containerId }) => ({
        body({ exit }) {
          exits.set(containerId, exit);
          return () => {};
        },
      }),
    });
    this.clock.advance(10);
    return { id, masters, master: masters[0] };
  }

  async registered(fields = {}) {
    const launched = this.launch(fields);
    await launched.master.register();
    return launched;
  }
}

export const row = (numContainers, more = {}) => ({
  priority: { priority: 0 },
  resourceName: '*',
  capability: { memory: 1024, virtualCores: 1 },
  numContainers,
  ...more,
});

export const idOf = ({ id, containerId }) => fromHadoopContainerId(id ?? containerId);

class HadoopMaster {
  responseId = 0;
  nodeTokens = new Map();

  constructor(cluster, attemptId, ports, exits) {
    Object.assign(this, { cluster, ports, exits });
    this.caller = { user: 'user', groups: [], role: 'master', subject: attemptId };
  }

  async register(request = {}) {
    const reply = await this.cluster.ipc(this.caller, 'registerApplicationMaster', request);
    this.responseId = 0;
    return reply;
  }

  async allocate({ release = [], ...request } = {}) {
    const call = { responseId: this.responseId, release: release.map(toHadoopContainerId), ...request };
    const reply = await this.cluster.ipc(this.caller, 'allocate', call);
    this.responseId = reply.responseId;
    for (const { nodeId, token } of reply.nmTokens)
      this.nodeTokens.set(nodeId.host, `${Buffer.from(token.identifier)}.${Buffer.from(token.password)}`);
    return reply;
  }

  finish(request = {}) {
    const call = { finalApplicationStatus: 'APP_SUCCEEDED', ...request };
    return this.cluster.ipc(this.caller, 'finishApplicationMaster', call);
  }

  /** Starts a container with only the tokens that it was sent. */
  start({ containerToken, nodeId }) {
    const grant = grantOf(containerToken);
    const containers = [{ grant, spec: LaunchSpec.create({ command: 'executor' }) }];
    const { refusals } = this.cluster.nodes
      .get(grant.node)
      .startContainers({ containers }, this.nodeTokens.get(nodeId.host));
    if (Object.keys(refusals).length > 0) throw new Error(JSON.stringify(refusals));
    this.cluster.clock.advance(10);
    return grant.containerId;
  }

  /** Asks for containers, starts them, and returns their ids. */
  async run(count, more = {}) {
    const { allocatedContainers } = await this.allocate({ ask: [row(count, more)] });
    return allocatedContainers.map((container) => this.start(container));
  }

  end(containerId, code) {
    this.exits.get(containerId)(code);
    this.cluster.clock.advance(10);
  }

  /** Exit statuses by container id. */
  async completions(request = {}) {
    const { completedContainerStatuses } = await this.allocate(request);
    return completedContainerStatuses.map((status) => [idOf(status), status.exitStatus]);
  }
}
