import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Keyring } from '../../../lib/auth/keyring.ts';
import { Frame, FrameReader, frameOf } from '../../../lib/hadoop/frames.ts';
import { FrameHeader, SaslStep } from '../../../lib/hadoop/generated/hadoop/v1/ipc.ts';
import { Handshake } from '../../../lib/hadoop/handshake.ts';
import * as yarn from '../../../lib/hadoop/messages.ts';
import { challengeOf, parseDirectives, verifyResponse } from '../../../lib/hadoop/sasl.ts';
import { readTokenFile, writeTokenFile } from '../../../lib/hadoop/token-file.ts';
import { containerToken, grantOf, masterToken, withMasterToken } from '../../../lib/hadoop/tokens.ts';
import { Grant } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { saslResponse } from './ipc-client.ts';

const hex = (text) => Buffer.from(text.replace(/\s/g, ''), 'hex');
const bytes = (maxLength) => fc.uint8Array({ maxLength, size: 'max' }).map((array) => Buffer.from(array));
const holds = (property) => fc.assert(property, { seed: 11, numRuns: 300 });
const keyring = new Keyring([{ id: 0, key: Buffer.alloc(32, 1) }]);

/** Undefined if it was refused. Any other error is a bug. */
function unlessRefused(parse) {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof HeddleError)) throw error;
  }
}

/** `original` with a few bytes changed, and perhaps cut short. */
const damaged = (original) =>
  fc
    .tuple(fc.array(fc.tuple(fc.nat(original.length - 1), fc.nat(255)), { maxLength: 3 }), fc.nat(2 * original.length))
    .map(([changes, length]) => {
      const copy = Buffer.from(original);
      for (const [at, value] of changes) copy[at] = value;
      return copy.subarray(0, length);
    });

describe('messages', () => {
  test('a zero is sent, and what is not set is not', () => {
    expect(Buffer.from(yarn.Priority.encode(yarn.Priority.create({ priority: 0 })).finish())).toEqual(hex('0800'));
    expect(yarn.Priority.encode(yarn.Priority.create()).finish()).toHaveLength(0);
  });

  test('a container id keeps all its bits', () => {
    const id = `${(9000n << 40n) + 1n}`;
    expect(yarn.ContainerId.decode(yarn.ContainerId.encode({ id }).finish()).id).toBe(id);
  });
});

describe('frames', () => {
  const NEGOTIATE = hex('0000000e 0a 0802 1000 1841 2200 2801  02 1001');

  test("the Java client's first SASL frame", () => {
    const reader = new FrameReader();
    reader.push(Buffer.concat([hex('68727063 09 00 df'), NEGOTIATE]));
    expect(reader.greeting()).toEqual({ usesSasl: true });
    const frame = reader.next();
    expect(frame.read(FrameHeader)).toMatchObject({ kind: 2, callId: -33, retryCount: -1 });
    expect(frame.read(SaslStep).state).toBe('SASL_NEGOTIATE');
  });

  test('come out as they went in, wherever the stream is cut', () => {
    const sent = fc.array(fc.array(bytes(300), { maxLength: 3 }), { maxLength: 6 });
    holds(
      fc.property(sent, fc.array(fc.integer({ min: 1, max: 400 }), { minLength: 1 }), (frames, sizes) => {
        const stream = Buffer.concat(frames.map((parts) => frameOf(...parts.map((part) => ({ finish: () => part })))));
        const reader = new FrameReader();
        const received = [];
        for (let at = 0, turn = 0; at < stream.length; at += sizes[turn++ % sizes.length]) {
          reader.push(stream.subarray(at, at + sizes[turn % sizes.length]));
          for (let frame = reader.next(); frame; frame = reader.next()) received.push(frame);
        }
        // Read only now, so that a frame which later bytes overwrote would show.
        const read = (frame, index) => frames[index].map(() => frame.read({ decode: (part) => part }).toString('hex'));
        expect(received.map(read)).toEqual(frames.map((parts) => parts.map((part) => part.toString('hex'))));
        expect(reader.held).toBe(0);
      }),
    );
  });

  test('a damaged one is read or refused', () => {
    const outcomes = new Set();
    holds(
      fc.property(fc.oneof(damaged(NEGOTIATE.subarray(4)), bytes(40)), (body) => {
        const frame = new Frame(body);
        outcomes.add(unlessRefused(() => [frame.read(FrameHeader), frame.read(SaslStep)]) ? 'read' : 'refused');
      }),
    );
    expect(outcomes).toEqual(new Set(['read', 'refused']));
  });
});

