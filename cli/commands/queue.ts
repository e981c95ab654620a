import type { QueueReport } from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { chosenAction, parse } from '../arguments.ts';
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
  const { queues } = await withClient(flags, (client) => client.cluster.listQueues());
  if (flags.status === undefined) showList(queues, flags);
  else showStatus(queueNamed(queues, flags.status), flags);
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

/** By its full path, or by its last name if that is unique. */
function queueNamed(queues: readonly QueueReport[], given: string): QueueReport {
  const wanted = given.trim();
  const byName = queues.filter(({ name }) => name === wanted);
  const queue = queues.find(({ path }) => path === wanted) ?? (byName.length === 1 ? byName[0] : undefined);
  if (queue) return queue;
  const paths = (some: readonly QueueReport[]) => some.map(({ path }) => path);
  if (byName.length > 1) throw new HeddleError({ code: 'AMBIGUOUS_QUEUE', queue: wanted, paths: paths(byName) });
  throw new HeddleError({ code: 'NO_SUCH_QUEUE', queue: wanted, known: paths(queues) });
}
