import type { Reason } from '../protocol/messages.ts';
import type { ReasonCode } from '../reasons/reasons.ts';

const STATUS_OF_REASON: Partial<Record<ReasonCode, number>> = {
  NO_TOKEN: 401,
  BAD_TOKEN: 401,
  TOKEN_EXPIRED: 401,
  ROLE_DENIED: 403,
  NOT_OWNER: 403,
  UNKNOWN_APPLICATION: 404,
  UNKNOWN_CONTAINER: 404,
  INTERNAL_ERROR: 500,
};

export const httpStatusOf = ({ code, retryable }: Reason): number =>
  STATUS_OF_REASON[code as ReasonCode] ?? (retryable ? 503 : 400);
