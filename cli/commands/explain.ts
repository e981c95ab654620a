import { hasEnded } from '../../lib/protocol/application-state.ts';
import { hasFailed } from '../../lib/protocol/exit-status.ts';
import type { ApplicationReport, ContainerReport, JobEvent } from '../../lib/protocol/messages.ts';
import { counted, listed, quoted } from '../../lib/reasons/wording.ts';
import { parse } from '../arguments.ts';
import { describeHoldings, holdingsOf, labelLines, reasonLines, sparkLines, summaryOf } from '../explain/situation.ts';
import { type Entry, timelineLines, timelineOf } from '../explain/timeline.ts';
import { applicationNamed } from '../lookup/application-names.ts';
import { containersIn } from '../lookup/containers.ts';
import { print, printJson } from '../output.ts';
import { applicationJson } from '../reports/application.ts';
import { type Counters, counterLines, countersJson, countersOf } from '../reports/counters.ts';
import { clientCommand, type SessionFlags, withClient } from '../session.ts';

export async function run(args: string[]): Promise<undefined> {
  const example = 'heddle explain last';
  const command = clientCommand('explain', 'Says why an application waits, or how it ended.', example);
  const { flags, operands } = parse<SessionFlags>(
    command.argument('<application>', 'its id, its number, or `last`'),
    args,
  );
  await withClient(flags, async (client) => {
    const applicationId = await applicationNamed(client, operands[0] ?? '');
    const application = await client.applications.getApplication({ applicationId });
    const containers = await containersIn(client, { applicationId });
    const holdings = holdingsOf(containers);
    const events: JobEvent[] = [];
    for await (const event of client.applications.listEvents({ applicationId })) events.push(event);
    const timeline = timelineOf(application, events, containers);
    const counters = countersOf(events.findLast(({ kind }) => kind === 'JOB_FINISHED'));
    const details = { summary: summaryOf(application), holdings, timeline, counters: countersJson(counters) };
    if (flags.json) printJson({ ...applicationJson(application), ...details });
    else print(explanation(application, containers, timeline, counters));
  });
}

function explanation(
  application: ApplicationReport,
  containers: readonly ContainerReport[],
  timeline: Entry[],
  counters: Counters,
): string {
  const { id, name, user, queue, reasons, preemptedContainers, endpoint } = application;
  const holdings = holdingsOf(containers);
  const head = [`${id}: ${quoted(name)}, of ${user} in ${queue}`, summaryOf(application)];
  if (Object.keys(holdings).length > 0)
    head.push(`Containers, the AppMaster's included: ${describeHoldings(holdings)}.`);
  if (preemptedContainers > 0) head.push(`Preemption has taken ${counted(preemptedContainers, 'container')} from it.`);
  // Heddle's own AppMaster tells of its listings in the timeline. Others send no events.
  if (application.blacklistedNodes.length > 0 && application.progress?.total === 0)
    head.push(`Its AppMaster has excluded ${listed(application.blacklistedNodes)}.`);
  if (endpoint?.trackingUrl && !hasEnded(application)) head.push(`Its own page: ${endpoint.trackingUrl}`);
  const sections = [
    head,
    ...reasons.map(reasonLines),
    failureLines(application, containers),
    sparkLines(application, containers),
    labelLines(application),
    ['Timeline:', ...timelineLines(timeline)],
    counterLines(counters),
  ];
  return sections.flatMap((lines) => lines.join('\n') || []).join('\n\n');
}

function failureLines(application: ApplicationReport, containers: readonly ContainerReport[]): string[] {
  const { id, finalStatus, diagnostics, attempts } = application;
  if (!hasEnded(application) || finalStatus === 'SUCCEEDED') return [];
  const lines = diagnostics.trim().split('\n');
  if (attempts.some(({ node }) => node !== ''))
    lines.push(`Its logs: heddle logs ${id}${containers.some(hasFailed) ? ' --failed' : ''}`);
  return ['Why:', ...lines.map((line) => `  ${line}`)];
}
