import type { QueueReport } from '../../lib/protocol/messages.ts';
import { queueNamed } from '../../lib/queues/reported.ts';
import { chosenAction, parse } from '../arguments.ts';
import { withYarnLine } from '../failure.ts';
import { onTerminal, print, printJson, printLines, say } from '../output.ts';
import { hadoopQueueBox, queueReport, shareTable } from '../reports/queue.ts';
import { clientCommand, type SessionFlags, withClient } from '../session.ts';

interface Flags extends SessionFlags {
  status?: string;
  list?: string | true;
}

export async function run(args: string[]): Promise<undefined> {
  const command = clientCommand('queue', 'Lists or inspects queues.', 'heddle queue -list all')
    .option('--list [parent]', "list that queue's children; `all`, the default, lists every queue")
    .option('--status <queue>', 'report on one');
  const { flags } = parse<Flags>(command, args);
  if (!chosenAction(command, ['list', 'status'])) return;
  const unknown = `Cannot get queue from RM by queueName = ${flags.status ?? flags.list}, please check.`;
  await withClient(flags, async (client) => {
    const { queues } = await client.cluster.listQueues();
    if (flags.status === undefined) showList(queues, flags);
    else showStatus(queueNamed(queues, flags.status), flags);
  }).catch(withYarnLine(flags, { NO_SUCH_QUEUE: unknown }));
}

function showStatus(queue: QueueReport, { json }: Flags): void {
  if (json) printJson(queue);
  else print(...queueReport(queue), '', ...shareTable([queue]));
}

function showList(all: readonly QueueReport[], { list, json }: Flags): void {
  const parent = typeof list === 'string' && list.toLowerCase() !== 'all' ? queueNamed(all, list) : undefined;
  const queues = all.filter(({ name, path }) => !parent || path === `${parent.path}.${name}`);
  if (json) printJson(queues);
  else if (!onTerminal()) printLines([...hadoopQueueBox(queues), '', ...shareTable(queues)]);
  else if (parent?.leaf) say(`${parent.path} has no children. \`heddle queue -status ${parent.path}\` reports on it.`);
  else printLines(shareTable(queues));
}
