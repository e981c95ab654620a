// An application's attempts, and their live containers.
import type { Fields } from '../../../../lib/http/hadoop/wire.ts';
import { formatAttemptId, parseAttemptId, parseContainerId } from '../../../../lib/ids.ts';
import type { ApplicationReport, AttemptReport, ContainerReport } from '../../../../lib/protocol/messages.ts';
import { HeddleError, hasCode } from '../../../../lib/reasons/reasons.ts';
import { amountsOf, NOTHING } from '../../../../lib/resources.ts';
import { elapsedMs, trackingUrlOf } from './application-info.ts';
import { applicationOf, Nodes } from './lookups.ts';
import type { Call, Route } from './route.ts';

function listedAttempt(attempt: AttemptReport, application: ApplicationReport, nodes: Nodes): Fields {
  const { id, node, masterContainerId } = attempt;
  return {
    id: parseAttemptId(id).attempt,
    startTime: attempt.startedMs,
    finishedTime: attempt.finishedMs,
    containerId: masterContainerId,
    nodeHttpAddress: nodes.webOf(node),
    nodeId: node,
    logsLink: nodes.logsOf(node, masterContainerId, application.user),
    blacklistedNodes: attempt === application.attempts.at(-1) ? application.blacklistedNodes.join(', ') : '',
    nodesBlacklistedBySystem: node ? '' : undefined,
    appAttemptId: id,
    exportPorts: node ? 'null' : '',
    appAttemptState: attempt.state,
    diagnosticsInfo: attempt.diagnostics || undefined,
  };
}

async function attemptOf(call: Call): Promise<{ application: ApplicationReport; attempt: AttemptReport }> {
  const application = await applicationOf(call);
  const id = formatAttemptId(parseAttemptId(call.param('attempt')));
  const attempt = application.attempts.find((each) => each.id === id);
  if (!attempt) throw new HeddleError({ code: 'NOT_FOUND', kind: 'appAttempt', id });
  return { application, attempt };
}

const isLiveIn = (attempt: AttemptReport, { id, state }: ContainerReport) =>
  state !== 'COMPLETE' && formatAttemptId(parseContainerId(id)) === attempt.id;

function containerInfo(container: ContainerReport, user: string, nodes: Nodes): Fields {
  const { id, node, resource = NOTHING, grantedMs } = container;
  return {
    containerId: id,
    allocatedMB: resource.memoryMb,
    allocatedVCores: resource.vcores,
    assignedNodeId: node,
    priority: container.priority,
    startedTime: grantedMs,
    finishedTime: 0,
    elapsedTime: elapsedMs(grantedMs, 0),
    diagnosticsInfo: container.diagnostics || undefined,
    logUrl: nodes.logsOf(node, id, user),
    containerExitStatus: 0,
    containerState: 'RUNNING',
    nodeHttpAddress: nodes.siteOf(node),
    nodeId: node,
    exposedPorts: '',
    allocatedResources: { entry: amountsOf(resource).map(([key, value]) => ({ key, value })) },
  };
}

export const attemptRoutes: Route[] = [
  {
    at: 'GET /apps/:app/appattempts',
    operation: 'Applications/GetApplication',
    answers: ['appAttempts', 'wrapped'],
    async handle(call) {
      const [application, nodes] = await Promise.all([applicationOf(call), Nodes.of(call)]);
      return { appAttempt: application.attempts.map((attempt) => listedAttempt(attempt, application, nodes)) };
    },
  },
  {
    at: 'GET /apps/:app/appattempts/:attempt',
    operation: 'Applications/GetApplication',
    answers: ['appAttempt', 'strings'],
    async handle(call) {
      const { application, attempt } = await attemptOf(call);
      return {
        appAttemptId: attempt.id,
        host: attempt.endpoint?.host || (attempt.registeredMs > 0 ? attempt.node : 'N/A'),
        rpcPort: attempt.endpoint?.rpcPort ?? -1,
        trackingUrl: trackingUrlOf(call.origin, application.id),
        originalTrackingUrl: attempt.endpoint?.trackingUrl || 'N/A',
        diagnosticsInfo: attempt.diagnostics,
        appAttemptState: attempt.state,
        amContainerId: attempt.masterContainerId || undefined,
        startedTime: attempt.startedMs,
        finishedTime: attempt.finishedMs,
      };
    },
  },
  {
    at: 'GET /apps/:app/appattempts/:attempt/containers',
    operation: 'Applications/ListContainers',
    answers: ['containers', 'strings'],
    async handle(call) {
      const [{ application, attempt }, nodes] = await Promise.all([attemptOf(call), Nodes.of(call)]);
      if (attempt.finishedMs > 0) return {};
      const container: Fields[] = [];
      for await (const each of call.applications.listContainers({ applicationId: application.id }))
        if (isLiveIn(attempt, each)) container.push(containerInfo(each, application.user, nodes));
      return { container };
    },
  },
  {
    at: 'GET /apps/:app/appattempts/:attempt/containers/:container',
    operation: 'Applications/GetContainer',
    answers: ['container', 'strings'],
    async handle(call) {
      const [{ application, attempt }, nodes] = await Promise.all([attemptOf(call), Nodes.of(call)]);
      const id = call.param('container');
      const container = await call.applications.getContainer({ containerId: id }).catch((error) => {
        if (!hasCode(error, 'UNKNOWN_CONTAINER')) throw error;
      });
      if (container && isLiveIn(attempt, container)) return containerInfo(container, application.user, nodes);
      throw new HeddleError({ code: 'NOT_FOUND', kind: 'container', id });
    },
  },
];
