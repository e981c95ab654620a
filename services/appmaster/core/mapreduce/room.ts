// How maps and reduces share the job's room. Reducers wait for maps, so they must never keep one from running.
import type { News } from '../../../../client/master/master-client.ts';
import type { Configuration } from '../../../../lib/config/configuration.ts';
import { reduceKeys } from '../../../../lib/config/keys/stages.ts';
import type { ClusterView } from '../../../../lib/protocol/messages.ts';
import { explain } from '../../../../lib/reasons/reasons.ts';
import type { Outbox } from '../outbox.ts';
import type { Stage } from '../stage.ts';
import type { Attempt } from '../task.ts';
import { isShuffling, type Ledger } from './ledger.ts';

// The ResourceManager grants at once what it can, so an ask that has stood this long has no room, whatever the cause.
const SETTLE_MS = 1000;
const ALL = Number.POSITIVE_INFINITY;

export interface Side {
  stage: Stage;
  ledger: Ledger;
}

export class Room {
  private readonly rules: Record<'slowStart' | 'rampUpLimit' | 'preemptionLimit' | 'patienceMs', number>;
  private view: ClusterView | undefined;
  /** The nodes that each could run on, blacklist aside. */
  private mapNodes = new Set<string>();
  private reduceNodes: readonly string[] = [];
  private sharesNodes = false;
  private hasStarted = false;
  /** Since when maps have been asked for in vain. */
  private starvedSinceMs: number | undefined;
  /** Until no map waits, the room that reducers gave up is not theirs to ask for. */
  private hasGivenWay = false;
  /** The containers that have been given up, and have yet to end. */
  private readonly leaving = new Set<string>();
  /** No map has had a container since reducers last gave way. */
  private wasInVain = false;

  constructor(
    private readonly maps: Side,
    private readonly reduces: Side,
    configuration: Configuration,
    private readonly outbox: Outbox,
  ) {
    this.rules = {
      slowStart: configuration.get(reduceKeys.slowStart),
      rampUpLimit: configuration.get(reduceKeys.rampUpLimit),
      preemptionLimit: configuration.get(reduceKeys.preemptionLimit),
      patienceMs: SETTLE_MS + 1000 * configuration.get(reduceKeys.preemptionDelaySeconds),
    };
  }

  onNews(news: News): void {
    const { backlog } = this.maps.stage;
    if (news.$case === 'view') this.view = news.value;
    if (news.$case === 'askNodes') {
      if (backlog.owns(news.value.askId)) this.mapNodes = new Set(news.value.nodes);
      else this.reduceNodes = news.value.nodes;
      this.sharesNodes = this.reduceNodes.some((node) => this.mapNodes.has(node));
    }
    if (news.$case === 'grant' && backlog.owns(news.value.askId)) {
      this.starvedSinceMs = undefined;
      this.wasInVain = false;
    }
    if (news.$case === 'completion' && this.leaving.delete(news.value.id)) this.starvedSinceMs = undefined;
    if (news.$case === 'registered') {
      // The asks are new to this session, and endings from the last one will not be told.
      this.starvedSinceMs = undefined;
      this.leaving.clear();
    }
  }

  /** How many reducers may run now. */
  mostReducers(): number {
    const { stage, ledger } = this.maps;
    const done = stage.succeeded + stage.failed;
    // Hadoop's product is of 32-bit floats, in which 0.07 of 100 is not above 7.
    this.hasStarted ||=
      this.reduces.ledger.partitions.size > 0 ||
      done >= Math.ceil(Math.fround(Math.fround(this.rules.slowStart) * stage.tasks.length));
    if (!this.hasStarted) return 0;
    if (stage.waiting === 0) {
      this.hasGivenWay = false;
      return ALL;
    }
    if (ledger.partitions.size === 0) return 0;
    if (!this.competes()) return ALL;
    if (this.hasGivenWay || stage.running.size === 0) return 0;
    const totalMb = this.totalMb();
    const share = Math.min(done / stage.tasks.length, this.rules.rampUpLimit);
    const { runningLimit } = stage.work;
    const wanted = Math.min(stage.running.size + stage.waiting, runningLimit > 0 ? runningLimit : ALL);
    const allowedMb = Math.max(totalMb * share, totalMb - wanted * ledger.size.memoryMb);
    return Math.floor(allowedMb / this.reduces.ledger.size.memoryMb);
  }

