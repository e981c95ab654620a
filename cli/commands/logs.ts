import { type HeddleClient, isOutage } from '../../client/client.ts';
import { integer, list, type ValueType } from '../../lib/config/key.ts';
import { applicationIdIn, parseAttemptId, parseContainerId } from '../../lib/ids.ts';
import type { ContainerReport, LogChunk } from '../../lib/protocol/messages.ts';
import { explain, HeddleError, hasCode, messageOf } from '../../lib/reasons/reasons.ts';
import { parse, typed } from '../arguments.ts';
import { containersIn, type Scope } from '../containers.ts';
import { say } from '../output.ts';
import { FramedLogs, JsonLogs, type LogPrinter } from '../reports/logs.ts';
import { clientCommand, type SessionFlags, withClient } from '../session.ts';

const LATEST = -1;

interface Flags extends SessionFlags {
  applicationId?: string;
  applicationAttemptId?: string;
  containerId?: string;
  /** Empty for all. */
  am?: number[];
  nodeAddress?: string;
  log_files?: string[];
  logFiles?: string[];
  size?: number;
}

const attemptNumbers: ValueType<number[]> = {
  expected: 'attempt numbers such as 1,2, or -1 for the latest, or ALL',
  parse(text) {
    if (text.trim().toUpperCase() === 'ALL') return [];
    const numbers = text.split(',').map((entry) => integer(LATEST).parse(entry) ?? 0);
    return numbers.includes(0) ? undefined : numbers;
  },
};

export async function run(args: string[]): Promise<number> {
  const example = 'heddle logs -applicationId application_1700000000000_0001 -log_files stderr -size -1000';
  const command = clientCommand('logs', "Prints containers' logs, from the nodes that they ran on.", example)
    .option('--applicationId <id>', "all of an application's containers")
    .option('--applicationAttemptId <id>', "one attempt's")
    .option('--containerId <id>', 'one container')
    .option('--am <attempts>', `only AppMasters: ${attemptNumbers.expected}`, typed(attemptNumbers))
    .option('--nodeAddress <node>', 'only containers on the node of this name')
    .option('--log_files <a,b>', 'only these files (default: ALL)', typed(list))
    .option('--logFiles <a,b>', 'the old name of -log_files', typed(list))
    .option('--size <bytes>', 'only the start of each file, or its end if negative', typed(integer()));
  const { flags } = parse<Flags>(command, args);
  const scope = scopeFrom(flags);
  return withClient(flags, async (client) => {
    const containers = await chosenContainers(client, scope, flags);
    const { type } = await client.applications.getApplication({ applicationId: scope.applicationId });
    const printer = flags.json ? new JsonLogs() : new FramedLogs(type === 'MAPREDUCE');
    const failures = await copyAll(client, containers, flags, printer);
    printer.finish();
    if (failures === 0 && printer.fileCount === 0) throw new HeddleError({ code: 'NO_LOGS', id: scope.applicationId });
    return failures > 0 ? 255 : 0;
  });
}

function scopeFrom({ applicationId, applicationAttemptId, containerId }: Flags): Scope {
  const scopes: Scope[] = [];
  if (containerId !== undefined) scopes.push(parseContainerId(containerId));
  if (applicationAttemptId !== undefined) scopes.push(parseAttemptId(applicationAttemptId));
  if (applicationId !== undefined) scopes.push({ applicationId: applicationIdIn(applicationId) });
  const [narrowest] = scopes;
  if (!narrowest) throw new HeddleError({ code: 'NO_LOG_TARGET' });
  const holdsIt = (scope: Scope) =>
    scope.applicationId === narrowest.applicationId && [undefined, narrowest.attempt].includes(scope.attempt);
  if (!scopes.every(holdsIt)) throw new HeddleError({ code: 'LOG_TARGETS_DIFFER' });
  return narrowest;
}

async function chosenContainers(client: HeddleClient, scope: Scope, flags: Flags): Promise<ContainerReport[]> {
  const { containerId, am, nodeAddress } = flags;
  const all = containerId
    ? [await client.applications.getContainer({ containerId })]
    : await containersIn(client, scope);
  const started = all.filter(({ startedMs }) => startedMs > 0);
  const masters = started.filter(({ isAppMaster }) => isAppMaster);
  const isChosenMaster = (master: ContainerReport) =>
    am?.length === 0 ||
    am?.includes(parseContainerId(master.id).attempt) ||
    (am?.includes(LATEST) && master === masters.at(-1));
  return (am ? masters.filter(isChosenMaster) : started).filter(({ node }) => [undefined, node].includes(nodeAddress));
}

/** One node that is down must not hide the others' logs. Resolves to the number of containers that failed. */
async function copyAll(client: HeddleClient, containers: ContainerReport[], flags: Flags, printer: LogPrinter) {
  const silentNodes = new Set<string>();
  let failures = 0;
  for (const container of containers) {
    if (!process.stdout.writable) break;
    if (silentNodes.has(container.node)) continue;
    try {
      for await (const chunk of chunksOf(client, container.id, flags)) await printer.add(container, chunk);
    } catch (error) {
      const nodeIsDown = hasCode(error, 'LOGS_OUT_OF_REACH') || (hasCode(error, 'UNREACHABLE') && !isOutage(error));
      if (!nodeIsDown && !hasCode(error, 'NO_LOGS_ON_NODE')) throw error;
      failures++;
      if (nodeIsDown) silentNodes.add(container.node);
      const subject = nodeIsDown ? `node ${container.node}` : container.id;
      say(`heddle: ${explain({ code: 'LOGS_UNREADABLE', subject, detail: messageOf(error) }).message}`);
    }
  }
  return failures;
}

async function* chunksOf(client: HeddleClient, containerId: string, flags: Flags): AsyncGenerator<LogChunk> {
  const { size, log_files: named = flags.logFiles ?? [] } = flags;
  const wantsAll = named.length === 0 || named.includes('ALL') || named.includes('*');
  // The listing fixes each file's length, so that the frame is true of a file that is still growing.
  const listing: LogChunk[] = [];
  for await (const entry of client.applications.readLogs({ containerId, maxBytes: 0 })) listing.push(entry);
  for (const entry of listing.filter(({ file }) => wantsAll || named.includes(file))) {
    const { file, fileBytes } = entry;
    const maxBytes = Math.min(fileBytes, Math.abs(size ?? fileBytes));
    const offset = size !== undefined && size < 0 ? fileBytes - maxBytes : 0;
    if (maxBytes === 0) yield entry;
    else yield* client.applications.readLogs({ containerId, files: [file], offsets: { [file]: offset }, maxBytes });
  }
}
