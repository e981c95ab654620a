import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { HeddleError, messageOf } from '../reasons/reasons.ts';

export function makeTemporaryDirectory(prefix: string): string {
  try {
    return mkdtempSync(join(tmpdir(), prefix));
  } catch (error) {
    throw new HeddleError({ code: 'TMPDIR_UNUSABLE', path: tmpdir(), detail: messageOf(error) });
  }
}
