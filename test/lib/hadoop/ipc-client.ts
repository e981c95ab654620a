// A small Hadoop IPC client, which opens a connection as the Java one does.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { CALL_IDS, FrameReader, frameOf } from '../../../lib/hadoop/frames.ts';
import {
  CallHeader,
  ConnectionContext,
  FrameHeader,
  ReplyHeader,
  SaslStep,
} from '../../../lib/hadoop/generated/hadoop/v1/ipc.ts';
import { protocolOf } from '../../../lib/hadoop/protocols.ts';
import { digestsOf, parseDirectives } from '../../../lib/hadoop/sasl.ts';
import { hadoopToken } from '../../../lib/hadoop/tokens.ts';

const base64 = (bytes) => Buffer.from(bytes).toString('base64');

/** Sends nothing by itself. A refusal rejects with `className`, `message`, `detail` and `isFatal`. */
export async function dialIpc(address) {
  const colon = address.lastIndexOf(':');
  const socket = connect({ host: address.slice(0, colon), port: Number(address.slice(colon + 1)), noDelay: true });
  await once(socket, 'connect');
  const clientId = randomBytes(16);
  const frames = new FrameReader();
  const waiting = new Map();
  let nextId = 0;
  let ending: Error | undefined;
  socket.on('error', () => {});
  socket.on('data', (chunk) => {
    frames.push(chunk);
    for (let frame = frames.next(); frame; frame = frames.next()) {
      const { callId, status, exceptionClass: className, errorMessage, errorDetail: detail } = frame.read(ReplyHeader);
      const error = Object.assign(new Error(errorMessage), { className, detail, isFatal: status === 'REPLY_FATAL' });
      const call = waiting.get(callId | 0);
      if (error.isFatal) ending = error;
      else if (status === 'REPLY_SUCCESS') call?.resolve(frame.read(call.type));
      else call?.reject(error);
      if (!error.isFatal) waiting.delete(callId | 0);
    }
  });
  /** Gives why the connection ended. */
  const closed = new Promise((resolve) => socket.once('close', resolve)).then(() => {
    ending ??= new Error('The connection was closed.');
    for (const { reject } of waiting.values()) reject(ending);
    return ending;
  });
  const send = (callId, ...messages) =>
    socket.write(frameOf(FrameHeader.encode({ kind: 2, operation: 0, callId, clientId }), ...messages));
  const ask = (callId, type, ...messages) =>
    new Promise((resolve, reject) => {
      if (socket.closed) return closed.then(reject);
      waiting.set(callId, { type, resolve, reject });
      send(callId, ...messages);
    });
  const call = (header, { requestType, responseType }, request = {}) => {
    const body = requestType.encode(requestType.create(request));
    return ask(nextId++, responseType, CallHeader.encode({ version: '1', ...header }), body);
  };
  return {
    socket,
    closed,
    send,
    call,
    greet: (usesSasl) => socket.write(Buffer.from([...Buffer.from('hrpc'), 9, 0, usesSasl ? 0xdf : 0])),
    sasl: (step) => ask(CALL_IDS.sasl, SaslStep, SaslStep.encode(SaslStep.create(step))),
    claim: (effectiveUser) => send(CALL_IDS.context, ConnectionContext.encode({ user: { effectiveUser } })),
    stub(definition) {
      const protocol = protocolOf(definition, {}).name;
      const calls = Object.entries(definition.methods).map(([method, types]) => [
        method,
        (request) => call({ protocol, method }, types, request),
      ]);
      return Object.fromEntries(calls);
    },
    close: () => socket.destroy(),
  };
}

/** The answer to a challenge, and what the server must then say. `token` is Heddle's text, or a Hadoop token. */
export function saslResponse(token, challenge) {
  const { identifier, password } = typeof token === 'string' ? hadoopToken(token, '', '') : token;
  const nonce = parseDirectives(Buffer.from(challenge).toString()).get('nonce');
  const [username, cnonce, uri] = [base64(identifier), base64(randomBytes(30)), '/default'];
  const { response, rspauth } = digestsOf({ username, password: base64(password), nonce, cnonce, uri });
  const text = `charset=utf-8,username="${username}",realm="default",nonce="${nonce}",nc=00000001,cnonce="${cnonce}",digest-uri="${uri}",maxbuf=65536,response=${response},qop=auth`;
  const step = {
    state: 'SASL_INITIATE',
    token: Buffer.from(text),
    auths: [{ method: 'TOKEN', mechanism: 'DIGEST-MD5' }],
  };
  return { step, proof: `rspauth=${rspauth}` };
}

/** As the bearer of `token`, or as one who claims to be `user`. */
export async function connectIpc(address, { user, token }) {
  const client = await dialIpc(address);
  client.greet(token !== undefined);
  if (token !== undefined) {
    const { auths } = await client.sasl({ state: 'SASL_NEGOTIATE' });
    const { step, proof } = saslResponse(token, auths[0].challenge);
    const answer = await client.sasl(step);
    if (Buffer.from(answer.token).toString() !== proof) throw new Error('The server does not know the password.');
  }
  client.claim(user);
  return client;
}
