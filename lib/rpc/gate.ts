// Decides on a gRPC call from its headers, before any of its request is read.
import type { ServerHttp2Stream } from 'node:http2';
import * as grpc from '@grpc/grpc-js';
import { HeddleError } from '../reasons/reasons.ts';
import type { Operations } from './operations.ts';
import type { Pass } from './quotas.ts';

/** Time for a peer to take its refusal and end its own side. */
const LINGER_MS = 1000;

/** grpc-js has one size limit for a whole server, and never resets a stream. The tests of limits guard these names. */
interface CallInternals {
  maxReceiveMessageSize: number;
  decoder: { maxReadMessageLength: number };
  stream: ServerHttp2Stream;
}

export const tokenIn = (metadata: grpc.Metadata): string | undefined =>
  metadata
    .get('authorization')[0]
    ?.toString()
    .replace(/^bearer\s+/i, '');

export function gate(
  operations: Operations,
  statusOf: (error: unknown) => Partial<grpc.StatusObject>,
): grpc.ServerInterceptor {
  const { quotas } = operations;
  return ({ path, requestStream }, call) => {
    const internals = call as unknown as CallInternals;
    const refuse = (error: unknown) => call.sendStatus({ code: grpc.status.UNKNOWN, details: '', ...statusOf(error) });
    let pass: Pass | undefined;
    let lateness: NodeJS.Timeout | undefined;
    let isWhole = false;
    const admit = (metadata: grpc.Metadata): Pass => {
      const ends = call.getConnectionInfo();
      quotas.heard(ends);
      if (path.startsWith('/grpc.')) return quotas.admitGuest(ends);
      return quotas.admit(operations.authenticate(tokenIn(metadata)), ends, requestStream);
    };
    const listener: grpc.ServerListener = {
      onReceiveMetadata(metadata, next) {
        try {
          pass = admit(metadata);
        } catch (error) {
          return refuse(error);
        }
        internals.maxReceiveMessageSize = pass.mostRequestBytes;
        internals.decoder.maxReadMessageLength = pass.mostRequestBytes;
        if (requestStream) return next(metadata);
        const timeoutMs = quotas.requestTimeoutMs;
        lateness = setTimeout(
          () => refuse(new HeddleError({ code: 'REQUEST_TOO_SLOW', timeoutMs })),
          timeoutMs,
        ).unref();
        pass.inTurn(() => next(metadata));
      },
      onReceiveHalfClose(next) {
        isWhole = true;
        clearTimeout(lateness);
        pass?.arrived();
        next();
      },
      // It follows every ending.
      onCancel() {
        clearTimeout(lateness);
        pass?.end();
        if (!isWhole && !internals.stream.closed) setTimeout(() => internals.stream.close(), LINGER_MS).unref();
      },
    };
    return new grpc.ServerInterceptingCall(call, { start: (next) => next(listener) });
  };
}
