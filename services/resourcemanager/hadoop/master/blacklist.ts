// The hosts and racks that an AppMaster excludes, and the names that the core was last given for them.
import type { BlacklistRequest } from '../../../../lib/hadoop/messages.ts';
import { MOST_BLACKLISTED } from '../../../../lib/protocol/limits.ts';
import type { FromMaster } from '../../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import type { Hosts } from './hosts.ts';

const MOST_CHARACTERS = 1000;

export class Blacklist {
  private places = new Set<string>();
  private told = new Set<string>();

  change({ blacklistAdditions: additions, blacklistRemovals: removals }: BlacklistRequest): void {
    const places = new Set([...this.places, ...additions]);
    for (const place of removals) places.delete(place);
    if (places.size > MOST_BLACKLISTED || additions.some(({ length }) => length > MOST_CHARACTERS)) {
      const detail = `a blacklist holds at most ${MOST_BLACKLISTED} names of ${MOST_CHARACTERS} characters`;
      throw new HeddleError({ code: 'BAD_REQUEST', detail });
    }
    this.places = places;
  }

  /** What the core has yet to hear. A node that joins on an excluded host is news too. */
  news(hosts: Hosts): FromMaster[] {
    const names = new Set(hosts.namesAt(this.places));
    const additions = [...names].filter((name) => !this.told.has(name));
    const removals = [...this.told].filter((name) => !names.has(name));
    this.told = names;
    return additions.length + removals.length > 0 ? [{ $case: 'blacklist', value: { additions, removals } }] : [];
  }

  /** As of the last `news`. */
  excludes(node: string, hosts: Hosts): boolean {
    return this.told.has(node) || this.told.has(hosts.report(node)?.description?.rack ?? node);
  }
}
