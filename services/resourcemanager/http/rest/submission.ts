import { z } from 'zod';
import { resourceInfo } from '../../../../lib/http/hadoop/resource.ts';
import { choiceOf } from '../../../../lib/http/query.ts';
import { parseApplicationId } from '../../../../lib/ids.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import { bodyOf, boolean, entries, int32, int64, list, resource, text } from './body.ts';
import { jobFileOf, LocalResource } from './local-resources.ts';
import { type Call, PREFIX, type Route } from './route.ts';

/** Unknown keys pass, since the example in Hadoop's own manual has some. */
const Context = z.object({
  'application-id': text,
  'application-name': text.default('N/A'),
  'application-type': text.default('YARN'),
  'application-tags': z.object({ tag: list(text).default([]) }).default({ tag: [] }),
  queue: text.default(''),
  priority: int32.default(-1),
  'max-app-attempts': int32.default(0),
  'attempt-failures-validity-interval': int64.default(-1),
  'keep-containers-across-application-attempts': boolean.default(false),
  'unmanaged-AM': boolean.default(false),
  'reservation-id': text.default(''),
  'app-node-label-expression': text.default(''),
  'am-container-node-label-expression': text.default(''),
  resource: resource.optional(),
  'am-container-spec': z.object({
    commands: z.object({ command: list(text) }),
    environment: entries(text),
    'application-acls': entries(text),
    'local-resources': entries(LocalResource),
  }),
});

async function submit(call: Call): Promise<void> {
  const context = bodyOf(call, Context);
  const { 'application-id': applicationId, 'am-container-spec': spec, priority } = context;
  parseApplicationId(applicationId);
  const field = (['unmanaged-AM', 'reservation-id'] as const).find((name) => context[name]);
  if (field) throw new HeddleError({ code: 'SUBMISSION_FIELD_UNSUPPORTED', field });
  const acls = new Map(
    spec['application-acls'].entry.map(({ key, value }) => [
      choiceOf('application-acls', key, ['VIEW_APP', 'MODIFY_APP']),
      value,
    ]),
  );
  const { id } = await call.applications.submit({
    applicationId,
    name: context['application-name'],
    type: context['application-type'],
    tags: context['application-tags'].tag,
    queue: context.queue,
    priority: priority < 0 ? undefined : priority,
    maxAttempts: Math.max(context['max-app-attempts'], 0),
    attemptFailuresValidityMs: Math.max(context['attempt-failures-validity-interval'], 0),
    keepContainers: context['keep-containers-across-application-attempts'],
    labelExpression: context['app-node-label-expression'] || undefined,
    viewAcl: acls.get('VIEW_APP'),
    modifyAcl: acls.get('MODIFY_APP'),
    masterAsk: {
      resource: context.resource,
      labelExpression: context['am-container-node-label-expression'] || undefined,
    },
    masterSpec: {
      command: spec.commands.command.join(' '),
      environment: Object.fromEntries(spec.environment.entry.map(({ key, value }) => [key, value])),
      files: spec['local-resources'].entry.map(({ key, value }) => jobFileOf(key, value)),
    },
  });
  call.reply.status(202).header('location', `${call.origin}${PREFIX}/apps/${id}`);
}

export const submissionRoutes: Route[] = [
  {
    at: 'POST /apps/new-application',
    operation: 'Applications/NewApplication',
    answers: ['NewApplication', 'bare'],
    async handle({ applications }) {
      const { applicationId, maximumCapability } = await applications.newApplication({});
      return { 'application-id': applicationId, 'maximum-resource-capability': resourceInfo(maximumCapability) };
    },
  },
  { at: 'POST /apps', operation: 'Applications/Submit', handle: submit },
];
