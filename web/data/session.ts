import type { Identity } from '../../lib/dashboard/api.ts';
import { call, isSignedOut, Refused, token } from './api.ts';
import { Cell, useCell } from './cell.ts';
import { recall, remember } from './preferences.ts';

/** Undefined until the ResourceManager has said; `nobody` if it lets no one read without a token. */
export const identity = new Cell<Identity | 'nobody' | undefined>(undefined);

/** Why the last token was given up, if it was refused. */
export const tokenProblem = new Cell<string | undefined>(undefined);

function keep(value: string | undefined): void {
  if (value !== undefined) tokenProblem.set(undefined);
  remember('token', value);
  token.set(value);
}

/** Takes a bare token, the sign-in link, or what `heddle env` prints. */
function tokenIn(text: string): string | undefined {
  const [, found = text.trim()] = /(?:#token=|HEDDLE_TOKEN=)['"]?([^\s'"&;]+)/.exec(text) ?? [];
  return /^[!-~]+$/.test(found) ? found : undefined;
}

export async function signIn(text: string): Promise<void> {
  const bearer = tokenIn(text);
  if (!bearer) throw new Refused(401, { code: 'BAD_TOKEN', message: 'That is not a token.', retryable: false });
  identity.set(await call<Identity>('/whoami', { bearer }));
  keep(bearer);
}

export function signOut(): void {
  keep(undefined);
  identity.set(undefined);
}

/** Asks who the reader is. A refused token is given up, since the cluster may still be read without one. */
export async function identify(signal: AbortSignal): Promise<void> {
  try {
    identity.set(await call<Identity>('/whoami', { signal }));
  } catch (error) {
    if (!isSignedOut(error)) throw error;
    if (token.value === undefined) identity.set('nobody');
    else {
      tokenProblem.set(error.message);
      signOut();
    }
  }
}

function takeTokenFromAddress(): void {
  if (!location.hash.startsWith('#token=')) return;
  const given = tokenIn(location.hash);
  history.replaceState(null, '', location.pathname + location.search);
  if (given) keep(given);
}

export function startSession(): void {
  takeTokenFromAddress();
  addEventListener('hashchange', takeTokenFromAddress);
  // Signing in or out in one tab does so in all.
  addEventListener('storage', () => token.set(recall('token')));
}

/** By the reader's role. An application's report says what they may do to that one. */
export function useMay(action: keyof Identity['may']): boolean {
  const reader = useCell(identity);
  return typeof reader === 'object' && reader.may[action];
}
