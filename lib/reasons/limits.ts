// Limits that protect a daemon from its callers.
import { limitKeys as keys } from '../config/keys/limits.ts';
import { type Catalog, quoted } from './wording.ts';

const COUNTED = {
  requestsPerSecond: 'requests a second',
  connections: 'connections',
  calls: 'open calls',
};

export type Quota = keyof typeof COUNTED;

export const limitReasons = {
  /** Nothing was done, so the call may be made again. */
  OVER_QUOTA: (f: { caller: string; quota: Quota; limit: number; isFixed?: boolean }) => {
    const key = f.isFixed ? '' : keys[f.quota].name;
    const fix = `Try again shortly${key && `, or raise ${key}`}.`;
    return {
      message: `${quoted(f.caller)} is at the limit of ${f.limit} ${COUNTED[f.quota]}. ${fix}`,
      key,
      retryable: true,
    };
  },
  REQUEST_TOO_SLOW: (f: { timeoutMs: number }) => ({
    message: `The request did not arrive whole within ${f.timeoutMs} ms. Send it again, or raise ${keys.requestTimeoutMs.name}.`,
    key: keys.requestTimeoutMs.name,
    retryable: true,
  }),
  TOO_MANY_OWN_APPLICATIONS: (f: { user: string; limit: number }) => ({
    message: `${quoted(f.user)} may have ${f.limit} applications at once, and has them. Wait for one to end, or raise ${keys.applications.name}.`,
    key: keys.applications.name,
  }),
} satisfies Catalog;
