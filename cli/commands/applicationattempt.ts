import type { HeddleClient } from '../../client/client.ts';
import { parseAttemptId } from '../../lib/ids.ts';
import type { AttemptReport } from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { chosenAction, parse } from '../arguments.ts';
import { notInHistory, withYarnLine } from '../failure.ts';
import { applicationNamed } from '../lookup/application-names.ts';
import { scopeOf } from '../lookup/containers.ts';
import { print, printJson, printLines, say } from '../output.ts';
import { ATTEMPTS, attemptReport } from '../reports/attempt.ts';
import { printListing } from '../reports/listing.ts';
import { clientCommand, type SessionFlags, withClient } from '../session.ts';

interface Flags extends SessionFlags {
  list?: string;
  status?: string;
  fail?: string;
}

export async function run(args: string[]): Promise<undefined> {
  const about = "Lists, inspects or fails the attempts of an application's AppMaster.";
  const command = clientCommand('applicationattempt', about, 'heddle applicationattempt -list last')
    .option('--list <application>', 'list its attempts')
    .option('--status <attempt>', "report on one; an application's id, number or `last` means its latest")
    .option('--fail <attempt>', 'end its AppMaster; another starts if the application has attempts left');
  const { flags } = parse<Flags>(command, args);
  if (!chosenAction(command, ['list', 'status', 'fail'])) return;
  await withClient(flags, (client) => {
    if (flags.list !== undefined) return showList(client, flags.list, flags);
    if (flags.fail !== undefined) return fail(client, flags.fail, flags);
    return showStatus(client, flags.status ?? '', flags);
  });
}

async function showList(client: HeddleClient, name: string, flags: Flags): Promise<void> {
  const { attempts } = await client.applications.getApplication({
    applicationId: await applicationNamed(client, name),
  });
  printListing(ATTEMPTS, attempts, flags);
}

async function showStatus(client: HeddleClient, name: string, flags: Flags): Promise<void> {
  const attempt = await attemptNamed(client, name).catch(
    withYarnLine(flags, {
      UNKNOWN_APPLICATION: notInHistory('Application for AppAttempt', name),
      NO_SUCH_ATTEMPT: notInHistory('Application Attempt', name),
    }),
  );
  if (flags.json) return printJson(attempt);
  printLines(attemptReport(attempt));
}

async function fail(client: HeddleClient, name: string, { json }: Flags): Promise<void> {
  const { id } = await attemptNamed(client, name);
  (json ? say : print)(`Failing attempt ${id} of application ${parseAttemptId(id).applicationId}`);
  await client.applications.failAttempt({ attemptId: id });
  if (json) printJson(await attemptNamed(client, id));
}

async function attemptNamed(client: HeddleClient, name: string): Promise<AttemptReport> {
  const { applicationId, attempt } = await scopeOf(client, name);
  const { attempts } = await client.applications.getApplication({ applicationId });
  const found = attempts.findLast(({ id }) => [undefined, parseAttemptId(id).attempt].includes(attempt));
  if (found) return found;
  throw new HeddleError({ code: 'NO_SUCH_ATTEMPT', name, known: attempts.map(({ id }) => id) });
}
