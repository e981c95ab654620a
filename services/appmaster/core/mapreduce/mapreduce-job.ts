import type { News } from '../../../../client/master/master-client.ts';
import { mapKeys, mapReduceMasterKeys, reduceKeys } from '../../../../lib/config/keys/stages.ts';
import { taskKeys } from '../../../../lib/config/keys/task.ts';
import { parseTaskAttemptId, type TaskType } from '../../../../lib/ids.ts';
import { formatIndexRanges } from '../../../../lib/job/index-ranges.ts';
import { ExitStatus } from '../../../../lib/protocol/exit-status.ts';
import type { Grant, JobProgress, Reason, MapReduceJob as Shape } from '../../../../lib/protocol/messages.ts';
import { type Cause, explain } from '../../../../lib/reasons/reasons.ts';
import { NOTHING } from '../../../../lib/resources.ts';
import { chooseBlacklist } from '../blacklist/choose.ts';
import { type Briefing, Job, keptOf } from '../job.ts';
import { Stage } from '../stage.ts';
import type { Task } from '../task.ts';
import { type Claim, Committer, type OutputRules } from './committer.ts';
import { Counters } from './counters.ts';
import { isShuffling, Ledger, noteIn } from './ledger.ts';
import { MapOutputs, undoneMaps } from './map-outputs.ts';
import { Room, type Side } from './room.ts';
import { stageWork } from './stage-work.ts';

/** Maps, then reduces, then the commit of their output. */
export class MapReduceJob extends Job {
  protected readonly stages: readonly Stage[];
  private readonly maps: Side & { mostFailed: number };
  private readonly reduces: Side & { mostFailed: number };
  /** The stage whose tasks write the output. */
  private readonly last: Side & { mostFailed: number };
  private readonly outputs: MapOutputs;
  private readonly room: Room;
  private readonly committer: Committer | undefined;
  private claim: Claim | undefined;
  private readonly counters: Counters;
  /** The maps that running reducers were told not to wait for. They are worded when a reducer first needs them. */
  private skipped: { count: number; indices?: string } = { count: 0 };
  private hasSucceeded = false;

  constructor(shape: Shape, briefing: Briefing) {
    super(briefing.outbox);
    const { id, configuration, outbox } = briefing;
    const blacklistFor = chooseBlacklist(id.applicationId, configuration, outbox);
    // A reducer that has yet to start will need every output.
    const pardons = (map: Task) => this.reduces.stage.waiting === 0 && this.outputs.pardon(map);
    const sideOf = (type: TaskType) => {
      const work = stageWork(type, shape, briefing, () => this.skippedIndices());
      const ledger = new Ledger(type, work.ask.resource ?? NOTHING, outbox, this.counters);
      const stage = new Stage(id, { ...work, observer: ledger, pardons }, blacklistFor(type, work.attempts), outbox);
      const percent = configuration.get((type === 'm' ? mapKeys : reduceKeys).failuresPercent);
      return { stage, ledger, mostFailed: Math.floor((percent * stage.tasks.length) / 100) };
    };
    const mostCounters = configuration.get(taskKeys.mostCounters);
    this.counters = new Counters({ m: shape.mapCount, r: shape.reduceCount }, mostCounters);
    this.maps = sideOf('m');
    this.reduces = sideOf('r');
    this.last = shape.reduceCount > 0 ? this.reduces : this.maps;
    this.stages = [this.maps.stage, this.reduces.stage];
    this.outputs = new MapOutputs(this.maps.stage, this.maps.ledger);
    this.room = new Room(this.maps, this.reduces, configuration, outbox);
    this.inherit(briefing);
    this.committer = shape.outputDirectory ? new Committer(this.outputRules(shape, briefing)) : undefined;
    if (!this.committer) this.claim = 'open';
    else
      outbox.perform(this.committer.claim(), (claim) => {
        this.claim = claim;
      });
  }

  override onNews(news: News): void {
    if (this.isDecided) return;
    if (news.$case === 'note') this.onNote(news.value.containerId, news.value.note);
    if (news.$case === 'node') this.outputs.onNode(news.value.node, news.value.state);
    this.room.onNews(news);
    super.onNews(news);
  }

  override abandon(done: () => void): void {
    this.isDecided = true;
    if (this.committer) this.outbox.perform(this.committer.abort(), done);
    else done();
  }

  /** A map may have lost its place since this reducer was asked for, and would only take it back. */
  protected override onGrant(grant: Grant): void {
    const { backlog, running } = this.reduces.stage;
    if (backlog.owns(grant.askId) && running.size >= this.room.mostReducers())
      this.outbox.add({ kind: 'release', containerId: grant.containerId });
    else super.onGrant(grant);
  }

  protected decide(): void {
    const { maps, reduces, claim } = this;
    if (claim === undefined) return;
    const needsMaps =
      this.last === maps || reduces.stage.waiting > 0 || [...reduces.ledger.running.values()].some(isShuffling);
    if (needsMaps && this.last === reduces) this.outputs.rerun();
    const failure = claim === 'committing' ? undefined : this.failure(claim);
    if (failure || claim === 'committing' || this.last.stage.isDone) {
      this.conclude(failure);
      return;
    }
    this.skipFailedMaps();
    maps.stage.ask(needsMaps ? undefined : 0);
    if (this.last === reduces) {
      this.room.giveWay();
      reduces.stage.ask(this.room.mostReducers());
    }
    this.reportProgress();
  }

