import { once } from 'node:events';
import { connect, createServer } from 'node:http2';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Keepalive } from '../../../lib/rpc/keepalive.ts';

async function watched() {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const client = connect(`http://127.0.0.1:${server.address().port}`).on('error', () => {});
  const [[session]] = await Promise.all([once(server, 'session'), once(client, 'connect')]);
  new Keepalive().watch(session);
  onTestFinished(() => {
    client.destroy();
    server.close();
    vi.useRealTimers();
  });
  return { client, session, ping: vi.spyOn(session, 'ping') };
}

test('a peer that talks is never pinged', async () => {
  const { client, session, ping } = await watched();
  for (let round = 0; round < 10; round++) {
    await new Promise((answered) => client.ping(answered));
    vi.advanceTimersByTime(2000);
  }
  expect(ping).not.toHaveBeenCalled();
  expect(session.destroyed).toBe(false);
});

test('a peer from which nothing comes is pinged, and dropped within 10 s', async () => {
  const { session, ping } = await watched();
  vi.advanceTimersByTime(10_000);
  expect(ping).toHaveBeenCalledOnce();
  expect(session.destroyed).toBe(true);
});
