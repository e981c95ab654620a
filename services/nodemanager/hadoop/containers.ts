// Hadoop's container protocol, in terms of the node's operations.
import { exceptionOf } from '../../../lib/hadoop/exceptions.ts';
import { launchSpecOf } from '../../../lib/hadoop/launch-context.ts';
import * as yarn from '../../../lib/hadoop/messages.ts';
import { type Protocol, protocolOf } from '../../../lib/hadoop/protocols.ts';
import { fromHadoopContainerId, toHadoopContainerId, toHadoopResource } from '../../../lib/hadoop/records.ts';
import { grantOf } from '../../../lib/hadoop/tokens.ts';
import { type ContainerRefusals, NodeManagerDefinition } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import type { Operations } from '../../../lib/rpc/operations.ts';

export function containerProtocol(operations: Operations): Protocol {
  return protocolOf(yarn.ContainerProtocolDefinition, {
    async startContainers({ startContainerRequest }, caller) {
      const node = operations.stub(NodeManagerDefinition, caller);
      // A token that names no container fails the whole call, so none may have started by then.
      const wanted = startContainerRequest.map(({ containerToken, containerLaunchContext: context }) => {
        const grant = grantOf(containerToken);
        return { grant, context, id: toHadoopContainerId(grant.containerId) };
      });
      const starts = wanted.map(({ grant, context, id }) =>
        answerFor(id, async () => {
          requireAccepted(await node.startContainers({ containers: [{ grant, spec: launchSpecOf(context) }] }));
          return id;
        }),
      );
      const [succeededRequests, failedRequests] = await sorted(starts);
      return { succeededRequests, failedRequests };
    },

    async stopContainers({ containerId: ids }, caller) {
      const node = operations.stub(NodeManagerDefinition, caller);
      const stops = ids.map((id) =>
        answerFor(id, async () => {
          requireAccepted(await node.stopContainers({ containerIds: [fromHadoopContainerId(id)] }));
          return id;
        }),
      );
      const [succeededRequests, failedRequests] = await sorted(stops);
      return { succeededRequests, failedRequests };
    },

    async getContainerStatuses({ containerId: ids }, caller) {
      const node = operations.stub(NodeManagerDefinition, caller);
      const statuses = ids.map((id) =>
        answerFor(id, async (): Promise<yarn.ContainerStatus> => {
          const status = await node.getContainerStatus({ containerId: fromHadoopContainerId(id) });
          const { state, exitStatus, diagnostics, grant } = status;
          const capability = grant?.resource && toHadoopResource(grant.resource);
          return { containerId: id, state: `C_${state}`, exitStatus, diagnostics, capability };
        }),
      );
      const [status, failedRequests] = await sorted(statuses);
      return { status, failedRequests };
    },
  });
}

type Answer<Result> = { result: Result } | { failure: yarn.ContainerFailure };

/** One container's refusal does not fail the call. */
async function answerFor<Result>(containerId: yarn.ContainerId, act: () => Promise<Result>): Promise<Answer<Result>> {
  try {
    return { result: await act() };
  } catch (error) {
    if (!(error instanceof HeddleError)) throw error;
    const { className, message } = exceptionOf(error);
    return { failure: { containerId, exception: { className, message, trace: '' } } };
  }
}

async function sorted<Result>(pending: Promise<Answer<Result>>[]): Promise<[Result[], yarn.ContainerFailure[]]> {
  const answers = await Promise.all(pending);
  return [
    answers.flatMap((answer) => ('result' in answer ? [answer.result] : [])),
    answers.flatMap((answer) => ('failure' in answer ? [answer.failure] : [])),
  ];
}

function requireAccepted({ refusals }: ContainerRefusals): void {
  const [refusal] = Object.values(refusals);
  if (refusal) throw new HeddleError(refusal);
}
