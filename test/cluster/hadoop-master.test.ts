// The test stands in for a Hadoop AppMaster, with the token that its container was given.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { FREE_PORT_FLAGS } from '../../client/start-cluster.ts';
import * as yarn from '../../lib/hadoop/messages.ts';
import { fromHadoopApplicationId } from '../../lib/hadoop/records.ts';
import { readTokenFile } from '../../lib/hadoop/token-file.ts';
import { connectIpc } from '../lib/hadoop/ipc-client.ts';
import { Sandbox } from './harness.ts';

const SIZE = { memory: 1024, virtualCores: 1 };

async function stubOf(definition, address, caller) {
  const connection = await connectIpc(address, caller);
  onTestFinished(() => connection.close());
  return connection.stub(definition);
}

test("a Hadoop AppMaster keeps its containers across the ResourceManager's restart, and hears of one that ended", async () => {
  const sandbox = new Sandbox({ 'cluster.yaml': 'nodes: [{ name: n1 }]' });
  onTestFinished(() => sandbox.stop());
  const up = () => sandbox.succeed('up', sandbox.folder, '--hadoop', '--detach', ...FREE_PORT_FLAGS);
  await up();
  const at = (name) => join(sandbox.folder, name);
  const client = await stubOf(yarn.ClientProtocolDefinition, sandbox.file.hadoop, { user: 'ada' });
  const { applicationId } = await client.getNewApplication({});
  const command = [`cp container_tokens ${at('part')} && mv ${at('part')} ${at('tokens')} && sleep 600`];
  await client.submitApplication({
    applicationSubmissionContext: {
      applicationId,
      applicationType: 'SPARK',
      resource: SIZE,
      amContainerSpec: { command },
    },
  });
  await expect.poll(() => existsSync(at('tokens'))).toBe(true);
  const [token] = readTokenFile(readFileSync(at('tokens'))).tokens.values();
  let master = await stubOf(yarn.MasterProtocolDefinition, sandbox.file.hadoop, { token });
  let responseId = 0;
  const news = { allocatedContainers: [], nmTokens: [], completedContainerStatuses: [] };
  const poll = async (request = {}) => {
    const reply = await master.allocate({ responseId, ...request });
    responseId = reply.responseId;
    for (const [name, list] of Object.entries(news)) list.push(...reply[name]);
    return news;
  };

  await master.registerApplicationMaster({});
  await poll({ ask: [{ resourceName: '*', capability: SIZE, numContainers: 2 }] });
  await expect.poll(async () => (await poll()).allocatedContainers).toHaveLength(2);
  const [{ nodeId, token: nodeToken }] = news.nmTokens;
  const node = await stubOf(yarn.ContainerProtocolDefinition, `${nodeId.host}:${nodeId.port}`, { token: nodeToken });
  const commands = [`until [ -e ${at('gate')} ]; do sleep 0.05; done; exit 7`, 'sleep 600'];
  const startContainerRequest = news.allocatedContainers.map(({ containerToken }, index) => ({
    containerToken,
    containerLaunchContext: { command: [commands[index]] },
  }));
  expect((await node.startContainers({ startContainerRequest })).succeededRequests).toHaveLength(2);

  sandbox.crash('resourcemanager');
  sandbox.write({ gate: '' });
  await up();
  master = await stubOf(yarn.MasterProtocolDefinition, sandbox.file.hadoop, { token });
  await expect(poll()).rejects.toMatchObject({ className: expect.stringContaining('MasterNotRegistered') });
  await master.registerApplicationMaster({});
  responseId = 0;
  await expect
    .poll(async () => (await poll()).completedContainerStatuses)
    .toMatchObject([{ containerId: news.allocatedContainers[0].id, exitStatus: 7 }]);

  await poll({ blacklistRequest: { blacklistAdditions: [nodeId.host] } });
  const id = fromHadoopApplicationId(applicationId);
  expect(await sandbox.json('application', '-status', id)).toMatchObject({
    liveContainers: 2,
    blacklistedNodes: ['n1'],
  });
  const explanation = await sandbox.succeed('explain', id);
  expect(explanation).toContain('Its AppMaster has excluded n1.');
  expect(explanation).toMatch(/AppMaster of 1024 MB .* started on n1.*An executor \S+ ended on n1 with exit code 7/s);
  const finish = { finalApplicationStatus: 'APP_SUCCEEDED' };
  expect(await master.finishApplicationMaster(finish)).toEqual({ isUnregistered: true });
  await expect.poll(async () => (await sandbox.json('container', '-list', id)).at(-1).state).toBe('COMPLETE');
  const { timeline } = await sandbox.json('explain', id);
  expect(timeline.filter(({ kind }) => kind === 'CONTAINER_FAILED')).toHaveLength(1);
});
