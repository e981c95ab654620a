import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { silentLog } from '../../../lib/log.ts';
import { ApplicationsDefinition, JobEvent, Submission } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { RpcChannel } from '../../../lib/rpc/client.ts';
import { Operations } from '../../../lib/rpc/operations.ts';
import { RpcServer } from '../../../lib/rpc/server.ts';

async function manager(isActive) {
  const calls = [];
  const authenticate = () => {
    calls.push('call');
    if (!isActive) throw new HeddleError({ code: 'STANDBY', address: 'here' });
    return { user: 'admin', groups: [], role: 'admin' };
  };
  const operations = new Operations([ApplicationsDefinition], authenticate).serve(ApplicationsDefinition, {
    getSubmission: () => Submission.create({ name: 'answer' }),
    async *listEvents() {
      yield JobEvent.create({ message: 'event' });
    },
  });
  const server = new RpcServer(operations, silentLog);
  const port = await server.listen({ address: { host: '127.0.0.1', port: 0 }, key: '' });
  onTestFinished(() => server.close());
  return { address: `127.0.0.1:${port}`, calls };
}

/** Accepts connections and says nothing, as a stopped process does. */
async function frozen() {
  const server = createServer((socket) => onClose.push(() => socket.destroy())).listen(0, '127.0.0.1');
  const onClose = [() => server.close()];
  await once(server, 'listening');
  onTestFinished(() => onClose.map((close) => close()));
  return { address: `127.0.0.1:${server.address().port}` };
}

function stubOf(...managers) {
  const channel = new RpcChannel('ResourceManager', managers.map(({ address }) => address).join());
  onTestFinished(() => channel.close());
  return channel.stub(ApplicationsDefinition, 'token');
}

test('a call passes a frozen ResourceManager and a standby, and the next goes straight to the leader', async () => {
  const standby = await manager(false);
  const stub = stubOf(await frozen(), standby, await manager(true));
  expect((await stub.getSubmission()).name).toBe('answer');
  expect((await stub.getSubmission()).name).toBe('answer');
  expect(standby.calls).toHaveLength(1);
});

test('a stream of answers passes a standby too', async () => {
  const messages = [];
  for await (const { message } of stubOf(await manager(false), await manager(true)).listEvents({}))
    messages.push(message);
  expect(messages).toEqual(['event']);
});

test('with no leader, the call says so', async () => {
  await expect(stubOf(await manager(false), await manager(false)).getSubmission()).rejects.toThrow(/none is active/);
});
