// How a gRPC call ends, as its trailers say it.
import type { OutgoingHttpHeaders } from 'node:http2';
import { encode, toBuffer } from '../protocol/codec.ts';
import { Reason } from '../protocol/messages.ts';
import type { ReasonCode } from '../reasons/reasons.ts';
import { REASON_TRAILER } from './definitions.ts';

/** Those of gRPC's codes that a daemon answers with. */
export const Status = {
  OK: 0,
  DEADLINE_EXCEEDED: 4,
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

// Java's and Python's clients drop trailers over 8 KiB, and the call's status with them. These fit, once encoded.
const MOST_REASON_BYTES = 5000;
const MOST_KEY_BYTES = 300;
const MOST_REASON_TEXT_BYTES = 4500;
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
  const message = percentEncoded(failure.message);
  if (failure instanceof CallFailure) return { 'grpc-status': failure.status, 'grpc-message': message };
  const whole = encode(Reason, failure);
  const sent = whole.length <= MOST_REASON_BYTES ? whole : encode(Reason, abridged(failure));
  const usual = failure.retryable ? Status.UNAVAILABLE : Status.FAILED_PRECONDITION;
  return {
    'grpc-status': STATUS_OF_REASON[failure.code as ReasonCode] ?? usual,
    'grpc-message': message,
    [REASON_TRAILER]: toBuffer(sent).toString('base64'),
  };
}

/** As many whole characters as fit. */
function percentEncoded(text: string): string {
  let encoded = '';
  // The round trip mends half a surrogate pair, on which encodeURI would throw.
  for (const character of Buffer.from(text.slice(0, MOST_MESSAGE_CHARACTERS)).toString()) {
    const next = encodeURI(character);
    if (encoded.length + next.length > MOST_MESSAGE_CHARACTERS) break;
    encoded += next;
  }
  return encoded;
}

function abridged(reason: Reason): Reason {
  const message = withoutMiddle(reason.message, MOST_REASON_TEXT_BYTES);
  return { ...reason, message, key: withoutMiddle(reason.key, MOST_KEY_BYTES), facts: {} };
}

/** A message begins with the cause and ends with the fix. */
function withoutMiddle(text: string, mostBytes: number): string {
  const bytes = Buffer.from(text);
  if (bytes.length <= mostBytes) return text;
  return `${bytes.subarray(0, mostBytes / 2)} ... ${bytes.subarray(-mostBytes / 2)}`;
}
