import fc from 'fast-check';
import { expect, test } from 'vitest';
import { StreamClient } from '../../../lib/stream/client.ts';
import { StreamServer } from '../../../lib/stream/server.ts';
import { FRAMES_PER_ANSWER, MOST_UNACKNOWLEDGED, Session } from '../../../lib/stream/session.ts';
import { VirtualClock } from '../../../sim/clock.ts';
import { Network } from '../../../sim/network.ts';
import { SimulatedProcess } from '../../../sim/process.ts';
import { Random } from '../../../sim/random.ts';

function connected(seed = 1) {
  const clock = new VirtualClock();
  const network = new Network(clock);
  const random = new Random(seed);
  network.latencyMs = () => random.integer(0, 20);
  const heard = { byServer: [], byClient: [], sessions: 0, interruptions: [] };
  const server = new StreamServer(
    { clusterId: 1, epoch: 3, beatMs: 1000 },
    { sessionStarted() {}, received: (_peer, messages) => heard.byServer.push(...messages) },
  );
  const host = { process: new SimulatedProcess(clock), accept: (wire) => server.accept(wire, () => {}) };
  const connect = (name) => {
    const client = new StreamClient(
      'peer',
      network.dial(name, () => host),
      clock,
      {
        sessionStarted: () => heard.sessions++,
        received: (message) => heard.byClient.push(message),
        interrupted: ({ code }) => heard.interruptions.push(`${name} ${code}`),
        refused: ({ code }) => heard.interruptions.push(`${name} refused ${code}`),
      },
    );
    client.connect();
    clock.advance(100);
    return client;
  };
  return { clock, network, server, heard, connect, client: connect('first') };
}

const upTo = (count) => Array.from({ length: count }, (_, index) => index);

test('however the connection is cut, each message arrives once and in order', () => {
  const steps = fc.array(fc.tuple(fc.constantFrom('up', 'down', 'cut', 'wait'), fc.integer({ min: 1, max: 450 })), {
    maxLength: 40,
  });
  const property = fc.property(fc.integer(), steps, (seed, script) => {
    const { clock, network, server, heard, client } = connected(seed);
    const sent = { up: 0, down: 0 };
    for (const [step, amount] of script) {
      if (step === 'up') for (const _ of upTo(amount)) client.send(sent.up++);
      if (step === 'down') for (const _ of upTo(amount)) server.prepare('peer', sent.down++)();
      if (step === 'cut') network.cut('first');
      server.flush();
      clock.advance(step === 'wait' ? amount : amount % 10);
    }
    clock.advance(5000);
    expect(heard.byServer).toEqual(upTo(sent.up));
    expect(heard.byClient).toEqual(upTo(sent.down));
    expect(heard.sessions).toBe(1);
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test('a message that can wait goes with the next frame, or after some beats, and in order', () => {
  const { clock, server, heard } = connected();
  const send = (message, canWait) => {
    server.prepare('peer', message, canWait)();
    server.flush();
    clock.advance(100);
  };
  send('first', true);
  expect(heard.byClient).toEqual([]);
  send('second', false);
  send('third', true);
  expect(heard.byClient).toEqual(['first', 'second']);
  clock.advance(FRAMES_PER_ANSWER * 1000);
  expect(heard.byClient).toEqual(['first', 'second', 'third']);
});

test('a second process under the same name waits until the first has gone', () => {
  const { clock, heard, connect, client } = connected();
  connect('second');
  expect(new Set(heard.interruptions)).toEqual(new Set(['second PEER_CONNECTED']));
  client.close();
  clock.advance(2000);
  expect(heard.sessions).toBe(2);
});

test('a message that was meant for one session never reaches the next', () => {
  const { clock, server, heard } = connected();
  const queueLate = server.prepare('peer', 'stale');
  server.end('peer', { code: 'NODE_EXPIRED', retryable: true });
  clock.advance(1000);
  queueLate();
  server.prepare('peer', 'fresh')();
  server.flush();
  clock.advance(100);
  expect(heard.byClient).toEqual(['fresh']);
});

test('a peer that falls too far behind gets a new session instead of an endless backlog', () => {
  const { clock, network, server, heard } = connected();
  network.isolate('first');
  for (let count = 0; count <= MOST_UNACKNOWLEDGED; count++) server.prepare('peer', count)();
  network.rejoin('first');
  clock.advance(2000);
  expect(heard).toMatchObject({ sessions: 2, byClient: [] });
});

test('a long backlog goes in small frames, and only while the wire takes them', () => {
  const sizes = [];
  const session = new Session('a');
  session.attach({ write: ({ messages }) => sizes.push(messages.length) % 2 === 1 }, 0);
  for (const number of upTo(900)) session.queue(number);
  session.flush();
  expect(sizes).toEqual([200, 200]);
  session.drained();
  session.drained();
  expect(sizes).toEqual([200, 200, 200, 200, 100]);
});

test.each([
  ['a deposed leader is refused', { clusterId: 10, epoch: 2 }, [3]],
  ['a successor is followed', { clusterId: 30, epoch: 4 }, [3, 4]],
  ['one that began afresh on a new store is followed', { clusterId: 30, epoch: 0 }, [3, 0]],
])('%s', (_name, next, expected) => {
  const clock = new VirtualClock();
  const network = new Network(clock);
  const hostOf = (options) => {
    const server = new StreamServer({ ...options, beatMs: 1000 }, { sessionStarted() {}, received() {} });
    return { process: new SimulatedProcess(clock), accept: (wire) => server.accept(wire, () => {}) };
  };
  let host = hostOf({ clusterId: 20, epoch: 3 });
  const epochs = [];
  const handler = { sessionStarted: (epoch) => epochs.push(epoch), interrupted() {} };
  new StreamClient(
    'peer',
    network.dial('peer', () => host),
    clock,
    handler,
  ).connect();
  clock.advance(100);
  host = hostOf(next);
  network.cut('peer');
  clock.advance(5000);
  expect(epochs).toEqual(expected);
});

test('a break is reported as 0 ms old, though time passes between two readings of the clock', () => {
  const { clock, network, server } = connected();
  const host = { process: new SimulatedProcess(clock), accept: (wire) => server.accept(wire, () => {}) };
  let readings = 0;
  const hasty = { now: () => clock.now() + readings++, after: clock.after.bind(clock), soon: clock.soon.bind(clock) };
  const ages = [];
  const handler = { sessionStarted() {}, interrupted: (_reason, downMs) => ages.push(downMs) };
  const dial = network.dial('hasty', () => host);
  new StreamClient('other', dial, hasty, handler).connect();
  clock.advance(100);
  network.cut('hasty');
  clock.advance(100);
  expect(ages).toEqual([0]);
});
