// Guarantees, elastic growth, borrowing and preemption, on three queues and three partitions.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HeddleError, hasCode } from '../../lib/reasons/reasons.ts';
import { print } from '../output.ts';
import type { Demo, Venue } from './demo.ts';
import { StandingJobs } from './standing-jobs.ts';

export const labelsDemo: Demo = {
  example: 'labels',
  async show(venue) {
    print(
      '',
      'X, Y and the default partition have room for 20 containers each. X is exclusive, and Y lends what is idle.',
      'Queue A is guaranteed all of X, half of Y and 40% of the default partition; B half of Y and 30%; C 30%.',
      'Each count below is read from the cluster, and includes the AppMasters.',
    );
    const jobs = new StandingJobs(venue);
    await showRefusal(jobs);
    const { onX, ofAOnY, ofBOnY, ofB, app3, app4 } = await showGuarantees(jobs);
    await jobs.end(onX, ofB);

    print('', '3. Y falls idle, so the jobs that asked for the default partition borrow it.');
    await jobs.end(ofAOnY, ofBOnY);
    await jobs.show('App_3 in A', [app3], { '': 8, Y: 10 });
    await jobs.show('App_4 in C', [app4], { '': 6, Y: 10 });

    print(
      '',
      '4. With preemption on, two users in A ask for Y. The borrowers give it back, and A grows past its half.',
    );
    await setPreemption(venue, true);
    const [first, second] = [await jobs.submit('alice', 'A', 'Y', 10), await jobs.submit('bob', 'A', 'Y', 10)];
    await jobs.show('alice and bob in A', [first, second], { Y: 20 });
    await jobs.show('App_3 and App_4', [app3, app4], { '': 14 });
    await jobs.end(app3, app4);

    await showReclaiming(venue, jobs, first, second);
    print('', 'Every figure was as the queues promise.', '');
  },
};

async function showRefusal(jobs: StandingJobs): Promise<void> {
  print('', '1. B asks for X, and is refused.');
  try {
    const found = await jobs.submit('carol', 'B', 'X', 2);
    throw new HeddleError({ code: 'DEMO_WENT_WRONG', expected: 'a refusal', found });
  } catch (error) {
    if (!hasCode(error, 'NO_LABEL_ACCESS')) throw error;
    print(`  ${error.message}`);
  }
}

async function showGuarantees(jobs: StandingJobs) {
  print('', "2. One application asks for more than its queue's guarantee, and gets just that.");
  const hold = async (user: string, queue: string, label: string, guarantee: number) => {
    const id = await jobs.submit(user, queue, label, guarantee + 10);
    await jobs.show(`${queue} asks for ${guarantee + 10} on "${label}"`, [id], { [label]: guarantee });
    return id;
  };
  // Y is filled first, or the last three would borrow it.
  return {
    onX: await hold('alice', 'A', 'X', 20),
    ofAOnY: await hold('alice', 'A', 'Y', 10),
    ofBOnY: await hold('carol', 'B', 'Y', 10),
    app3: await hold('alice', 'A', '', 8),
    ofB: await hold('carol', 'B', '', 6),
    app4: await hold('dave', 'C', '', 6),
  };
}

async function showReclaiming(venue: Venue, jobs: StandingJobs, first: string, second: string): Promise<void> {
  print('', '5. B asks for Y. Preemption takes its half back from A.');
  const preempting = await jobs.submit('carol', 'B', 'Y', 10);
  await jobs.show('carol in B', [preempting], { Y: 10 });
  await jobs.show('alice and bob in A', [first, second], { Y: 10 });

  print('', "6. With preemption off, B waits until A's containers end.");
  await setPreemption(venue, false);
  await jobs.end(preempting);
  await jobs.show('alice and bob in A', [first, second], { Y: 20 });
  const waiting = await jobs.submit('carol', 'B', 'Y', 10);
  await jobs.show('carol in B', [waiting], {});
  await jobs.end(second);
  await jobs.show("carol, once bob's job ends", [waiting], { Y: 10 });
}

/** As an admin would: by editing the file and refreshing the queues. */
async function setPreemption({ client, folder }: Venue, isOn: boolean): Promise<void> {
  const path = join(folder, 'yarn-site.xml');
  writeFileSync(path, readFileSync(path, 'utf8').replace(/(?<=monitor\.enable<\/name>\s*<value>)\w+/, String(isOn)));
  await client.admin.refreshQueues();
}
