import type { HeddleClient } from '../../client/client.ts';
import { oneOf } from '../../lib/config/key.ts';
import { parseContainerId } from '../../lib/ids.ts';
import type { ContainerReport } from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { quoted, suggestion } from '../../lib/reasons/wording.ts';
import { siteOf } from '../../lib/tls/target.ts';
import { chosenAction, parse, refuseLacking } from '../arguments.ts';
import { notInHistory, withYarnLine } from '../failure.ts';
import { containersIn, scopeOf } from '../lookup/containers.ts';
import { print, printJson, printLines, say } from '../output.ts';
import { CONTAINERS, containerJson, containerReport, type LinkedContainer } from '../reports/container.ts';
import { printListing } from '../reports/listing.ts';
import { clientCommand, type SessionFlags, withClient } from '../session.ts';

interface Flags extends SessionFlags {
  list?: string;
  status?: string;
  signal?: string;
}

const signalCommand = oneOf('OUTPUT_THREAD_DUMP', 'GRACEFUL_SHUTDOWN', 'FORCEFUL_SHUTDOWN');

export async function run(args: string[]): Promise<undefined> {
  const command = clientCommand('container', 'Lists, inspects or signals containers.', 'heddle container -list last')
    .option('--list <id>', "list an application's or an attempt's containers, finished ones included")
    .option('--status <container>', 'report on one')
    .option('--signal <container>', 'send it a command')
    .argument(
      '[command]',
      'for -signal: OUTPUT_THREAD_DUMP (SIGQUIT, the default), GRACEFUL_SHUTDOWN (SIGTERM) or FORCEFUL_SHUTDOWN (SIGKILL)',
    );
  refuseLacking(command, {
    'shell into a container (`heddle container -status ID --json` gives its folder)': ['shell'],
    'YARN Services': ['components', 'version', 'states', 'appTypes'],
  });
  const { flags, operands } = parse<Flags>(command, args);
  const order = signalCommand.parse(operands[0] ?? 'OUTPUT_THREAD_DUMP');
  if (!order || (operands.length > 0 && flags.signal === undefined)) {
    const detail =
      flags.signal === undefined
        ? `${quoted(operands[0] ?? '')} belongs to no flag.${suggestion(`-${operands[0]}`, ['-list', '-status', '-signal'])}`
        : `The command must be ${signalCommand.expected}`;
    throw new HeddleError({ code: 'BAD_USAGE', command: command.name(), detail });
  }
  if (!chosenAction(command, ['list', 'status', 'signal'])) return;
  const { list, status, signal } = flags;
  const containerId = status ?? signal ?? '';
  if (list === undefined) parseContainerId(containerId);
  await withClient(flags, async (client) => {
    if (list !== undefined) return showList(client, list, flags);
    if (status !== undefined) return showStatus(client, containerId, flags);
    (flags.json ? say : print)(`Signalling container ${containerId}`);
    await client.applications.signalContainer({ containerId, command: order });
    if (flags.json) printJson({ containerId, command: order });
  });
}

/** Resolves to what adds a container's web addresses. */
async function linker(client: HeddleClient, applicationId: string) {
  const [{ user }, { nodes }] = await Promise.all([
    client.applications.getApplication({ applicationId }),
    client.cluster.listNodes(),
  ]);
  const described = new Map(nodes.map(({ description }) => [description?.name, description]));
  return (container: ContainerReport): LinkedContainer => {
    const node = described.get(container.node);
    const site = node?.httpAddress ? siteOf(node) : null;
    const logUrl = site && `${site}/node/containerlogs/${container.id}/${encodeURIComponent(user)}`;
    return { ...container, nodeHttpAddress: site, logUrl };
  };
}

async function showList(client: HeddleClient, name: string, flags: Flags): Promise<void> {
  const scope = await scopeOf(client, name);
  const containers = (await containersIn(client, scope)).map(await linker(client, scope.applicationId));
  printListing(CONTAINERS, containers, flags);
}

async function showStatus(client: HeddleClient, containerId: string, flags: Flags): Promise<void> {
  const found = await client.applications.getContainer({ containerId }).catch(
    withYarnLine(flags, {
      UNKNOWN_APPLICATION: notInHistory('Application for Container', containerId),
      UNKNOWN_CONTAINER: notInHistory('Container', containerId),
    }),
  );
  const container = (await linker(client, parseContainerId(containerId).applicationId))(found);
  if (flags.json) return printJson(containerJson(container));
  printLines(containerReport(container));
}
