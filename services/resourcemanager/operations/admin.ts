import { accessKeys } from '../../../lib/config/keys/access.ts';
import { schedulerKeys } from '../../../lib/config/keys/scheduler.ts';
import { formatProblem } from '../../../lib/config/problems.ts';
import type { AdminDefinition } from '../../../lib/protocol/messages.ts';
import { schedulerConfigOf } from '../../../lib/queues/scheduler-config.ts';
import { explain } from '../../../lib/reasons/reasons.ts';
import type { Handlers } from '../../../lib/rpc/operations.ts';
import { changeAttributes } from '../core/nodes/attributes.ts';
import { refreshHosts } from '../core/nodes/decommission.ts';
import { addLabels, removeLabels, replaceLabels } from '../core/nodes/labels.ts';
import { resizeNode } from '../core/nodes/resizing.ts';
import { refreshMaximumPriority, refreshQueues } from '../core/queues.ts';
import { nodeReport } from '../core/reports/cluster.ts';
import type { State } from '../core/state.ts';
import { readHostLists } from '../host-files.ts';
import type { Backend } from './backend.ts';

export function adminHandlers({ runtime, calls: { call }, relay, load }: Backend): Handlers<typeof AdminDefinition> {
  const done = (change: (state: State) => void) => call(change).then(() => ({}));
  return {
    async refreshQueues() {
      const { config, warnings } = schedulerConfigOf(load(), runtime.state.settings.policy);
      const queues = await call((state) => refreshQueues(state, config));
      const removal = queues.length > 0 ? [explain({ code: 'QUEUES_REMOVED', queues }).message] : [];
      return { warnings: [...warnings.map(formatProblem), ...removal] };
    },
    refreshNodes(request) {
      const hosts = readHostLists(load());
      return call((state) => refreshHosts(state, hosts, request));
    },
    refreshAdminAcls: (_request, { user }) =>
      done((state) => {
        state.admins = load().get(accessKeys.admins);
        state.outbox.log('info', { user }, 'refreshed the list of admins');
      }),
    addLabels: ({ labels }) => done((state) => addLabels(state, labels)),
    removeLabels: ({ names }) => done((state) => removeLabels(state, names)),
    replaceLabelsOnNodes: (request) => done((state) => replaceLabels(state, request)),
    refreshMaximumPriority: () =>
      done((state) => refreshMaximumPriority(state, load().get(schedulerKeys.maximumApplicationPriority))),
    updateNodeResource: (request) => call((state) => nodeReport(state, resizeNode(state, request))),
    changeNodeAttributes: (request) => done((state) => changeAttributes(state, request)),
    changeFaults: (request) => relay.changeFaults(request),
  };
}
