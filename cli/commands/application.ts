import { Option } from 'commander';
import type { HeddleClient } from '../../client/client.ts';
import { integer, list } from '../../lib/config/key.ts';
import { hasEnded } from '../../lib/protocol/application-state.ts';
import { type ApplicationReport, ApplicationState } from '../../lib/protocol/messages.ts';
import { explain, HeddleError } from '../../lib/reasons/reasons.ts';
import { firstSentence } from '../../lib/reasons/waits.ts';
import { printable } from '../../lib/reasons/wording.ts';
import { chosenAction, parse, refuseLacking, stateList, typed } from '../arguments.ts';
import { notInHistory, REFUSED, withYarnLine } from '../failure.ts';
import { applicationNamed } from '../lookup/application-names.ts';
import { onTerminal, print, printJson, printLines, say } from '../output.ts';
import { applicationJson, applicationListing, applicationReport, expiryOf } from '../reports/application.ts';
import { printListing } from '../reports/listing.ts';
import { clientCommand, type SessionFlags, withClient } from '../session.ts';

const ACTIONS = ['list', 'status', 'kill', 'movetoqueue', 'changeQueue', 'updatePriority', 'updateLifetime'];
const SERVICE_ACTIONS = ['launch', 'start', 'stop', 'save', 'destroy', 'flex', 'upgrade', 'decommission'];
const SERVICE_DETAILS = [
  'enableFastLaunch',
  'component',
  'components',
  'instances',
  'initiate',
  'express',
  'finalize',
  'autoFinalize',
  'cancel',
];
const MOST_INT32 = 2 ** 31 - 1;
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
  updateLifetime?: number;
}

export async function run(args: string[]): Promise<number | undefined> {
  const filter = (flag: string, about: string) => new Option(flag, about).conflicts(ACTIONS.slice(1));
  const states = typed(stateList(Object.values(ApplicationState)));
  const command = clientCommand(
    'application',
    'Lists, inspects, changes or kills applications. Name one by its id or number; `last` is your own newest.',
    'heddle application -appId last -changeQueue default',
  )
    .option('--list', 'list the applications that have not ended')
    .addOption(filter('--appStates <a,b>', 'list those in these states, or ALL').argParser(states))
    .addOption(filter('--appTypes <a,b>', 'list only these types').argParser(typed(list)))
    .addOption(filter('--appTags <a,b>', 'list only those with one of these tags').argParser(typed(list)))
    .option('--status <application>', 'report on one')
    .option('--kill <applications...>', 'kill them, and wait until their containers are gone')
    .option('--appId <application>', 'the one to change, with one of the next three')
    .option('--changeQueue <queue>', 'move it, with the containers that it holds')
    .option('--updatePriority <n>', 'higher goes first', typed(integer(-MOST_INT32, MOST_INT32)))
    .option('--updateLifetime <seconds>', 'kill it this long from now', typed(integer(1, MOST_INT32)))
    .option('--movetoqueue <application>', 'the older way to move it, with -queue')
    .option('--queue <queue>', 'where -movetoqueue moves it');
  refuseLacking(command, { 'YARN Services': [...SERVICE_ACTIONS, ...SERVICE_DETAILS] });
  const { flags } = parse<Flags>(command, args);
  if (!chosenAction(command, ACTIONS)) return 0;
  const changed = subjectOfChange(flags);
  return withClient(flags, async (client) => {
    if (flags.kill) return killAll(client, flags.kill, flags);
    if (changed !== undefined) await applyChange(client, await applicationNamed(client, changed), flags);
    else if (flags.status === undefined) await showList(client, flags);
    else await showStatus(client, await applicationNamed(client, flags.status), flags);
    return 0;
  });
}

function subjectOfChange(flags: Flags): string | undefined {
  const { movetoqueue, queue, appId, changeQueue, updatePriority, updateLifetime } = flags;
  const refuse = (detail: string) => new HeddleError({ code: 'BAD_USAGE', command: 'heddle application', detail });
  if ((movetoqueue === undefined) !== (queue === undefined)) throw refuse('-movetoqueue and -queue go together');
  if ((appId === undefined) !== ((changeQueue ?? updatePriority ?? updateLifetime) === undefined)) {
    throw refuse('-appId goes together with -changeQueue, -updatePriority or -updateLifetime');
  }
  return movetoqueue ?? appId;
}

