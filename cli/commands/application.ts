import { Option } from 'commander';
import { type HeddleClient, hasEnded } from '../../client/client.ts';
import { integer, list } from '../../lib/config/key.ts';
import { applicationIdIn } from '../../lib/ids.ts';
import {
  type ApplicationChangeRequest,
  type ApplicationReport,
  ApplicationState,
  type ListApplicationsRequest,
} from '../../lib/protocol/messages.ts';
import { explain, HeddleError } from '../../lib/reasons/reasons.ts';
import { firstSentence } from '../../lib/reasons/waits.ts';
import { printable } from '../../lib/reasons/wording.ts';
import { chosenAction, parse, stateList, typed } from '../arguments.ts';
import { hadoopTable, onTerminal, print, printJson, printLines, say, table } from '../output.ts';
import { applicationJson, applicationReport, HADOOP_COLUMNS, TERMINAL_COLUMNS } from '../reports/application.ts';
import { clientCommand, type SessionFlags, withClient } from '../session.ts';

const ACTIONS = ['list', 'status', 'kill', 'movetoqueue', 'changeQueue', 'updatePriority'];
const MOST_PRIORITY = 2 ** 31 - 1;
const ACTIVE_STATES: ApplicationState[] = ['SUBMITTED', 'ACCEPTED', 'RUNNING'];
/** How long -kill waits for containers to go. A node that is down cannot say that they have. */
const KILL_PATIENCE_MS = 10_000;

interface Flags extends SessionFlags {
  list?: boolean;
  appStates?: ApplicationState[];
  appTypes?: string[];
  appTags?: string[];
  status?: string;
  kill?: string[];
  movetoqueue?: string;
  queue?: string;
  appId?: string;
  changeQueue?: string;
  updatePriority?: number;
}

export async function run(args: string[]): Promise<number | undefined> {
  const filter = (flag: string, about: string) => new Option(flag, about).conflicts(ACTIONS.slice(1));
  const states = typed(stateList(Object.values(ApplicationState)));
  const command = clientCommand(
    'application',
    'Lists, inspects, moves or kills applications.',
    'heddle application -list',
  )
    .option('--list', 'list the applications that have not ended')
    .addOption(filter('--appStates <a,b>', 'list those in these states, or ALL').argParser(states))
    .addOption(filter('--appTypes <a,b>', 'list only these types').argParser(typed(list)))
    .addOption(filter('--appTags <a,b>', 'list only those with one of these tags').argParser(typed(list)))
    .option('--status <application>', 'report on one')
    .option('--kill <applications...>', 'kill them, and wait until their containers are gone')
    .option('--appId <application>', 'the one to change, with either of the next two')
    .option('--changeQueue <queue>', 'move it, with the containers that it holds')
    .option('--updatePriority <n>', 'higher goes first', typed(integer(-MOST_PRIORITY, MOST_PRIORITY)))
    .option('--movetoqueue <application>', 'the older way to move it, with -queue')
    .option('--queue <queue>', 'where -movetoqueue moves it');
  const { flags } = parse<Flags>(command, args);
  const action = chosenAction(command, ACTIONS);
  const change = changeFrom(flags);
  const kill = flags.kill?.map(applicationIdIn);
  const status = flags.status === undefined ? undefined : applicationIdIn(flags.status);
  if (action === undefined) return 0;
  return withClient(flags, async (client) => {
    if (kill) return killAll(client, kill, flags);
    if (change) await applyChange(client, change, flags);
    else if (status === undefined) await showList(client, flags);
    else await showStatus(client, status, flags);
    return 0;
  });
}

function changeFrom(flags: Flags): ApplicationChangeRequest | undefined {
  const { movetoqueue, queue, appId, changeQueue, updatePriority: priority } = flags;
  const refuse = (detail: string) => new HeddleError({ code: 'BAD_USAGE', command: 'heddle application', detail });
  if ((movetoqueue === undefined) !== (queue === undefined)) throw refuse('-movetoqueue and -queue go together');
  if ((appId === undefined) !== ((changeQueue ?? priority) === undefined)) {
    throw refuse('-appId goes together with -changeQueue or -updatePriority');
  }
  const id = movetoqueue ?? appId;
  if (id === undefined) return undefined;
  return { applicationId: applicationIdIn(id), queue: queue ?? changeQueue, priority };
}