  /** Call once the maps have been asked for. Stops the reducers that stand in their way. */
  giveWay(): void {
    const { backlog, running } = this.maps.stage;
    const nowMs = this.outbox.now();
    // A first attempt can wait for a running map's container, as it did when the reducers were let in.
    const isStarved = running.size === 0 ? backlog.asked() > 0 : backlog.asked('retries') > 0 && !this.wasInVain;
    if (!isStarved || this.reduces.stage.running.size === 0 || this.view?.recovering !== false) {
      this.starvedSinceMs = undefined;
      return;
    }
    this.starvedSinceMs ??= nowMs;
    const atMs = this.starvedSinceMs + this.rules.patienceMs;
    if (atMs > nowMs) this.outbox.add({ kind: 'wake', atMs });
    if (atMs > nowMs || this.leaving.size > 0) return;
    for (const reducer of this.victims()) {
      this.leaving.add(reducer.containerId);
      this.reduces.stage.kill(reducer, explain({ code: 'REDUCER_PREEMPTED' }).message);
      this.hasGivenWay = true;
      this.wasInVain = true;
    }
  }

  /** Those with the least progress, among those whose room a map could use. */
  private victims(): Attempt[] {
    const { stage, ledger } = this.maps;
    const { running: reports, size } = this.reduces.ledger;
    const share = Math.max(Math.floor((this.totalMb() * this.rules.preemptionLimit) / ledger.size.memoryMb), 1);
    const places = Math.min(share - stage.running.size, stage.backlog.asked());
    const perPlace = Math.ceil(ledger.size.memoryMb / size.memoryMb);
    const progressOf = ({ containerId }: Attempt) => reports.get(containerId)?.note?.progress ?? 0;
    // One that has every map's output will end by itself.
    const reducers = [...this.reduces.stage.running.values()]
      .filter(({ containerId }) => isShuffling(reports.get(containerId) ?? { partition: '' }))
      .sort((a, b) => progressOf(a) - progressOf(b) || b.startedMs - a.startedMs);
    const suits = (node: string) =>
      this.mapNodes.has(node) && !stage.blacklist.shuns(node) && stage.backlog.accepts(node);
    if (places <= 0 || ![...this.mapNodes].some(suits)) return [];

    const wanted = Math.ceil((places * ledger.size.memoryMb) / size.memoryMb);
    const groups = groupsOnNodes(
      reducers.filter(({ node }) => suits(node)),
      perPlace,
    );
    const whole = groups.filter(({ length }) => length === perPlace);
    if (whole.length > 0) return whole.slice(0, perPlace > 1 ? places : wanted).flat();
    // With what is free beside them, fewer may be enough.
    const [largest] = groups.sort((a, b) => b.length - a.length);
    if (largest) return largest;
    // On a node that maps cannot use, a reducer is in the way only by what it takes of the queue's or user's limit.
    const lackingMb = ledger.size.memoryMb - this.headroomMb();
    return reducers
      .filter((reducer) => this.isAmongMaps(reducer))
      .slice(0, Math.max(Math.ceil(lackingMb / size.memoryMb), 0));
  }

  private competes(): boolean {
    const { partitions } = this.maps.ledger;
    // Until a reducer has run, only the headroom's partitions say where one might.
    const others = Object.keys(this.view?.headroom ?? {}).filter((partition) => !partitions.has(partition));
    const seen = [...this.reduces.ledger.partitions];
    return this.sharesNodes || others.length === 0 || seen.some((partition) => partitions.has(partition));
  }

  private isAmongMaps({ containerId }: Attempt): boolean {
    return this.maps.ledger.partitions.has(this.reduces.ledger.running.get(containerId)?.partition ?? '');
  }

  private headroomMb(): number {
    let totalMb = 0;
    for (const partition of this.maps.ledger.partitions) totalMb += this.view?.headroom[partition]?.memoryMb ?? 0;
    return totalMb;
  }

  /** What the job's tasks hold, or could be given, where maps run. */
  private totalMb(): number {
    const { maps, reduces } = this;
    const reducers = [...reduces.stage.running.values()].filter((reducer) => this.isAmongMaps(reducer)).length;
    return (
      this.headroomMb() + maps.stage.running.size * maps.ledger.size.memoryMb + reducers * reduces.ledger.size.memoryMb
    );
  }
}

/** Groups of at most `size` attempts that share a node, in the order of their first. */
function groupsOnNodes(attempts: readonly Attempt[], size: number): Attempt[][] {
  const groups: Attempt[][] = [];
  const filling = new Map<string, Attempt[]>();
  for (const attempt of attempts) {
    const group = filling.get(attempt.node);
    if (group && group.length < size) group.push(attempt);
    else {
      const fresh = [attempt];
      filling.set(attempt.node, fresh);
      groups.push(fresh);
    }
  }
  return groups;
}
