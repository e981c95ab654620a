// Lets a gRPC call's requests in, as far as its pass allows.
import { explain } from '../reasons/reasons.ts';
import type { Pass } from './quotas.ts';
import type { ServerCall } from './server-call.ts';
import { CallFailure, Status } from './status.ts';

const notOneRequest = () => new CallFailure(Status.UNIMPLEMENTED, 'This method takes exactly one request');

/** For a method that takes one request. It waits unread for its turn, and must be here whole within `timeoutMs`. */
export function readOne<Request>(
  call: ServerCall<Request>,
  pass: Pass,
  timeoutMs: number,
  arrived: (request: Request) => void,
): void {
  const lateness = setTimeout(() => call.end(explain({ code: 'REQUEST_TOO_SLOW', timeoutMs })), timeoutMs).unref();
  call.whenOver(() => clearTimeout(lateness));
  let only: Request | undefined;
  const message = (request: Request) => {
    if (only === undefined) only = request;
    else call.end(notOneRequest());
  };
  const end = () => {
    const request = only;
    only = undefined;
    clearTimeout(lateness);
    pass.arrived();
    if (request === undefined) call.end(notOneRequest());
    else arrived(request);
  };
  pass.inTurn(() => call.read(pass.mostRequestBytes, { message, end }));
}
