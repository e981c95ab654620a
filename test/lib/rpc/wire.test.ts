// The server as a bare HTTP/2 client sees it.
import { once } from 'node:events';
import { connect, constants } from 'node:http2';
import { connect as connectSocket } from 'node:net';
import { Duplex, PassThrough } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { silentLog } from '../../../lib/log.ts';
import {
  ApplicationsDefinition,
  JobEvent,
  NodeManagerDefinition,
  Reason,
  Submission,
} from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { REASON_TRAILER } from '../../../lib/rpc/definitions.ts';
import { framed } from '../../../lib/rpc/framing.ts';
import { Operations } from '../../../lib/rpc/operations.ts';
import { RpcServer } from '../../../lib/rpc/server.ts';

const UNARY = '/heddle.v1.Applications/GetSubmission';
const STREAMING = '/heddle.v1.Applications/ListEvents';
const DUPLEX = '/heddle.v1.NodeManager/Launch';
const REQUEST = framed(Buffer.alloc(0));
const ignore = () => {};

async function serving(handlers = {}) {
  const seen = { calls: 0, events: 0, isCancelled: false };
  const authenticate = (role = 'admin') => ({ user: 'user', groups: [], role });
  const operations = new Operations([ApplicationsDefinition, NodeManagerDefinition], authenticate)
    .serve(NodeManagerDefinition, handlers)
    .serve(ApplicationsDefinition, {
      getSubmission: () => Submission.create({ name: `call ${++seen.calls}` }),
      *listEvents(_request, _principal, cancelled) {
        cancelled.addEventListener('abort', () => Object.assign(seen, { isCancelled: true }));
        while (++seen.events < 20) yield JobEvent.create({ message: 'x'.repeat(2 ** 20) });
      },
      ...handlers,
    });
  const server = new RpcServer(operations, silentLog);
  const port = await server.listen({ address: { host: '127.0.0.1', port: 0 }, key: '' });
  onTestFinished(() => server.close());
  const dial = (options) => {
    const session = connect(`http://127.0.0.1:${port}`, options).on('error', ignore);
    onTestFinished(() => session.destroy());
    return session;
  };
  const open = (path, headers, session = dial()) =>
    session
      .request(
        { ':method': 'POST', ':path': path, 'content-type': 'application/grpc', ...headers },
        { endStream: false },
      )
      .on('error', ignore);
  const call = (path, bytes, headers) => endingOf(open(path, headers).end(bytes));
  return { server, port, seen, dial, open, call };
}

async function endingOf(stream) {
  const told = {};
  const take = (headers) => Object.assign(told, headers);
  await once(stream.on('response', take).on('trailers', take).resume(), 'end');
  return told;
}

const flagged = (flag, bytes = Buffer.alloc(0)) => framed(bytes).fill(flag, 0, 1);

test.each([
  ['one message', REQUEST, {}, 0],
  ['a gzipped message', flagged(1, gzipSync('')), { 'grpc-encoding': 'gzip' }, 0],
  ['a timeout longer than any timer', REQUEST, { 'grpc-timeout': '99999999H' }, 0],
  ['no message', Buffer.alloc(0), {}, 12],
  ['two messages', Buffer.concat([REQUEST, REQUEST]), {}, 12],
  ['a message cut short', framed(Buffer.alloc(9)).subarray(0, 8), {}, 13],
  ['a message and part of another', Buffer.concat([REQUEST, REQUEST.subarray(0, 3)]), {}, 13],
  ['bytes that are not protobuf', framed(Buffer.from([0x0a, 0x7f])), {}, 13],
  ['an unknown compression flag', flagged(2), {}, 13],
  ['compression that no header names', flagged(1), {}, 13],
  ['an unknown compression', flagged(1), { 'grpc-encoding': 'snappy' }, 12],
  ['the prefix of a huge message', Buffer.from([0, 255, 255, 255, 255]), {}, 8],
  ['an unreadable timeout', REQUEST, { 'grpc-timeout': 'soon' }, 13],
  ['an unknown method', REQUEST, { ':path': '/no.Such/Method' }, 12],
])('a unary call with %s', async (_, bytes, headers, status) => {
  const { call, seen } = await serving();
  expect((await call(UNARY, bytes, headers))['grpc-status']).toBe(`${status}`);
  expect(seen.calls).toBe(status === 0 ? 1 : 0);
});

