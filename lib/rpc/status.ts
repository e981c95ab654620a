// How a gRPC call ends, as its trailers say it.
import type { OutgoingHttpHeaders } from 'node:http2';
import { encode, toBuffer } from '../protocol/codec.ts';
import { Reason } from '../protocol/messages.ts';
import type { ReasonCode } from '../reasons/reasons.ts';
import { REASON_TRAILER } from './definitions.ts';

/** Those of gRPC's codes that a daemon answers with. */
export const Status = {
  OK: 0,
  NOT_FOUND: 5,
  PERMISSION_DENIED: 7,
  RESOURCE_EXHAUSTED: 8,
  FAILED_PRECONDITION: 9,
  UNIMPLEMENTED: 12,
  INTERNAL: 13,
  UNAVAILABLE: 14,
  UNAUTHENTICATED: 16,
} as const;

const STATUS_OF_REASON: Partial<Record<ReasonCode, number>> = {
  NO_TOKEN: Status.UNAUTHENTICATED,
  BAD_TOKEN: Status.UNAUTHENTICATED,
  TOKEN_EXPIRED: Status.UNAUTHENTICATED,
  TOKEN_REVOKED: Status.UNAUTHENTICATED,
  KEY_RETIRED: Status.UNAUTHENTICATED,
  ROLE_DENIED: Status.PERMISSION_DENIED,
  QUEUE_DENIED: Status.PERMISSION_DENIED,
  NOT_OWNER: Status.PERMISSION_DENIED,
  OVER_QUOTA: Status.RESOURCE_EXHAUSTED,
  INTERNAL_ERROR: Status.INTERNAL,
};

// HTTP/2 peers drop trailers that are too long, and the call's status with them.
const MOST_TRAILER_BYTES = 6000;
const MOST_MESSAGE_CHARACTERS = 1000;

/** A failure in gRPC's own terms, which has no Reason. */
export class CallFailure extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function trailersOf(failure: Reason | CallFailure | undefined): OutgoingHttpHeaders {
  if (!failure) return { 'grpc-status': Status.OK };
  // The round trip mends a character that was cut in two, on which encodeURI would throw.
  const message = encodeURI(Buffer.from(failure.message.slice(0, MOST_MESSAGE_CHARACTERS)).toString());
  if (failure instanceof CallFailure) return { 'grpc-status': failure.status, 'grpc-message': message };
  const whole = encode(Reason, failure);
  const sent = whole.length <= MOST_TRAILER_BYTES ? whole : encode(Reason, { ...failure, facts: {} });
  const usual = failure.retryable ? Status.UNAVAILABLE : Status.FAILED_PRECONDITION;
  return {
    'grpc-status': STATUS_OF_REASON[failure.code as ReasonCode] ?? usual,
    'grpc-message': message,
    [REASON_TRAILER]: toBuffer(sent).toString('base64'),
  };
}
