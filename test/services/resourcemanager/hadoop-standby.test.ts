import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { loadConfiguration } from '../../../lib/config/load.ts';
import { ClientProtocolDefinition } from '../../../lib/hadoop/messages.ts';
import { Front } from '../../../services/resourcemanager/front.ts';
import { Sandbox } from '../../cluster/harness.ts';
import { connectIpc } from '../../lib/hadoop/ipc-client.ts';

test("a standby sends Hadoop's clients on to the next ResourceManager", async () => {
  const sandbox = new Sandbox();
  onTestFinished(() => sandbox.stop());
  const overrides = {
    'heddle.home': sandbox.root,
    'heddle.resourcemanager.state-dir': sandbox.root,
    'heddle.hadoop.enabled': 'true',
    'heddle.security.trust-user-name': 'true',
    'heddle.hadoop.resourcemanager.address.rm2': '127.0.0.1:0',
    'yarn.resourcemanager.address.rm2': '127.0.0.1:0',
    'yarn.resourcemanager.webapp.address.rm2': '127.0.0.1:0',
  };
  const front = new Front(loadConfiguration({ overrides }), 'rm2', pino({ enabled: false }));
  onTestFinished(() => front.close());
  await front.listen();
  const connection = await connectIpc(front.hadoop, { user: 'ada' });
  onTestFinished(() => connection.close());
  await expect(connection.stub(ClientProtocolDefinition).getNewApplication({})).rejects.toMatchObject({
    className: 'org.apache.hadoop.ipc.StandbyException',
  });
});
