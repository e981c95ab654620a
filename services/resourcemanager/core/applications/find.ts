import type { Principal } from '../../../../lib/auth/tokens.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import { type Right, requireRight } from '../access/rights.ts';
import type { Application, State } from '../state.ts';
import { canonicalId } from './ids.ts';

export function findApplication(state: State, id: string): Application {
  const application = state.applications.get(canonicalId(id));
  if (!application) throw new HeddleError({ code: 'UNKNOWN_APPLICATION', applicationId: id });
  return application;
}

export function applicationFor(state: State, principal: Principal, id: string, right: Right): Application {
  const application = findApplication(state, id);
  requireRight(state, principal, application, right);
  return application;
}
