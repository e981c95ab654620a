// The ResourceManager's side of the Allocate stream.
import { parseApplicationId, parseAttemptId, parseContainerId } from '../../../../lib/ids.ts';
import { endedByCluster, ORDERLY_ABORTS } from '../../../../lib/protocol/exit-status.ts';
import { MOST_ASKED, MOST_BLACKLISTED, MOST_EVENTS } from '../../../../lib/protocol/limits.ts';
import type {
  Ask,
  BlacklistChange,
  FromMaster,
  HeldContainer,
  JobEvent,
  MasterSynced,
} from '../../../../lib/protocol/messages.ts';
import { sameData } from '../../../../lib/protocol/same-data.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import { MOST_UNACKNOWLEDGED } from '../../../../lib/stream/session.ts';
import type { Tenant } from '../../scheduler/model.ts';
import { checkAsk, compileAsk } from '../../scheduler/wants.ts';
import { eventKey, records } from '../../store/records.ts';
import { save } from '../applications/attempts.ts';
import { endByMaster, stopContainer } from '../applications/endings.ts';
import { labelOf } from '../applications/label-choice.ts';
import { boundedBlacklist, boundedEndpoint, boundedEvent, boundedOutcome } from '../bounds.ts';
import { aborted, passOnNote, revoke } from '../containers/containers.ts';
import { expectContainer } from '../containers/reconcile.ts';
import { AskAges } from '../meters.ts';
import { blame } from '../nodes/blame.ts';
import { maximumCapability } from '../queues.ts';
import {
  type Application,
  awaitsHistory,
  type Container,
  currentAttempt,
  isFinished,
  type MasterSession,
  recoveryWait,
  type State,
  tellMaster,
} from '../state.ts';
import { forgetHolding, holdingsOf, onHadoopNodes, tellOfInherited } from './hadoop.ts';

const MOST_ASK_IDS = 100_000;

const RELEASED = aborted(ORDERLY_ABORTS.released);

const badRequest = (detail: string) => new HeddleError({ code: 'BAD_REQUEST', detail });

function applicationOf(state: State, attemptId: string): Application {
  const { applicationId, attempt } = parseAttemptId(attemptId);
  const application = state.applications.get(applicationId);
  if (application && currentAttempt(application).id === attemptId) return application;
  // Only a successor can have begun an attempt that is later than any known here.
  const isLater = application
    ? attempt > application.record.attempts.length
    : parseApplicationId(applicationId).clusterId > state.clusterId;
  if (isLater) throw new HeddleError({ code: 'STANDBY', address: state.address });
  throw new HeddleError({ code: 'ATTEMPT_OVER', attemptId });
}

export function onMasterSession(state: State, attemptId: string): void {
  const application = applicationOf(state, attemptId);
  if (isFinished(application) || !application.tenant)
    throw new HeddleError({ code: 'ATTEMPT_OVER', attemptId, hasFinished: application.record.state === 'FINISHED' });
  state.scheduler.clearAsks(application.tenant);
  application.isMasterConnected = true;
  application.session = {
    attemptId,
    isHadoop: false,
    opening: [],
    asks: new Map(),
    namedNodes: new Map(),
    lastView: undefined,
  };
}

export function onMasterConnection(state: State, attemptId: string, connected: boolean): void {
  const application = state.applications.get(parseAttemptId(attemptId).applicationId);
  if (application?.session?.attemptId !== attemptId) return;
  application.isMasterConnected = connected;
  for (const container of application.live) passOnNote(state, container);
}

export function onMasterMessages(state: State, attemptId: string, messages: readonly FromMaster[]): void {
  const application = applicationOf(state, attemptId);
  application.masterHeardAwakeMs = state.awake.now;
  // Each poll is answered with the headroom of the moment.
  if (application.session?.isHadoop) state.viewsDue.add(application);
  for (const message of messages) {
    const { session, tenant } = application;
    if (!session || !tenant || isFinished(application)) return;
    const master = new Master(state, application, session, tenant);
    if (!session.opening) master.receive(message);
    else if (message.$case === 'synced') master.register(session.opening, message.value);
    else if (session.opening.push(message) > MOST_UNACKNOWLEDGED) throw badRequest('its full state never ends');
  }
}

/** The AppMaster of an application that is still running. */
class Master {
  constructor(
    private readonly state: State,
    private readonly application: Application,
    private readonly session: MasterSession,
    private readonly tenant: Tenant,
  ) {}