async function applyChange(client: HeddleClient, change: ApplicationChangeRequest, { json }: Flags): Promise<void> {
  const { applicationId: id, queue, priority: asked } = change;
  const tell = json ? say : print;
  tell(
    queue === undefined
      ? `Updating priority of an application ${id}`
      : `Moving application ${id} to queue ${printable(queue)}`,
  );
  const application = await client.applications.change(change);
  const given = application.priority;
  if (asked !== undefined && asked !== given) say(explain({ code: 'PRIORITY_LOWERED', asked, given }).message);
  tell(
    queue === undefined
      ? `Successfully updated the application ${id} with priority '${given}'`
      : 'Successfully completed move.',
  );
  if (json) printJson(applicationJson(application));
}

async function showList(client: HeddleClient, flags: Flags): Promise<void> {
  const { appStates: states = ACTIVE_STATES, appTypes: types = [], appTags: tags = [] } = flags;
  const { applications } = await client.applications.listApplications({ states, types, tags });
  if (flags.json) return printJson(applications.map(applicationJson));
  if (!onTerminal()) showHadoopList(applications, { states, types, tags });
  else if (applications.length > 0) printLines(table(TERMINAL_COLUMNS, applications));
  else say(`No applications.${flags.appStates ? '' : ' `-appStates ALL` lists those that have ended, too.'}`);
  const waiting = applications.find(({ reasons }) => reasons.length > 0);
  if (waiting) say(`For the cause and the remedy of a wait: heddle explain ${waiting.id}`);
}

function showHadoopList(applications: ApplicationReport[], { states, types, tags }: ListApplicationsRequest): void {
  const shown = (items: string[]) => `[${items.join(', ')}]`;
  const filters = `application-types: ${shown(types).toUpperCase()}, states: ${shown(states)} and tags: ${shown(tags)}`;
  print(`Total number of applications (${filters}):${applications.length}`);
  printLines(hadoopTable(HADOOP_COLUMNS, applications));
  for (const { id, reasons } of applications) {
    if (reasons[0]) say(`${id} is waiting: ${firstSentence(reasons[0].message)}`);
  }
}

async function showStatus(client: HeddleClient, applicationId: string, flags: Flags): Promise<void> {
  const application = await client.applications.getApplication({ applicationId });
  if (flags.json) printJson(applicationJson(application));
  else printLines(applicationReport(application));
}

/** As with `yarn`, an id that does not exist is an error only if none does. */
async function killAll(client: HeddleClient, ids: readonly string[], flags: Flags): Promise<number> {
  const reports: ApplicationReport[] = [];
  let refused = false;
  for (const id of ids) {
    try {
      reports.push(await killOne(client, id, flags.json ? say : print));
    } catch (error) {
      if (!(error instanceof HeddleError) || error.reason.retryable) throw error;
      refused ||= error.reason.code !== 'UNKNOWN_APPLICATION';
      say(`heddle: ${error.message}`);
    }
  }
  if (flags.json) printJson(reports.map(applicationJson));
  return refused || reports.length === 0 ? 255 : 0;
}

async function killOne(client: HeddleClient, applicationId: string, tell: (line: string) => void) {
  const before = await client.applications.getApplication({ applicationId });
  if (hasEnded(before)) {
    tell(`Application ${applicationId} has already finished `);
    return before;
  }
  tell(`Killing application ${applicationId}`);
  const killed = await client.applications.kill({ applicationId });
  const signal = AbortSignal.timeout(KILL_PATIENCE_MS);
  const after = await client.waitFor(applicationId, { signal }).catch((error) => {
    if (!signal.aborted) throw error;
    say(`Some containers of ${applicationId} have yet to end. Their nodes will end them once they are heard from.`);
    return killed;
  });
  say(after.state === 'KILLED' ? `Killed application ${applicationId}` : `${applicationId} ended by itself first.`);
  return after;
}
