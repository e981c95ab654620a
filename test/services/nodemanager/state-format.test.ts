// format-1/ is the state directory of a NodeManager that stopped in the midst of its work, less the launch scripts.
// Every release must open it. Never write it again: a new format gets a folder of its own.
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { formatContainerId } from '../../../lib/ids.ts';
import { Leases } from '../../../services/nodemanager/state/leases.ts';
import { application, EPOCH, masterOf } from './grants.ts';
import { createRig } from './rig.ts';

const idOf = (sequence) => formatContainerId({ epoch: EPOCH, applicationId: application(), attempt: 1, sequence });
const [ENDED, FORGOTTEN, ENDED_UNSEEN, RUNNING, FETCHING] = [1, 2, 4, 5, 6].map(idOf);

test('a NodeManager takes up a state directory of format 1', async () => {
  const rig = await createRig({ 'yarn.nodemanager.log.retain-seconds': '0' });
  const [state, oldLogs] = [`${rig.home}/nodes/n1/state`, `${rig.home}/nodes/n1/logs/${application(2)}`];
  cpSync(join(import.meta.dirname, 'format-1'), state, { recursive: true });
  const journal = readFileSync(`${state}/journal`, 'utf8');
  writeFileSync(`${state}/journal`, journal.replaceAll('<HOME>', JSON.stringify(rig.home).slice(1, -1)));
  for (const folder of [oldLogs, `${rig.home}/nodes/n1/local/usercache`]) mkdirSync(folder, { recursive: true });
  expect(new Leases(`${state}/leases`).claim(RUNNING)).toEqual([expect.stringContaining('/usercache/ada/filecache/')]);

  // The ResourceManager knows only the token that replaced this one.
  await (await rig.openNode({ token: 'retired' })).registered;

  const endingOf = (id) => rig.status(id, 'COMPLETE');
  expect(await endingOf(ENDED)).toMatchObject({
    grant: { user: 'ada', resource: { memoryMb: 128, vcores: 1 } },
    tag: 'ended',
    exitStatus: 9,
    diagnostics: expect.stringContaining('broke'),
    logDirectory: `${rig.home}/nodes/n1/logs/${application()}/${ENDED}`,
    note: Buffer.from('first'),
  });
  expect(await endingOf(ENDED_UNSEEN)).toMatchObject({ exitStatus: 7, note: Buffer.from('last') });
  expect(await endingOf(RUNNING)).toMatchObject({
    exitStatus: -100,
    diagnostics: expect.stringContaining('restarted'),
  });
  expect(await endingOf(FETCHING)).toMatchObject({ exitStatus: -100, diagnostics: expect.stringContaining('files') });
  const forgotten = await rig.client(masterOf(application())).getContainerStatus({ containerId: FORGOTTEN });
  expect([forgotten.exitStatus, rig.heardOf('holdsApplication')]).toEqual([3, [application()]]);
  await expect.poll(() => existsSync(oldLogs)).toBe(false);
});
