import { spawn } from 'node:child_process';
import type { Cancel } from '../../../lib/clock.ts';

/** Its input ends when the daemon does, however that happens. */
const GUARD = 'read _ || kill -s KILL -- "-$1"';

/** Until it is cancelled, has a process group killed if the daemon dies. Nothing else would enforce its timeout. */
export function killIfOrphaned(group: number): Cancel {
  try {
    const guard = spawn('/bin/sh', ['-c', GUARD, 'heddle-health-guard', String(group)], {
      env: {},
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    guard.on('error', () => {});
    return () => void guard.kill('SIGKILL');
  } catch {
    // A machine that cannot fork still gets its check.
    return () => {};
  }
}
