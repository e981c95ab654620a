import type { Log } from '../../lib/log.ts';
import type { KeyRecord } from '../../lib/protocol/messages.ts';
import { messageOf } from '../../lib/reasons/reasons.ts';
import { adoptKey } from '../../lib/system/credentials.ts';

interface Listeners {
  log: Log;
  tokensWritten(stateDirectory: string): void;
}

/** Writes the token files under the store's newest key. A full disk must not stop a takeover. */
export function followKey(stateDirectory: string, key: KeyRecord, { log, tokensWritten }: Listeners): void {
  try {
    if (adoptKey(stateDirectory, key)) tokensWritten(stateDirectory);
  } catch (error) {
    log.error({ keyId: key.id, reason: messageOf(error) }, 'the token files lack the newest key until a restart');
  }
}
