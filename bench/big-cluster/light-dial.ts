// gRPC's duplex calls, straight on HTTP/2. Thousands of grpc-js channels would cost more than the server that they test.
import { connect } from 'node:http2';
import { MOST_MESSAGE_BYTES } from '../../lib/protocol/limits.ts';
import { Reason } from '../../lib/protocol/messages.ts';
import { explain } from '../../lib/reasons/reasons.ts';
import {
  type BodyOf,
  grpcMethod,
  type Method,
  REASON_TRAILER,
  type RequestOf,
  type ResponseOf,
  type Service,
  TRANSPORT_OPTIONS,
} from '../../lib/rpc/definitions.ts';
import { framed, MessageSplitter } from '../../lib/rpc/framing.ts';
import type { Dial, Frame } from '../../lib/stream/wire.ts';

const WINDOW_BYTES = 2 ** 20;

/** Each wire is a connection of its own, which pings as a daemon's does. */
export function lightDial<M extends Method>(address: string, service: Service, method: M, token: string) {
  const { path, requestSerialize, responseDeserialize } = grpcMethod(service, method);
  const headers = { ':method': 'POST', ':path': path, 'content-type': 'application/grpc', te: 'trailers' };
  const dial: Dial<BodyOf<RequestOf<M>>, BodyOf<ResponseOf<M>>> = (listener) => {
    const session = connect(`http://${address}`, { settings: { initialWindowSize: WINDOW_BYTES } });
    const call = session.request({ ...headers, authorization: `Bearer ${token}` });
    const ping = () => session.destroyed || session.ping(() => {});
    const pings = setInterval(ping, TRANSPORT_OPTIONS['grpc.keepalive_time_ms']);
    let reason = explain({ code: 'STREAM_BROKEN', detail: 'connection lost' });
    const splitter = new MessageSplitter(MOST_MESSAGE_BYTES);
    let isOpen = true;
    const noteReason = ({ [REASON_TRAILER]: sent }: Record<string, unknown>) => {
      if (typeof sent === 'string') reason = Reason.decode(Buffer.from(sent, 'base64'));
    };
    session.on('connect', () => session.setLocalWindowSize(WINDOW_BYTES)).on('error', () => {});
    call.on('response', noteReason).on('trailers', noteReason);
    call.on('error', () => {}).on('drain', () => isOpen && listener.drained());
    call.on('data', (chunk: Buffer) => {
      splitter.push(chunk);
      for (let bytes = splitter.next(); bytes && isOpen; bytes = splitter.next())
        listener.frame(responseDeserialize(bytes) as Frame<BodyOf<ResponseOf<M>>>);
    });
    call.on('end', () => call.end());
    call.on('close', () => {
      clearInterval(pings);
      session.close();
      if (isOpen) listener.closed(reason);
    });
    return {
      write: (frame) => call.write(framed(requestSerialize(frame))),
      close() {
        isOpen = false;
        call.end();
      },
    };
  };
  return dial;
}
