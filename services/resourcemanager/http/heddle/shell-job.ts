import { z } from 'zod';
import { DEFAULT_TASK_RESOURCE, shellSubmission } from '../../../../client/shell-job.ts';
import { Configuration } from '../../../../lib/config/configuration.ts';
import { jobKeys, jobSettings } from '../../../../lib/config/keys/job.ts';
import type { ShellJobRequest } from '../../../../lib/dashboard/api.ts';
import { MOST_TASKS } from '../../../../lib/protocol/limits.ts';
import type { Submission } from '../../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import { resource } from '../../../../lib/resources.ts';
import { fields, read, text, whole } from './inputs.ts';

const texts = z.record(z.string(), z.string('text'), 'an object whose values are text');

const jobBody = fields({
  command: z.string('the shell command to run').regex(/\S/, 'the shell command to run'),
  name: text.default(''),
  queue: text.default(''),
  tasks: whole(1, MOST_TASKS).default(1),
  memoryMb: whole(1).default(DEFAULT_TASK_RESOURCE.memoryMb),
  vcores: whole(1).default(DEFAULT_TASK_RESOURCE.vcores),
  labelExpression: text.optional(),
  priority: whole(0).optional(),
  environment: texts.default({}),
  configuration: texts.default({}),
  requestId: text.default(''),
} satisfies Record<keyof ShellJobRequest, z.ZodType>);

/** The job keys of `site` are the defaults. Nothing else of it is taken, or `${…}` could read the daemon's secrets. */
export function shellJobIn(body: unknown, site: Configuration): Submission {
  const job = read(jobBody, body);
  const known = Object.values(jobKeys).flatMap(({ name, oldNames }) => [name, ...oldNames]);
  const stray = Object.keys(job.configuration).find((name) => !known.includes(name));
  if (stray !== undefined) throw new HeddleError({ code: 'UNKNOWN_FIELD', field: stray, known });
  const name = Object.keys(job.environment).find((given) => !/^[A-Za-z_]\w*$/.test(given));
  if (name !== undefined) throw new HeddleError({ code: 'VARIABLE_UNSETTABLE', name });
  const settings = {
    ...job.configuration,
    ...(job.queue.trim() && { [jobKeys.queue.name]: job.queue }),
    ...(job.labelExpression !== undefined && { [jobKeys.labelExpression.name]: job.labelExpression }),
  };
  const submission = shellSubmission(
    {
      command: job.command,
      environment: job.environment,
      taskCount: job.tasks,
      resource: resource(job.memoryMb, job.vcores),
    },
    Configuration.of(jobSettings(site)).with(settings, 'The request'),
  );
  return { ...submission, name: job.name || submission.name, priority: job.priority, requestId: job.requestId };
}
