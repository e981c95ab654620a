// Makes an approximate workload from a saved reply of /ws/v1/cluster/apps, which has only each application's totals.

import * as z from 'zod/mini';
import { integer } from '../../lib/config/key.ts';
import { isUserName } from '../../lib/ids.ts';
import { MOST_TASKS } from '../../lib/protocol/limits.ts';
import { resource } from '../../lib/resources.ts';
import type { PlannedJob } from '../../sim/workload/workload.ts';
import { LARGEST_AMOUNT, optional, value, word } from '../yaml-file.ts';
import { readJsonStream } from './json-stream.ts';
import { LONGEST_MS } from './units.ts';
import { USUAL_MEMORY_MB, type Workload } from './workload.ts';

// YARN's usual maximum allocation. A larger guess could have the job refused for a size that it never asked for.
const LARGEST_TASK_GB = 8;

const text = z.string('text');
const total = value(integer(-1, Number.MAX_SAFE_INTEGER));
const label = z.optional(z.nullable(text));

const appSchema = z.object(
  {
    id: text,
    user: word(isUserName, 'a user name, with no spaces'),
    queue: text,
    priority: optional(value(integer(-LARGEST_AMOUNT, LARGEST_AMOUNT))),
    startedTime: total,
    launchTime: optional(total),
    elapsedTime: total,
    memorySeconds: total,
    vcoreSeconds: optional(total),
    appNodeLabelExpression: label,
    amNodeLabelExpression: label,
  },
  'an object',
);
const replySchema = z.object({
  apps: z.nullable(z.object({ app: optional(z.array(appSchema, 'a list of applications')) }, 'an object')),
});

export function readAppsReply(file: string, source: string): Workload {
  // Replies that were saved one after another may overlap.
  const apps = new Map<string, z.infer<typeof appSchema>>();
  readJsonStream(
    file,
    source,
    () => replySchema,
    (reply) => {
      for (const app of reply.apps?.app ?? []) apps.set(app.id, app);
    },
  );
  const jobs = [...apps.values()].filter((app) => app.memorySeconds > 0 && app.startedTime > 0).map(jobOf);
  const notes = [{ code: 'APPS_APPROXIMATED', skipped: apps.size - jobs.length } as const];
  return { format: 'apps', jobs, events: [], nodes: undefined, notes };
}

const within = (least: number, most: number, number: number) => Math.min(Math.max(Math.round(number), least), most);

function labelOf(written: string | null | undefined): string | undefined {
  if (written === '<DEFAULT_PARTITION>') return '';
  return written === '<Not set>' ? undefined : (written ?? undefined);
}

function jobOf(app: z.infer<typeof appSchema>): PlannedJob {
  const waitedMs = Math.max((app.launchTime ?? 0) - app.startedTime, 0);
  const seconds = Math.max((app.elapsedTime - waitedMs) / 1000, 1);
  // What the tasks held on average, once the AppMaster is taken out.
  const heldGb = Math.max(app.memorySeconds / seconds - USUAL_MEMORY_MB, 0) / 1024;
  const heldVcores = Math.max((app.vcoreSeconds ?? 0) / seconds - 1, 1);
  const taskGb = within(1, LARGEST_TASK_GB, heldGb / heldVcores);
  const count = within(1, MOST_TASKS, heldGb / taskGb);
  // The smallest job holds 2 GB, so one that held less would use up its memory-seconds too soon.
  const runSeconds = heldGb < 1 ? seconds : app.memorySeconds / (count * taskGb * 1024 + USUAL_MEMORY_MB);
  const durationMs = within(1000, LONGEST_MS, 1000 * runSeconds);
  return {
    name: app.id,
    atMs: app.startedTime,
    user: app.user,
    groups: [],
    queue: app.queue,
    label: labelOf(app.appNodeLabelExpression),
    masterLabel: labelOf(app.amNodeLabelExpression),
    priority: app.priority !== undefined && app.priority >= 0 ? app.priority : undefined,
    lifetimeMs: 0,
    masterSize: resource(USUAL_MEMORY_MB, 1),
    kinds: [
      { count, size: resource(taskGb * 1024, 1), priority: 0, stage: 0, delayMs: 0, durationMs: () => durationMs },
    ],
  };
}