  register(opening: readonly FromMaster[], { wantsHistory, endpoint, isHadoop }: MasterSynced): void {
    const { state, application } = this;
    const { record, submission } = application;
    // Its history is on nodes that have yet to report. It will try again.
    if (wantsHistory && awaitsHistory(state, application)) throw new HeddleError(recoveryWait(state));
    Object.assign(this.session, { opening: undefined, isHadoop });
    this.noteRunning();
    if (endpoint) currentAttempt(application).endpoint = boundedEndpoint(endpoint);
    record.state = 'RUNNING';
    this.setBlacklist([]);

    const held = isHadoop
      ? holdingsOf(application)
      : opening.flatMap((message) => (message.$case === 'holds' ? [message.value] : []));
    this.settleContainers(held, wantsHistory);
    if (isHadoop) tellOfInherited(state, application);
    if (wantsHistory) {
      for (const value of application.finished.values())
        if (!value.isAppMaster) tellMaster(state, application, { $case: 'pastContainer', value });
      for (const value of application.events.values()) tellMaster(state, application, { $case: 'pastEvent', value });
    }
    const job = submission.job && {
      ...submission.job,
      configuration: { ...state.settings.jobDefaults, ...submission.job.configuration },
    };
    const maximumAllocation = maximumCapability(state, [this.tenant.queue.config]);
    const taskToken = state.keys.issue({ user: record.user, groups: [], role: 'task', subject: record.id });
    tellMaster(state, application, {
      $case: 'registered',
      value: { user: record.user, queue: record.queue, job, taskToken, maximumAllocation },
    });
    for (const container of held) this.confirmHeld(container);
    // Nobody knows which of these reached a Hadoop AppMaster.
    for (const container of isHadoop ? application.live : []) this.takeBackIfUnstarted(container);
    for (const container of application.live) passOnNote(state, container);
    this.tellOfUnusableNodes();
    for (const message of opening) {
      if (isFinished(application)) return;
      // A list that is only told again is not counted again.
      if (message.$case === 'blacklist') this.onBlacklist(message.value);
      else this.receive(message);
    }
  }

  receive(message: FromMaster): void {
    const { state, application } = this;
    switch (message.$case) {
      case 'ask':
        this.onAsk(message.value);
        return;
      case 'release': {
        const container = state.containers.get(message.value);
        if (container?.application === application && !container.report.isAppMaster)
          stopContainer(state, container, RELEASED);
        return;
      }
      case 'revoke': {
        const container = state.containers.get(message.value);
        if (container?.application === application) this.takeBackIfUnstarted(container);
        return;
      }
      case 'heard':
        forgetHolding(state, application, message.value);
        return;
      case 'endpoint':
        currentAttempt(application).endpoint = boundedEndpoint(message.value);
        save(state, application);
        return;
      case 'blacklist':
        state.meters.listings += message.value.additions.filter((name) => !this.tenant.blacklist.has(name)).length;
        this.onBlacklist(message.value);
        return;
      case 'progress':
        application.record.progress = message.value;
        state.outbox.announce({ applicationId: application.record.id });
        return;
      case 'event':
        this.onEvent(message.value);
        return;
      case 'finish':
        endByMaster(state, application, boundedOutcome(message.value));
        tellMaster(state, application, { $case: 'finished', value: {} });
        return;
      case 'holds':
      case 'synced':
        return;
    }
  }

  private takeBackIfUnstarted(container: Container): void {
    if (!container.report.isAppMaster && this.state.unstarted.has(container)) revoke(this.state, container);
  }

  /** An AppMaster that could not even start on one node, and has on another, is work that succeeded elsewhere. */
  private noteRunning(): void {
    const { state, application } = this;
    const attempt = currentAttempt(application);
    attempt.state = 'RUNNING';
    if (attempt.registeredMs > 0) return;
    attempt.registeredMs = state.now();
    for (const { node, registeredMs, exitStatus } of application.record.attempts) {
      if (registeredMs === 0 && node !== attempt.node && !endedByCluster(exitStatus)) blame(state, application, node);
    }
  }

  /** What it does not hold is an earlier attempt's, to adopt, or else a grant or release that was lost with a session. */
  private settleContainers(held: readonly HeldContainer[], adopts: boolean): void {
    const { state, application } = this;
    const ids = new Set(held.map(({ containerId }) => containerId));
    for (const container of [...application.live]) {
      const { report } = container;
      if (report.isAppMaster || ids.has(report.id)) continue;
      const isInherited =
        adopts && !container.stop && parseContainerId(report.id).attempt < application.record.attempts.length;
      if (isInherited) tellMaster(state, application, { $case: 'pastContainer', value: report });
      else stopContainer(state, container, RELEASED);
    }
  }

