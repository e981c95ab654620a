// Hadoop's table of requests, as the core's asks. The rows of one priority, request id and size make one ask:
// the `*` row has its count and label, and rows that name a host or a rack say where it would like to run.
import type { ResourceRequest } from '../../../../lib/hadoop/messages.ts';
import { fromHadoopResource } from '../../../../lib/hadoop/records.ts';
import { MOST_ASKED, MOST_EXPRESSION_CHARACTERS } from '../../../../lib/protocol/limits.ts';
import { Ask } from '../../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import { amountsOf, type Resource } from '../../../../lib/resources.ts';
import type { Hosts } from './hosts.ts';
import { inSteps, type Steps } from './steps.ts';

const ANYWHERE = '*';
const MOST_ROWS = 100_000;
const MOST_PLACE_CHARACTERS = 1000;
const MOST_KEY_CHARACTERS = 1000;

interface Group {
  askId: number;
  requestId: string;
  priority: number;
  resource: Resource;
  /** What the AppMaster last asked for, less what it has been handed since. */
  wanted: number;
  /** The grants for this ask id that have been dealt with. */
  grantsSeen: number;
  /** Only those with a count. */
  rows: Map<string, Pick<ResourceRequest, 'nodeLabelExpression' | 'relaxLocality'>>;
}

/** What makes rows one group. */
type Identity = Pick<Group, 'priority' | 'requestId' | 'resource'> & { key: string };

const isRack = (place: string) => place.startsWith('/');

const badAsk = (detail: string) => new HeddleError({ code: 'BAD_REQUEST', detail });

export class AskTable {
  private readonly byKey = new Map<string, Group>();
  private readonly byAskId = new Map<number, Group>();
  /** Some AppMasters give each request an id of its own, and the core keeps every ask id for the whole session. */
  private readonly spare: Pick<Group, 'askId' | 'grantsSeen'>[] = [];
  private readonly emptied = new Set<string>();
  private rowCount = 0;

  /** Returns the asks that the rows change. If it throws, nothing has changed. */
  *change(rows: readonly ResourceRequest[], hosts: Hosts): Steps<Ask[]> {
    const changed = new Set<Group>();
    yield* inSteps(yield* this.checked(rows), ([row, identity]) => {
      const { resourceName: place = ANYWHERE, numContainers: count = 0, nodeLabelExpression, relaxLocality } = row;
      const [{ key }, group] = [identity, this.groupOf(identity)];
      this.rowCount -= group.rows.size;
      if (count > 0) group.rows.set(place, { nodeLabelExpression, relaxLocality });
      else group.rows.delete(place);
      this.rowCount += group.rows.size;
      if (place === ANYWHERE) group.wanted = count;
      if (group.rows.size === 0) this.emptied.add(key);
      else this.emptied.delete(key);
      changed.add(group);
    });
    return yield* inSteps(changed, (group) => askOf(group, hosts));
  }

  /** Counts a grant. Returns its request's id, or undefined if the AppMaster has since asked for fewer. */
  take(askId: number): string | undefined {
    const group = this.byAskId.get(askId);
    if (!group) return undefined;
    group.grantsSeen++;
    if (group.wanted === 0) return undefined;
    group.wanted--;
    return group.requestId;
  }

  /** Counts a grant that will not do. Returns the ask for one in its place. */
  askAgain(askId: number, hosts: Hosts): Ask {
    const group = this.byAskId.get(askId);
    if (!group) return Ask.create({ id: askId });
    group.grantsSeen++;
    return askOf(group, hosts);
  }

  /** Call when no grant is on its way for an ask that was withdrawn. */
  sweep(): void {
    for (const key of this.emptied) {
      const { askId, grantsSeen } = this.byKey.get(key) as Group;
      this.byKey.delete(key);
      this.byAskId.delete(askId);
      this.spare.push({ askId, grantsSeen });
    }
    this.emptied.clear();
  }

  private *checked(rows: readonly ResourceRequest[]): Steps<(readonly [ResourceRequest, Identity])[]> {
    const tooMany = () => badAsk(`it has over ${MOST_ROWS} resource requests open`);
    if (rows.length > MOST_ROWS) throw tooMany();
    const newKeys = new Set<string>();
    let { rowCount } = this;
    const identified = yield* inSteps(rows, (row) => {
      const { numContainers: count = 0, resourceName: place = ANYWHERE, nodeLabelExpression: label = '' } = row;
      const identity = identify(row);
      const { key } = identity;
      if (count < 0 || count > MOST_ASKED)
        throw badAsk(`it asks for ${count} containers, and a count is from 0 to ${MOST_ASKED}`);
      if (place.length > MOST_PLACE_CHARACTERS) throw badAsk(`it names a host of ${place.length} characters`);
      if (label.length > MOST_EXPRESSION_CHARACTERS)
        throw badAsk(`its label expression has over ${MOST_EXPRESSION_CHARACTERS} characters`);
      if (key.length > MOST_KEY_CHARACTERS) throw badAsk('it names too many resource types, or too long a one');
      const group = this.byKey.get(key);
      if (!group) newKeys.add(key);
      if (count > 0 && !group?.rows.has(place)) rowCount++;
      return [row, identity] as const;
    });
    // A group with no rows stays until a sweep, which a call that the core refuses never reaches.
    if (Math.max(rowCount, this.byKey.size + newKeys.size) > MOST_ROWS) throw tooMany();
    return identified;
  }

  private groupOf({ key, priority, requestId, resource }: Identity): Group {
    let group = this.byKey.get(key);
    if (!group) {
      const { askId, grantsSeen } = this.spare.pop() ?? { askId: this.byAskId.size, grantsSeen: 0 };
      group = { askId, grantsSeen, priority, requestId, resource, wanted: 0, rows: new Map() };
      this.byKey.set(key, group);
      this.byAskId.set(group.askId, group);
    }
    return group;
  }
}

function identify({ priority: given, allocationRequestId: requestId = '-1', capability }: ResourceRequest): Identity {
  const priority = given?.priority ?? 0;
  const resource = fromHadoopResource(capability);
  return { key: `${priority} ${requestId} ${amountsOf(resource).sort().join()}`, priority, requestId, resource };
}

function askOf({ askId: id, wanted: count, grantsSeen, priority, resource, rows }: Group, hosts: Hosts): Ask {
  const anywhere = rows.get(ANYWHERE);
  const places = [...rows.keys()].filter((place) => place !== ANYWHERE);
  return Ask.create({
    id,
    count,
    grantsSeen,
    priority,
    resource,
    labelExpression: anywhere?.nodeLabelExpression,
    preferredNodes: hosts.namesAt(places.filter((place) => !isRack(place))),
    // A rack's row that does not relax only leads to its hosts' rows.
    preferredRacks: places.filter((place) => isRack(place) && rows.get(place)?.relaxLocality !== false),
    onlyPreferred: anywhere?.relaxLocality === false,
  });
}
