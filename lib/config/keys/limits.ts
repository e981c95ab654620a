import { integer, key } from '../key.ts';

export const limitKeys = {
  requestsPerSecond: key('heddle.limits.requests-per-second', integer(1), {
    fallback: '2000',
    about:
      "The requests that a daemon takes from one user, over all protocols together. Five seconds' worth may come at once.",
  }),
  connections: key('heddle.limits.connections-per-user', integer(1), {
    fallback: '1000',
    about: 'The connections that one user may have to a daemon.',
  }),
  calls: key('heddle.limits.calls-per-user', integer(1), {
    fallback: '1000',
    about: 'The calls and streams that one user may have open on a daemon.',
  }),
  applications: key('heddle.limits.applications-per-user', integer(1), {
    fallback: '5000',
    about: 'The applications that one user may have waiting or running, in all queues together.',
  }),
  strangers: key('heddle.limits.unidentified-connections', integer(1), {
    fallback: '2048',
    about: 'The connections that a daemon keeps of those that have shown no token. One more closes the oldest.',
  }),
  requestTimeoutMs: key('heddle.limits.request-timeout-ms', integer(100, 3_600_000), {
    fallback: '30000',
    about: 'How long a new connection has to begin a request, and a request has to arrive whole.',
  }),
};
