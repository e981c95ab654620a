// An application's attempts, and their containers.
import type { Principal } from '../../../lib/auth/tokens.ts';
import type * as Hadoop from '../../../lib/hadoop/messages.ts';
import {
  fromHadoopApplicationId,
  fromHadoopAttemptId,
  fromHadoopContainerId,
  toHadoopAttemptId,
  toHadoopContainerId,
  toHadoopNodeId,
  toHadoopResource,
} from '../../../lib/hadoop/records.ts';
import { formatAttemptId, parseAttemptId, parseContainerId } from '../../../lib/ids.ts';
import type { AttemptReport, ContainerReport } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { Nodes } from '../http/rest/lookups.ts';
import { whereToFind } from './application-report.ts';
import type { ClientMethods, Services } from './services.ts';

export function attemptMethods({ applications, nodes, web }: Services): ClientMethods {
  async function attemptOf(given: Hadoop.ApplicationAttemptId | undefined, caller: Principal) {
    const id = fromHadoopAttemptId(given);
    const application = await applications(caller).getApplication(parseAttemptId(id));
    const attempt = application.attempts.find((each) => each.id === id);
    if (!attempt) throw new HeddleError({ code: 'UNKNOWN_ATTEMPT', attemptId: id });
    return { application, attempt };
  }

  return {
    async getApplicationAttempts({ applicationId: given }, caller) {
      const { attempts } = await applications(caller).getApplication({ applicationId: fromHadoopApplicationId(given) });
      return { applicationAttempts: attempts.map((attempt) => attemptReport(attempt, web)) };
    },
    getApplicationAttemptReport: async ({ applicationAttemptId }, caller) => ({
      applicationAttemptReport: attemptReport((await attemptOf(applicationAttemptId, caller)).attempt, web),
    }),
    async failApplicationAttempt({ applicationAttemptId }, caller) {
      await applications(caller).failAttempt({ attemptId: fromHadoopAttemptId(applicationAttemptId) });
      return {};
    },
    async getContainers({ applicationAttemptId }, caller) {
      const { application, attempt } = await attemptOf(applicationAttemptId, caller);
      const known = new Nodes(await nodes(caller));
      const containers: Hadoop.ContainerReport[] = [];
      for await (const each of applications(caller).listContainers({ applicationId: application.id })) {
        if (each.state !== 'COMPLETE' && formatAttemptId(parseContainerId(each.id)) === attempt.id)
          containers.push(containerReport(each, application.user, known));
      }
      return { containers };
    },
    async getContainerReport({ containerId: given }, caller) {
      const containerId = fromHadoopContainerId(given);
      const { user } = await applications(caller).getApplication(parseContainerId(containerId));
      const container = await applications(caller).getContainer({ containerId });
      return { containerReport: containerReport(container, user, new Nodes(await nodes(caller))) };
    },
    signalToContainer: ({ containerId, command }, caller) =>
      applications(caller).signalContainer({ containerId: fromHadoopContainerId(containerId), command }),
  };
}

function attemptReport(attempt: AttemptReport, web: string): Hadoop.AttemptReport {
  const { id, masterContainerId } = attempt;
  return {
    applicationAttemptId: toHadoopAttemptId(id),
    ...whereToFind(web, parseAttemptId(id).applicationId, attempt.endpoint),
    diagnostics: attempt.diagnostics,
    state: `ATTEMPT_${attempt.state}`,
    amContainerId: masterContainerId ? toHadoopContainerId(masterContainerId) : undefined,
    startTime: attempt.startedMs,
    finishTime: attempt.finishedMs,
  };
}

function containerReport(container: ContainerReport, user: string, nodes: Nodes): Hadoop.ContainerReport {
  const { id, node, state } = container;
  return {
    containerId: toHadoopContainerId(id),
    resource: toHadoopResource(container.resource),
    nodeId: toHadoopNodeId(nodes.describe(node)?.hadoopAddress, node),
    priority: { priority: container.priority },
    creationTime: container.grantedMs,
    finishTime: container.finishedMs,
    diagnostics: container.diagnostics,
    logUrl: nodes.logsOf(node, id, user),
    exitStatus: state === 'COMPLETE' ? container.exitStatus : 0,
    state: `C_${state}`,
    nodeHttpAddress: nodes.siteOf(node),
    executionType: 'GUARANTEED',
  };
}