describe('SASL', () => {
  test("the Java client's response", () => {
    const nonce = 'PX31LU1sd6PWUhS0Gpo2pYgS6A2YkLaIKnWzkoVm';
    const text = `charset=utf-8,username="Cg0KCQgBEJ6sj9yqNBABEAE=",realm="default",nonce="${nonce}",nc=00000001,cnonce="QeM7vocy2F9iGGZIAX2KZBfgZXdP2sqiuRVnKPo9",digest-uri="/default",maxbuf=65536,response=b7e2ca14fea93d0d7b071dc168d19256,qop=auth`;
    const password = () => Buffer.from('0wygcAAdQ9B1vrysD0fOzBnqigxU0zuhZslOrynukqI=', 'base64');
    expect(verifyResponse(text, nonce, password).proof).toBe('rspauth=d847f1988c7fa3699ad32b6fbe7b0aef');
    expect(() => verifyResponse(text, 'another', password)).toThrow("not this cluster's");
    expect(() => verifyResponse(`${text},Username="x"`, nonce, password)).toThrow('repeats');
  });

  test('a quoted value may hold anything', () => {
    const value = fc.string({ unit: fc.constantFrom(...'a=,"\\ \n+/é') });
    holds(
      fc.property(fc.array(value), fc.constantFrom(',', ' , ', ',,'), (values, comma) => {
        const text = values.map((each, index) => `n${index}="${each.replace(/["\\]/g, '\\$&')}"`).join(comma);
        expect([...parseDirectives(text).values()]).toEqual(values);
      }),
    );
  });

  test("a damaged response is refused, or still proves the same token and no other's", () => {
    const token = keyring.issue({ user: 'ada', groups: [], role: 'user' });
    const { step } = saslResponse(token, challengeOf('once'));
    const outcomes = new Set();
    holds(
      fc.property(fc.oneof(damaged(step.token), bytes(100)), (response) => {
        const handshake = new Handshake(true, { keys: () => keyring }, 'once');
        handshake.step({ state: 'SASL_NEGOTIATE', auths: [] });
        outcomes.add(unlessRefused(() => handshake.step({ ...step, token: response }) && handshake.finish({}).token));
      }),
    );
    expect(outcomes).toEqual(new Set([token, undefined]));
  });
});

describe('token files', () => {
  const text = fc.string({ unit: 'grapheme' });
  const token = fc.record({ identifier: bytes(400), password: bytes(40), kind: text, service: text });
  const mapOf = (value) => fc.array(fc.tuple(text, value), { maxLength: 3 }).map((entries) => new Map(entries));
  const credentials = fc.record({ tokens: mapOf(token), secrets: mapOf(bytes(400)) });
  const withSecret = (length) => ({ tokens: new Map(), secrets: new Map([['s', Buffer.alloc(length)]]) });
  const inVersion1 = ({ tokens, secrets }) => {
    const body = yarn.StoredCredentials.encode({
      tokens: [...tokens].map(([alias, token]) => ({ alias, token })),
      secrets: [...secrets].map(([alias, secret]) => ({ alias, secret })),
    });
    return Buffer.concat([Buffer.from('HDTS\x01'), frameOf(body).subarray(4)]);
  };

  test("the empty file, and Hadoop's own way to write a length", () => {
    expect(writeTokenFile(readTokenFile(Buffer.of()))).toEqual(hex('48445453 00 00 00'));
    const starts = [127, 200, 300, 70_000].map((length) => writeTokenFile(withSecret(length)).toString('hex', 9, 13));
    expect(starts).toEqual(['7f000000', '8fc80000', '8e012c00', '8d011170']);
  });

  test('both versions read back', () => {
    fc.assert(
      fc.property(credentials, (given) => {
        for (const write of [writeTokenFile, inVersion1]) expect(readTokenFile(write(given))).toEqual(given);
      }),
      { seed: 11, numRuns: 50 },
    );
  });

  test('a damaged one is read or refused, and one that is cut short is always refused', () => {
    for (const write of [writeTokenFile, inVersion1]) {
      const file = write({ ...withSecret(130), tokens: new Map([['t', masterToken('a.b')]]) });
      holds(fc.property(damaged(file), (given) => void unlessRefused(() => readTokenFile(given))));
      for (let length = 1; length < file.length; length++)
        expect(() => readTokenFile(file.subarray(0, length))).toThrow('not a Hadoop token file');
    }
  });

  test("an AppMaster gets what was submitted, with its own token for its submitter's", () => {
    const other = { ...masterToken('c.d'), kind: 'HDFS_DELEGATION_TOKEN' };
    const tokens = new Map(Object.entries({ '': other, 'rm:8030': masterToken('old.old') }));
    const file = readTokenFile(withMasterToken(writeTokenFile({ ...withSecret(3), tokens }), 'new.new'));
    expect([...file.tokens.values()]).toEqual([other, masterToken('new.new')]);
    expect(file.secrets).toEqual(withSecret(3).secrets);
  });
});

test('a container token carries the signed grant, and no secret in its identifier', () => {
  const grant = Grant.create({ containerId: 'container_1_0001_01_000002', user: 'ada', nodeToken: 'bearer.secret' });
  grant.signature = keyring.sign(grant);
  const token = containerToken(grant, '127.0.0.2:1');
  expect(keyring.hasSigned(grantOf(token))).toBe(true);
  for (const secret of [grant.nodeToken, grant.signature])
    expect(Buffer.from(token.identifier).includes(secret)).toBe(false);
  for (const bad of [undefined, { identifier: hex('0aff') }]) expect(() => grantOf(bad)).toThrow('container token');
});
