import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Log } from '../../../lib/log.ts';
import { messageOf } from '../../../lib/reasons/reasons.ts';
import type { RpcChannel, Stub } from '../../../lib/rpc/client.ts';
import type { Service } from '../../../lib/rpc/definitions.ts';
import { writePrivately } from '../../../lib/system/credentials.ts';

/** The token that the node was started with, or the one that a rotation has put in its place. */
export class OwnToken {
  private token: string;
  private readonly path: string;
  /** A saved token stands in only for this one, so that an admin can always give the node another. */
  private readonly replaces: string;

  constructor(
    given: string,
    stateDirectory: string,
    private readonly log: Log,
  ) {
    this.path = join(stateDirectory, 'renewed.token');
    this.replaces = hash('sha256', given);
    const [replaces, renewed] = existsSync(this.path) ? readFileSync(this.path, 'utf8').split('\n') : [];
    this.token = (replaces === this.replaces && renewed) || given;
  }

  /** Each call carries the token of that moment. */
  stub<S extends Service>(channel: RpcChannel, service: S): Stub<S> {
    // A token that cannot be sent is refused now, and not at the first call.
    const names = Object.keys(channel.stub(service, this.token));
    const current = () => channel.stub(service, this.token) as Record<string, (...args: unknown[]) => unknown>;
    return Object.fromEntries(
      names.map((name) => [name, (...args: unknown[]) => current()[name]?.(...args)]),
    ) as Stub<S>;
  }

  renew(token: string): void {
    this.token = token;
    try {
      writePrivately(this.path, `${this.replaces}\n${token}\n`);
    } catch (error) {
      this.log.warn({ reason: messageOf(error) }, 'cannot save the renewed token, so a restart will need another');
    }
  }
}