  protected conclude(failure: Reason | undefined): void {
    const { committer, outbox } = this;
    this.isDecided = true;
    // Withdraws the asks, as a commit can take a while.
    for (const { backlog } of this.stages)
      for (const ask of backlog.asks([], 0, false)) outbox.add({ kind: 'ask', ask });
    const end = (reason: Reason | undefined) => {
      this.hasSucceeded = !reason;
      this.finish(reason, { counters: this.totals() });
    };
    if (!committer) end(failure);
    else if (failure) outbox.perform(committer.abort(), () => end(failure));
    else {
      const attemptIds = this.last.ledger.chosen().map(({ id }) => id);
      outbox.perform(committer.commit(attemptIds), (cause) => (cause ? this.conclude(explain(cause)) : end(undefined)));
    }
  }

  protected override progress(): JobProgress {
    const { maps, reduces, hasSucceeded } = this;
    const counts = super.progress();
    const fractionOf = (side: typeof maps) => (hasSucceeded ? 1 : side.ledger.fractionOf(side.stage, side.mostFailed));
    const mapFraction = fractionOf(maps);
    const reduceFraction = this.last === maps ? 0 : fractionOf(reduces);
    return {
      ...counts,
      // A map that was running again when the last reducer ended has done its work.
      succeeded: hasSucceeded ? counts.total - counts.failed : counts.succeeded,
      fraction: this.last === maps ? mapFraction : (mapFraction + reduceFraction) / 2,
      mapFraction,
      reduceFraction,
    };
  }

  private inherit(briefing: Briefing): void {
    const kept = keptOf(briefing);
    this.maps.stage.begin(kept.containers, undoneMaps(kept));
    this.reduces.stage.begin(kept.containers);
    for (const { id, state, note } of kept.containers) if (state !== 'COMPLETE' && note) this.onNote(id, note);
    this.announce(briefing.id.attempt, kept.containers);
  }

  private outputRules({ outputDirectory }: Shape, { id, node, configuration, inheritance }: Briefing): OutputRules {
    const { stage, mostFailed } = this.last;
    const attempts = inheritance.containers.flatMap(({ tag, exitStatus }) => {
      const parts = parseTaskAttemptId(tag);
      return parts ? [{ ...parts, exitStatus }] : [];
    });
    const written = attempts.filter(
      ({ type, exitStatus }) => type === stage.work.type && exitStatus === ExitStatus.SUCCESS,
    );
    const isComplete = new Set(written.map(({ task }) => task)).size >= stage.tasks.length - mostFailed;
    return {
      directory: outputDirectory,
      applicationId: id.applicationId,
      masterAttempt: id.attempt,
      node,
      marksSuccess: configuration.get(mapReduceMasterKeys.marksSuccess),
      past: attempts.length === 0 ? 'nothing' : isComplete ? 'complete' : 'ran',
    };
  }

  private onNote(containerId: string, bytes: Uint8Array): void {
    const report = this.maps.ledger.running.get(containerId) ?? this.reduces.ledger.running.get(containerId);
    const note = noteIn(bytes);
    if (!report || !note) return;
    report.note = note;
    const reducer = this.reduces.stage.running.get(containerId);
    if (!reducer) return;
    const fault = this.outputs.onUnfetchable(note.unfetchable, reducer);
    if (fault) this.reduces.stage.fail(reducer, explain(fault).message);
  }

  /** The tasks' come first: an earlier AppMaster that saw them fail has removed the staging folder. */
  private failure(claim: 'open' | Cause): Reason | undefined {
    const failed = [this.maps, this.reduces].find(({ stage, mostFailed }) => stage.failed > mostFailed);
    if (failed) return this.failureOf(failed.stage);
    const { excess } = this.counters;
    if (excess) return explain(excess);
    return claim === 'open' ? undefined : explain(claim);
  }

  /** A reducer learns only as it starts which maps will never have output, so those that wait for one start again. */
  private skipFailedMaps(): void {
    const { failed } = this.maps.stage;
    if (failed === this.skipped.count) return;
    this.skipped = { count: failed };
    const { stage, ledger } = this.reduces;
    for (const [containerId, report] of [...ledger.running]) {
      const reducer = stage.running.get(containerId);
      if (reducer && isShuffling(report)) stage.kill(reducer, explain({ code: 'REDUCER_RESTARTED' }).message);
    }
  }

  private skippedIndices(): string {
    const { skipped, maps } = this;
    skipped.indices ??= formatIndexRanges(maps.stage.failedIndices.slice(0, skipped.count).sort((a, b) => a - b));
    return skipped.indices;
  }

  private totals(): Record<string, number> {
    const ledgers = [this.maps.ledger, this.reduces.ledger];
    const tasks = ledgers.flatMap((ledger) => ledger.chosen().map(({ task }) => task));
    const totals = new Map(ledgers.flatMap((ledger) => ledger.jobCounters()));
    for (const [name, value] of this.counters.totalsOf(tasks)) totals.set(name, (totals.get(name) ?? 0) + value);
    return Object.fromEntries(totals);
  }
}
