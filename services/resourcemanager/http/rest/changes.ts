// Changes to an application, a container or a node.
import { z } from 'zod';
import { resourceInfo } from '../../../../lib/http/hadoop/resource.ts';
import type { Fields } from '../../../../lib/http/hadoop/wire.ts';
import { choiceOf } from '../../../../lib/http/query.ts';
import { ContainerSignal_Command } from '../../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import { timeoutInfo } from './application-info.ts';
import { stateIn } from './applications.ts';
import { bodyOf, int32, resource, text } from './body.ts';
import { applicationOf, Nodes } from './lookups.ts';
import type { Call, Route } from './route.ts';

const StateChange = z.object({ state: text, diagnostics: text.default('') });
const Move = z.object({ queue: text });
const Priority = z.object({ priority: int32 });
const NodeSize = z.object({ resource, overCommitTimeout: int32.default(-1) });

// Java writes an offset without the colon.
const time = z
  .string()
  .transform((written) => written.replace(/([+-]\d\d)(\d\d)$/, '$1:$2'))
  .pipe(z.iso.datetime({ offset: true, error: 'it should look like 2030-01-31T12:00:00.000+0000' }))
  .transform(Date.parse);
const Timeout = z.object({ timeout: z.object({ type: z.literal('LIFETIME'), expiryTime: time }) });

/** A kill is durable before it is answered, so Hadoop's 202 for one that is under way never arises. */
async function changeState(call: Call): Promise<Fields> {
  const { id: applicationId, state } = await applicationOf(call);
  const { state: wanted, diagnostics } = bodyOf(call, StateChange);
  if (stateIn(wanted) === state) return { state };
  if (stateIn(wanted) !== 'KILLED') throw new HeddleError({ code: 'STATE_NOT_SETTABLE', state: wanted });
  return { state: (await call.applications.kill({ applicationId, diagnostics })).state };
}

async function change(call: Call, wanted: { queue?: string; priority?: number; expiresMs?: number }) {
  return call.applications.change({ applicationId: (await applicationOf(call)).id, ...wanted });
}

export const changeRoutes: Route[] = [
  { at: 'PUT /apps/:app/state', operation: 'Applications/Kill', answers: ['appstate', 'strings'], handle: changeState },
  {
    at: 'PUT /apps/:app/queue',
    operation: 'Applications/Change',
    answers: ['appqueue', 'bare'],
    handle: async (call) => ({ queue: (await change(call, bodyOf(call, Move))).queue }),
  },
  {
    at: 'PUT /apps/:app/priority',
    operation: 'Applications/Change',
    answers: ['applicationpriority', 'bare'],
    handle: async (call) => ({ priority: (await change(call, bodyOf(call, Priority))).priority }),
  },
  {
    at: 'PUT /apps/:app/timeout',
    operation: 'Applications/Change',
    answers: ['timeout', 'wrapped'],
    handle: async (call) => timeoutInfo(await change(call, { expiresMs: bodyOf(call, Timeout).timeout.expiryTime })),
  },
  {
    at: 'POST /containers/:container/signal/:command',
    operation: 'Applications/SignalContainer',
    handle: ({ applications, param }) =>
      applications.signalContainer({
        containerId: param('container'),
        command: choiceOf('command', param('command'), Object.values(ContainerSignal_Command)),
      }),
  },
  {
    at: 'POST /nodes/:node/resource',
    operation: 'Admin/UpdateNodeResource',
    answers: ['resourceInfo', 'wrapped'],
    async handle(call) {
      const node = (await Nodes.of(call)).find(call.param('node')).description?.name;
      const { resource: size, overCommitTimeout } = bodyOf(call, NodeSize);
      const request = { node, resource: size, overcommitTimeoutMs: overCommitTimeout };
      return resourceInfo((await call.admin.updateNodeResource(request)).description?.resource);
    },
  },
];
