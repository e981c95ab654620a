// Preferring and ensuring an SSD, while the cluster's SSDs fill and return.
import { shellSubmission } from '../../client/shell-job.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { jobKeys } from '../../lib/config/keys/job.ts';
import type { ContainerReport, Fault } from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { counted } from '../../lib/reasons/wording.ts';
import { containersIn } from '../lookup/containers.ts';
import { print } from '../output.ts';
import { describeChoice } from '../reports/storage.ts';
import type { Demo, Venue } from './demo.ts';

const JOB = { command: 'date > scratch', taskCount: 4 };
const SSD_FULL: Fault = { kind: 'DISK_FULL', disk: 'SSD' };
/** A job this small that takes longer is stuck. */
const LIFETIME_MS = 120_000;

export const storageDemo: Demo = {
  example: 'storage',
  async show(venue) {
    print('', 'Nodes s1 and s2 have an SSD and a DISK. Nodes d1 and d2 have only a DISK.');
    print('', '1. A job that prefers SSD goes to the nodes that have one.');
    await showTasks(venue, await submit(venue, false), /^s\d SSD$/);

    print('', '2. With every SSD full, the same job falls back to DISK, and does not wait.');
    for (const node of ['s1', 's2']) {
      print(`  heddle fault ${node} disk-full SSD`);
      await venue.client.admin.changeFaults({ node, change: { $case: 'inject', value: SSD_FULL } });
    }
    await showTasks(venue, await submit(venue, false), / DISK$/);

    print('', '3. A job that ensures SSD never falls back. It waits, and says why.');
    const ensured = await submit(venue, true);
    await showWait(venue, ensured);

    print('', '4. When an SSD has room again, the waiting job runs there.', '  heddle fault s2 clear');
    await venue.client.admin.changeFaults({ node: 's2', change: { $case: 'clear', value: {} } });
    await showTasks(venue, ensured, /^s2 SSD$/);
    print('');
  },
};

async function submit({ client }: Venue, ensure: boolean): Promise<string> {
  const flags = `--storage SSD${ensure ? ' --ensure-storage' : ''}`;
  print(`  heddle shell ${flags} -num_containers ${JOB.taskCount} -shell_command "${JOB.command}"`);
  const settings = { [jobKeys.localStorage.name]: 'SSD', [jobKeys.ensuresLocalStorage.name]: String(ensure) };
  return (await client.submit({ ...shellSubmission(JOB, Configuration.of(settings)), lifetimeMs: LIFETIME_MS })).id;
}

/** Every task's node and type of disk must match `expected`. */
async function showTasks({ client, signal }: Venue, id: string, expected: RegExp): Promise<void> {
  const { finalStatus } = await client.waitFor(id, { signal, patienceMs: 0 });
  const tasks = (await containersIn(client, { applicationId: id })).filter(({ isAppMaster }) => !isAppMaster);
  const wordsFor = ({ node, localStorage }: ContainerReport) => `on ${node}: ${describeChoice(localStorage)}`;
  const lines = tasks.map(wordsFor).sort();
  for (const line of new Set(lines))
    print(`    ${counted(lines.filter((each) => each === line).length, 'task')} ${line}`);
  const places = tasks.map(({ node, localStorage }) => `${node} ${localStorage?.given}`);
  if (finalStatus === 'SUCCEEDED' && places.every((place) => expected.test(place))) return;
  const found = `${finalStatus}, on ${places.join(', ')}`;
  throw new HeddleError({ code: 'DEMO_WENT_WRONG', expected: `success on ${expected.source}`, found });
}

async function showWait({ client, signal }: Venue, id: string): Promise<void> {
  for await (const { application } of client.watch(id, { signal, patienceMs: 0 })) {
    const messages = application?.reasons.map(({ message }) => message) ?? [];
    if (!messages.some((message) => message.includes('SSD'))) continue;
    print(...messages.map((message) => `    ${message}`));
    return;
  }
  throw new HeddleError({ code: 'DEMO_WENT_WRONG', expected: 'a wait for an SSD', found: 'a job that did not wait' });
}