async function applyChange(client: HeddleClient, id: string, flags: Flags): Promise<void> {
  const { changeQueue, queue = changeQueue ?? '', updatePriority: priority, updateLifetime: seconds, json } = flags;
  const tell = json ? say : print;
  let application: ApplicationReport;
  if (priority !== undefined) application = await prioritize(client, id, priority, tell);
  else if (seconds !== undefined) application = await setLifetime(client, id, seconds, tell);
  else application = await move(client, id, queue, tell);
  if (json) printJson(applicationJson(application));
}

type Tell = (line: string) => void;

async function move(client: HeddleClient, applicationId: string, queue: string, tell: Tell) {
  const before = await client.applications.getApplication({ applicationId });
  if (hasEnded(before)) {
    tell(`Application ${applicationId} has already finished `);
    return before;
  }
  tell(`Moving application ${applicationId} to queue ${printable(queue)}`);
  const moved = await client.applications.change({ applicationId, queue });
  tell('Successfully completed move.');
  return moved;
}

async function prioritize(client: HeddleClient, applicationId: string, asked: number, tell: Tell) {
  tell(`Updating priority of an application ${applicationId}`);
  const application = await client.applications.change({ applicationId, priority: asked });
  const given = application.priority;
  if (asked === given) tell(`Successfully updated the application ${applicationId} with priority '${given}'`);
  else {
    say(explain({ code: 'PRIORITY_LOWERED', asked, given }).message);
    tell(`Updated the application ${applicationId} with priority '${given}', the cluster's maximum`);
  }
  return application;
}

async function setLifetime(client: HeddleClient, applicationId: string, seconds: number, tell: Tell) {
  tell(`Updating timeout for given timeoutType: LIFETIME of an application ${applicationId}`);
  const expiresMs = Date.now() + 1000 * seconds;
  const application = await client.applications.change({ applicationId, expiresMs });
  const outcome =
    application.expiresMs === expiresMs
      ? `Successfully updated LIFETIME of an application ${applicationId}`
      : `Updated lifetime of an application ${applicationId} to its queue's maximum`;
  tell(`${outcome}. New expiry time is ${expiryOf(application)}`);
  return application;
}

async function showList(client: HeddleClient, flags: Flags): Promise<void> {
  const { appStates: states = ACTIVE_STATES, appTypes: types = [], appTags: tags = [] } = flags;
  const { applications } = await client.applications.listApplications({ states, types, tags });
  if (applications.length === 0 && onTerminal() && !flags.json)
    return say(`No applications.${flags.appStates ? '' : ' `-appStates ALL` lists those that have ended, too.'}`);
  printListing(applicationListing({ states, types, tags }), applications, flags);
  if (flags.json) return;
  // On a terminal the table has a column for this.
  for (const { id, reasons } of onTerminal() ? [] : applications) {
    if (reasons[0]) say(`${id} is waiting: ${firstSentence(reasons[0].message)}`);
  }
  const waiting = applications.find(({ reasons }) => reasons.length > 0);
  if (waiting) say(`For the cause and the remedy of a wait: heddle explain ${waiting.id}`);
}

async function showStatus(client: HeddleClient, applicationId: string, flags: Flags): Promise<void> {
  const application = await client.applications
    .getApplication({ applicationId })
    .catch(withYarnLine(flags, { UNKNOWN_APPLICATION: notInHistory('Application', applicationId) }));
  if (flags.json) printJson(applicationJson(application));
  else printLines(applicationReport(application));
}

/** As with `yarn`, an id that does not exist is an error only if none does. */
async function killAll(client: HeddleClient, names: readonly string[], flags: Flags): Promise<number> {
  // A slip in any name kills nothing.
  const ids = await Promise.all(names.map((name) => applicationNamed(client, name)));
  const reports: ApplicationReport[] = [];
  let refused = false;
  for (const id of ids) {
    try {
      const unknown = withYarnLine(flags, { UNKNOWN_APPLICATION: `Application with id '${id}' doesn't exist in RM.` });
      reports.push(await killOne(client, id, flags.json ? say : print).catch(unknown));
    } catch (error) {
      if (!(error instanceof HeddleError) || error.reason.retryable) throw error;
      refused ||= error.reason.code !== 'UNKNOWN_APPLICATION';
      say(`heddle: ${error.message}`);
    }
  }
  if (flags.json) printJson(reports.map(applicationJson));
  return refused || reports.length === 0 ? REFUSED : 0;
}

async function killOne(client: HeddleClient, applicationId: string, tell: Tell) {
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