  /** They may hold its tasks' output, and may have gone while it had no session. */
  private tellOfUnusableNodes(): void {
    for (const node of this.application.nodeTokens.keys()) {
      const state = this.state.nodes.get(node)?.state;
      if (state === undefined || state === 'NEW' || state === 'RUNNING') continue;
      tellMaster(this.state, this.application, { $case: 'node', value: { node, state } });
    }
  }

  private confirmHeld({ containerId: id, node }: HeldContainer): void {
    const { state, application } = this;
    if (parseContainerId(id).applicationId !== application.record.id)
      throw badRequest("it holds another application's container");
    const ended = application.finished.get(id);
    if (ended) tellMaster(state, application, { $case: 'completion', value: ended });
    else if (!state.containers.has(id)) expectContainer(state, application, { id, node, isAppMaster: false });
  }

  private onAsk(ask: Ask): void {
    const { state, application, tenant } = this;
    const { asks } = this.session;
    if (ask.id < 0 || ask.count < 0 || ask.count > MOST_ASKED)
      throw badRequest(`an ask needs an id from 0, and a count from 0 to ${MOST_ASKED}`);
    if (asks.size >= MOST_ASK_IDS && !asks.has(ask.id)) throw badRequest(`it uses over ${MOST_ASK_IDS} ask ids`);
    const wording = { ...ask, count: 0, grantsSeen: 0 };
    let known = asks.get(ask.id);
    if (!known || !sameData(known.wording, wording)) {
      const queue = tenant.queue.config;
      const { expression } = labelOf(ask, application.submission, queue);
      try {
        checkAsk(state.scheduler.rules, state, queue, ask, expression);
      } catch (error) {
        if (!(error instanceof HeddleError)) throw error;
        if (known) state.scheduler.ask(tenant, known.want, 0);
        known?.ages.recount(0, state.now());
        tellMaster(state, application, { $case: 'refusal', value: { askId: ask.id, reason: error.reason } });
        return;
      }
      known = {
        wording,
        want: compileAsk(state.scheduler.rules, state, queue, ask, expression),
        granted: known?.granted ?? 0,
        ages: known?.ages ?? new AskAges(),
      };
      if (this.session.isHadoop) known.want.needs.push(onHadoopNodes(state));
      asks.set(ask.id, known);
    }
    const { namedNodes } = this.session;
    if (!ask.listsNodes) namedNodes.delete(ask.id);
    else if (!namedNodes.has(ask.id)) {
      namedNodes.set(ask.id, undefined);
      state.namesDue.add(application);
    }
    const inFlight = Math.max(known.granted - ask.grantsSeen, 0);
    const wanted = Math.max(ask.count - inFlight, 0);
    known.ages.recount(wanted, state.now());
    state.scheduler.ask(tenant, known.want, wanted);
    state.viewsDue.add(application);
    state.outbox.announce({ applicationId: application.record.id });
  }

  private onBlacklist({ additions, removals }: BlacklistChange): void {
    const names = new Set([...this.tenant.blacklist, ...additions]);
    for (const name of removals) names.delete(name);
    if (names.size > MOST_BLACKLISTED) throw badRequest(`it lists over ${MOST_BLACKLISTED} nodes`);
    this.setBlacklist([...names]);
  }

  private setBlacklist(names: string[]): void {
    this.application.record.blacklistedNodes = boundedBlacklist(names);
    this.state.scheduler.setBlacklist(this.tenant, names);
    this.state.viewsDue.add(this.application);
    save(this.state, this.application);
  }

  private onEvent(given: JobEvent): void {
    const { outbox } = this.state;
    const { events, record } = this.application;
    if (given.index < this.application.nextEventIndex) return;
    const event = boundedEvent(given);
    this.application.nextEventIndex = event.index + 1;
    events.set(event.index, event);
    outbox.write(records.events.put(event, record.id, eventKey(event.index)));
    outbox.announce({ applicationId: record.id, event });
    if (event.kind === 'NODE_BLAMED' && this.application.nodeTokens.has(event.node))
      blame(this.state, this.application, event.node);
    if (events.size <= MOST_EVENTS) return;
    const [oldest = 0] = events.keys();
    events.delete(oldest);
    outbox.write(records.events.delete(record.id, eventKey(oldest)));
  }
}