test.each([
  [{ 'content-type': 'text/plain' }, 415],
  [{ 'content-type': 'application/grpc+json' }, 415],
  [{ 'content-type': 'application/grpc-web' }, 415],
  [{ 'content-type': 'application/grpc+proto; charset=utf-8' }, 200],
  [{ ':method': 'PUT' }, 405],
])('%o is answered with HTTP status %i', async (headers, status) => {
  const { call } = await serving();
  expect((await call(UNARY, REQUEST, headers))[':status']).toBe(status);
});

test('a call ends at its deadline', async () => {
  const { call } = await serving({ getSubmission: () => new Promise(ignore) });
  expect((await call(UNARY, REQUEST, { 'grpc-timeout': '20m' }))['grpc-status']).toBe('4');
});

test('a deadline frees the handler from a reader that has stalled', async () => {
  const { open, seen } = await serving();
  open(STREAMING, { 'grpc-timeout': '300m' }).end(REQUEST);
  await expect.poll(() => seen.isCancelled, { timeout: 5000 }).toBe(true);
});

test.each([
  ['cancels', (stream) => stream.close(constants.NGHTTP2_CANCEL)],
  ['resets with no error', (stream) => stream.close()],
  ['hangs up', (stream) => stream.session.destroy()],
])('a stalled reader holds one response, until it %s', async (_, leave) => {
  const { open, seen } = await serving();
  const stream = open(STREAMING).end(REQUEST);
  await once(stream, 'response');
  leave(stream);
  await expect.poll(() => seen.isCancelled, { timeout: 5000 }).toBe(true);
  expect(seen.events).toBe(1);
});

test.each(['x', '%\n', '語', '😀'])('a refusal that quotes much %j fits in 8 KiB of trailers', async (text) => {
  const message = `Cause ${text.repeat(70_000)} fix.`;
  const getSubmission = () => {
    throw new HeddleError(Reason.create({ code: 'NOT_OWNER', message, key: message, facts: { message } }));
  };
  const told = await (await serving({ getSubmission })).call(UNARY, REQUEST);
  const bytes = Object.entries(told).reduce((sum, [name, value]) => sum + `${name}${value}`.length + 32, 0);
  expect(bytes).toBeLessThan(8192);
  expect(told['grpc-status']).toBe('7');
  expect(decodeURIComponent(told['grpc-message'])).toContain(`Cause ${text.repeat(50)}`);
  expect(Reason.decode(Buffer.from(told[REASON_TRAILER], 'base64')).message).toMatch(/^Cause .* fix\.$/s);
});

test('a frame on which its listener throws ends only that stream', async () => {
  const closed = vi.fn();
  const frame = () => {
    throw new Error('a bug');
  };
  const { call } = await serving({ launch: () => ({ frame, closed, drained: ignore }) });
  expect((await call(DUPLEX, REQUEST, { authorization: 'master' }))['grpc-status']).toBe('13');
  await expect.poll(() => closed).toHaveBeenCalledOnce();
  expect((await call(UNARY, REQUEST))['grpc-status']).toBe('0');
});

test('a peer that does not speak HTTP/2 is dropped, and others are served', async () => {
  const { port, call } = await serving();
  const socket = connectSocket(port, '127.0.0.1').on('error', ignore).resume();
  socket.write('GET / HTTP/1.1\r\nHost: heddle\r\n\r\n');
  await new Promise((resolve) => socket.on('close', resolve));
  expect((await call(UNARY, REQUEST))['grpc-status']).toBe('0');
});

test('a peer that freezes with the socket full loses its connection', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => vi.useRealTimers());
  const getSubmission = () => Submission.create({ name: 'x'.repeat(2 ** 24) });
  const { server, port, dial, open } = await serving({ getSubmission });
  const accepted = once(server.socket, 'connection');
  const socket = connectSocket(port, '127.0.0.1').on('error', ignore);
  onTestFinished(() => socket.destroy());
  const deaf = Duplex.from({ writable: socket, readable: new PassThrough() });
  const session = dial({ createConnection: () => deaf, settings: { initialWindowSize: 2 ** 30 } });
  session.setLocalWindowSize(2 ** 30);
  open(UNARY, {}, session).end(REQUEST);
  const [connection] = await accepted;
  while (connection.bytesWritten < 2 ** 20) await new Promise(setImmediate);
  vi.advanceTimersByTime(10_000);
  await vi.waitFor(() => expect(connection.destroyed).toBe(true), { timeout: 2000 });
});
