import { type Cause, HeddleError } from '../../../lib/reasons/reasons.ts';
import { isTooDeepJson, TOO_DEEP } from '../../../lib/text/nesting.ts';

/** What sets one API's bodies apart from another's. */
export interface JsonDialect {
  malformed(error: unknown): Cause;
  revive?(name: string, value: unknown): unknown;
}

/** A blank body is undefined, since stock clients name JSON as the type of an empty one too. */
export function parseJson(body: string, { malformed, revive }: JsonDialect): unknown {
  if (isTooDeepJson(body)) throw new HeddleError({ code: 'BAD_HTTP_REQUEST', detail: TOO_DEEP });
  // This also takes off a byte order mark.
  const json = body.trim();
  try {
    return json === '' ? undefined : JSON.parse(json, revive);
  } catch (error) {
    throw new HeddleError(malformed(error));
  }
}
