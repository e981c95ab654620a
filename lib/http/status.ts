import type { Log } from '../log.ts';
import { MOST_BODY_BYTES } from '../protocol/limits.ts';
import type { Reason } from '../protocol/messages.ts';
import { explain, HeddleError, hasCode, type ReasonCode, reasonOf } from '../reasons/reasons.ts';

const STATUS_OF_REASON: Partial<Record<ReasonCode, number>> = {
  NO_HTTP_TOKEN: 401,
  BAD_TOKEN: 401,
  TOKEN_EXPIRED: 401,
  TOKEN_REVOKED: 401,
  KEY_RETIRED: 401,
  ROLE_DENIED: 403,
  QUEUE_DENIED: 403,
  NOT_OWNER: 403,
  HOST_NOT_ALLOWED: 403,
  CROSS_SITE_REQUEST: 403,
  UNKNOWN_APPLICATION: 404,
  UNKNOWN_ATTEMPT: 404,
  UNKNOWN_CONTAINER: 404,
  UNKNOWN_NODE_NAME: 404,
  FAULT_ON_UNKNOWN_NODE: 404,
  NO_SUCH_LOG_FILE: 404,
  NO_LOGS_ON_NODE: 404,
  NOT_FOUND: 404,
  NODE_NOT_FOUND: 404,
  NO_SUCH_ROUTE: 404,
  OVER_QUOTA: 429,
  INTERNAL_ERROR: 500,
};

const httpStatusOf = ({ code, retryable }: Reason): number =>
  STATUS_OF_REASON[code as ReasonCode] ?? (retryable ? 503 : 400);

/** What to tell a caller whose request threw `error`. A bug is logged. */
export function refusalOf(error: unknown, log: Log): { status: number; reason: Reason } {
  if (error instanceof Error && 'statusCode' in error && error.statusCode === 413)
    return { status: 413, reason: explain({ code: 'MESSAGE_TOO_LARGE', limitBytes: MOST_BODY_BYTES }) };
  // Fastify's own refusals, such as of a body that is not JSON, carry their status.
  if (error instanceof Error && 'statusCode' in error && Number(error.statusCode) < 500)
    return { status: Number(error.statusCode), reason: explain({ code: 'BAD_HTTP_REQUEST', detail: error.message }) };
  if (!(error instanceof HeddleError)) log.error({ err: error }, 'a request failed');
  const reason = hasCode(error, 'NO_TOKEN') ? explain({ code: 'NO_HTTP_TOKEN' }) : reasonOf(error);
  return { status: httpStatusOf(reason), reason };
}
