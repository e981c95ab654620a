import { expect, onTestFinished, test } from 'vitest';
import { issueToken } from '../../../lib/auth/tokens.ts';
import { NodeDescription, ResourceTrackerDefinition } from '../../../lib/protocol/messages.ts';
import { RpcChannel } from '../../../lib/rpc/client.ts';
import { systemClock } from '../../../lib/system/clock.ts';
import { SimulatedNode } from '../../../sim/node.ts';
import { application, KEY, masterOf, startOf } from './grants.ts';
import { createRig, NODE_TOKEN } from './rig.ts';

test('a simulated node keeps its processes through a crash, and loses them with the power', async () => {
  const rig = await createRig();
  const channel = new RpcChannel('ResourceManager', `127.0.0.1:${rig.port}`);
  const [exits, killed] = [{}, []];
  const node = new SimulatedNode({
    description: NodeDescription.create({ name: 'n1' }),
    clock: systemClock,
    dial: channel.stub(ResourceTrackerDefinition, NODE_TOKEN).heartbeat,
    run: ({ spec }, exit) => {
      exits[spec.command] = exit;
      return () => killed.push(spec.command);
    },
  });
  onTestFinished(() => {
    node.crash();
    channel.close();
  });
  const [a, b, c, d, e] = ['a', 'b', 'c', 'd', 'e'].map((name) => startOf(name));
  const start = (...containers) => node.startContainers({ containers }, issueToken(KEY, masterOf(application())));
  const exitOf = async ({ grant }) => (await rig.status(grant.containerId, 'COMPLETE')).exitStatus;
  await expect.poll(() => start(a, b)).toEqual({ refusals: {} });

  node.crash();
  expect(() => start(c)).toThrow('Cannot reach');
  exits.a(3);
  node.restart();
  expect([await exitOf(a), killed]).toEqual([3, []]);

  node.powerOff();
  node.restart();
  expect([await exitOf(b), killed]).toEqual([-100, ['b']]);

  await expect.poll(() => start(c)).toEqual({ refusals: {} });
  node.changeFaults({ $case: 'inject', value: { kind: 'TASKS_FAIL' } });
  start(d);
  expect([await exitOf(c), await exitOf(d), killed]).toEqual([137, 1, ['b', 'c']]);

  node.changeFaults({ $case: 'clear', value: {} });
  start(e);
  node.shutdown();
  expect([await exitOf(e), killed]).toEqual([-100, ['b', 'c', 'e']]);
  await expect.poll(() => rig.heardOf('shutdown')).toHaveLength(1);
});
