// The Unix accounts that containers run as.
import { execFile } from 'node:child_process';
import { stat } from 'node:fs/promises';
import { promisify } from 'node:util';
import type { Clock } from '../../../lib/clock.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import type { Account } from '../core/effects.ts';

/** Root runs the system's own programs, whatever the daemon's PATH says. */
export const SYSTEM_ENVIRONMENT = { PATH: '/usr/bin:/bin:/usr/sbin:/sbin', LC_ALL: 'C' };

/** Spares a directory server a question for each task. */
const REMEMBERED_MS = 10_000;
const LONGEST_LOOKUP_MS = 30_000;
const GETENT_NOT_FOUND = 2;

export interface AccountPolicy {
  leastUid: number;
  banned: readonly string[];
}

export type Command = [program: string, ...parameters: string[]];

/** A command that gives up root for good, and then runs `command`. It adds nothing but numbers. */
export const asAccount = ({ uid, gid, groups }: Account, ...command: Command): Command => [
  'setpriv',
  `--reuid=${uid}`,
  `--regid=${gid}`,
  `--groups=${groups.join(',')}`,
  '--',
  ...command,
];

export async function outputOf([program, ...parameters]: Command): Promise<string> {
  const options = { env: SYSTEM_ENVIRONMENT, cwd: '/', timeout: LONGEST_LOOKUP_MS, killSignal: 'SIGKILL' } as const;
  return (await promisify(execFile)(program, parameters, options)).stdout.trim();
}

export class Accounts {
  private readonly recent = new Map<string, Promise<Account>>();
  private expiresMs = 0;

  constructor(
    private readonly policy: AccountPolicy,
    private readonly clock: Clock,
  ) {}

  /** Rejects with a HeddleError if no container may run as this user. */
  find(user: string): Promise<Account> {
    if (this.clock.now() >= this.expiresMs) {
      this.recent.clear();
      this.expiresMs = this.clock.now() + REMEMBERED_MS;
    }
    const account = this.recent.get(user) ?? this.lookUp(user);
    this.recent.set(user, account);
    return account;
  }

  /** getent and id ask LDAP and the like too. */
  private async lookUp(user: string): Promise<Account> {
    const { leastUid, banned } = this.policy;
    if (banned.includes(user)) throw new HeddleError({ code: 'BANNED_ACCOUNT', user });
    const failed = (error: Error): never => {
      throw new HeddleError({ code: 'CANNOT_CHANGE_USER', detail: error.message });
    };
    const entry = await outputOf(['getent', 'passwd', '--', user]).catch((error) =>
      error.code === GETENT_NOT_FOUND ? '' : failed(error),
    );
    const [, name, uidText, gidText, home = ''] = /^([^:]*):[^:]*:(\d+):(\d+):[^:]*:([^:]*)/.exec(entry) ?? [];
    // getent takes a number for a user id, and some directories ignore letter case.
    if (name !== user) throw new HeddleError({ code: 'NO_UNIX_ACCOUNT', user });
    const [uid, gid] = [Number(uidText), Number(gidText)];
    if (uid < leastUid) throw new HeddleError({ code: 'SYSTEM_ACCOUNT', user, uid, leastUid });
    const groups = (await outputOf(['id', '-G', '--', user]).catch(failed)).split(' ').map(Number);
    const hasHome = (await stat(home).catch(() => undefined))?.uid === uid;
    return { uid, gid, groups, home: hasHome ? home : undefined };
  }
}
