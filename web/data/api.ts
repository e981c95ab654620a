import { API_PREFIX, type Refusal } from '../../lib/dashboard/api.ts';
import type { Reason } from '../../lib/protocol/messages.ts';
import { Cell } from './cell.ts';
import { recall } from './preferences.ts';

export const token = new Cell(recall('token'));

/** The ResourceManager answered, and said no. */
export class Refused extends Error {
  constructor(
    readonly status: number,
    readonly reason: Pick<Reason, 'code' | 'message' | 'retryable'>,
  ) {
    super(reason.message);
  }
}

export const isSignedOut = (error: unknown): error is Refused => error instanceof Refused && error.status === 401;

export const messageOf = (error: unknown): string =>
  error instanceof Refused ? error.message : 'The ResourceManager cannot be reached.';

interface Options {
  method?: 'POST' | 'DELETE';
  body?: unknown;
  signal?: AbortSignal;
  bearer?: string;
}

export async function request(path: string, options: Options = {}, triesLeft = 10): Promise<Response> {
  const { method, body, signal, bearer = token.value } = options;
  const headers = new Headers();
  if (bearer) headers.set('authorization', `Bearer ${bearer}`);
  if (body !== undefined) headers.set('content-type', 'application/json');
  const response = await fetch(API_PREFIX + path, {
    method,
    headers,
    signal,
    body: JSON.stringify(body),
    cache: 'no-store',
  });
  if (response.ok) return response;
  // Over the user's quota, nothing was done.
  if (response.status === 429 && triesLeft > 0) {
    await pause(1000, signal);
    return request(path, options, triesLeft - 1);
  }
  // A proxy's error page is no refusal.
  const refusal: Partial<Refusal> = await response.json();
  throw refusal.error?.message ? new Refused(response.status, refusal.error) : new Error(response.statusText);
}

export const call = async <Answer>(path: string, options?: Options): Promise<Answer> =>
  (await request(path, options)).json();

export async function* chunksOf({ body }: Response): AsyncGenerator<Uint8Array> {
  const reader = body?.getReader();
  for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) yield next.value;
}

/** Ends early if `signal` aborts. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : ms);
    signal?.addEventListener('abort', end);
  });
}
