// Reaching a service, and being let in.
import { type Catalog, quoted } from './wording.ts';

const howToReach = (address: string) =>
  address.includes(',')
    ? ' Check that `heddle resourcemanager` runs on those hosts, and that the addresses are right.'
    : ' Start it with `heddle up`, or set HEDDLE_RM to where it runs.';

export const callReasons = {
  INTERNAL_ERROR: (f: { detail: string }) => ({
    message: `Internal error: ${f.detail}. This is a bug in Heddle; the daemon's log has more.`,
  }),
  UNREACHABLE: (f: { service: string; address: string; detail: string }) => ({
    message:
      `Cannot reach the ${f.service} at ${f.address} (${f.detail}).` +
      (f.service === 'ResourceManager' ? howToReach(f.address) : ''),
    retryable: true,
  }),
  STANDBY: (f: { address: string; problem?: string }) => ({
    message: f.problem
      ? `The ResourceManager at ${f.address} is a standby, and cannot take over. ${f.problem}`
      : `The ResourceManager at ${f.address} is a standby. List all of them in HEDDLE_RM, with commas between; if you have, none is active just now.`,
    retryable: true,
  }),
  STALE_RESOURCEMANAGER: (f: { epoch: number; newest: number }) => ({
    message: `This ResourceManager has epoch ${f.epoch}, and was replaced by one of epoch ${f.newest}. It is ignored.`,
    retryable: true,
  }),
  NO_MANAGER_IDS: () => ({
    message:
      'High availability is on, but no ResourceManagers are named. Set yarn.resourcemanager.ha.rm-ids, such as to rm1,rm2.',
    key: 'yarn.resourcemanager.ha.rm-ids',
  }),
  MESSAGE_TOO_LARGE: (f: { limitBytes: number }) => ({
    message: `The request or its answer is over the limit of ${f.limitBytes} bytes. Send or ask for less at once.`,
  }),
  CALL_UNSUPPORTED: (f: { service: string; address: string }) => ({
    message: `What runs at ${f.address} is not a Heddle ${f.service}, or is an older one. Check the address and port.`,
  }),
  PORT_IN_USE: (f: { address: string; key: string }) => ({
    message: `Cannot listen on ${f.address}: the port is in use. Stop what holds it, or set ${f.key} to a free one.`,
    key: f.key,
  }),
  CANNOT_LISTEN: (f: { address: string; key: string; detail: string }) => ({
    message: `Cannot listen on ${f.address} (${f.detail}). Set ${f.key} to an address of this machine.`,
    key: f.key,
  }),
  NO_TOKEN: () => ({
    message: 'This call needs a token. Set HEDDLE_TOKEN; `heddle env` prints one where the cluster was started.',
  }),
  BAD_TOKEN: () => ({
    message: "The token is not this cluster's, or was altered. `heddle env` prints the right one where it was started.",
  }),
  TOKEN_EXPIRED: (f: { expiredMs: number }) => ({
    message: `The token expired at ${new Date(f.expiredMs).toISOString()}. Ask an admin for a new one.`,
  }),
  ROLE_DENIED: (f: { user: string; role: string; operation: string; key?: string }) => ({
    message: `${quoted(f.user)} has the ${f.role} role, which may not call ${f.operation}. Use a token whose role may${f.key ? `, or have an admin name the user in ${f.key}` : ''}.`,
    key: f.key ?? '',
  }),
  NOT_OWNER: (f: { user: string; subject: string; key?: string; queueKey?: string }) => ({
    message: `${f.subject} does not belong to ${quoted(f.user)}. Only its owner or an admin may do this${f.key ? `, or someone named in its ${f.key} or in ${f.queueKey}` : ''}.`,
    key: f.key ?? '',
  }),
  WRONG_SUBJECT: (f: { subject: string; peer: string }) => ({
    message: `This token speaks for ${quoted(f.subject)}, not for ${quoted(f.peer)}. Use that one's own token.`,
  }),
  PEER_CONNECTED: (f: { peer: string }) => ({
    message: `Another process is connected as ${quoted(f.peer)}. Stop it, or give this node its own name.`,
    key: 'heddle.nodemanager.name',
    retryable: true,
  }),
  STREAM_BROKEN: (f: { detail: string }) => ({
    message: `The stream broke (${f.detail}), and will be opened again.`,
    retryable: true,
  }),
  MALFORMED_ID: (f: { text: string; example: string }) => ({
    message: `${quoted(f.text)} is not an id of the right kind. It should look like ${f.example}.`,
  }),
} satisfies Catalog;
