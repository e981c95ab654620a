// One Hadoop AppMaster's calls, as an Allocate session. Each call has two halves: the first tells the core, and the
// second, once the core has answered, makes the reply from the news that has gathered since the last one.
import pLimit from 'p-limit';
import { HadoopException } from '../../../../lib/hadoop/exceptions.ts';
import type {
  AllocateRequest,
  FinishApplicationMasterRequest,
  RegisterApplicationMasterRequest,
} from '../../../../lib/hadoop/messages.ts';
import { fromHadoopContainerId } from '../../../../lib/hadoop/records.ts';
import {
  ClusterView,
  type ContainerReport,
  type FromMaster,
  type Grant,
  JobOutcome,
  JobProgress,
  MasterEndpoint,
  type MasterRegistered,
  type NodeState,
  type Reason,
  type ToMaster,
} from '../../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import { batchesOf } from '../../../../lib/system/slices.ts';
import { AskTable } from './asks.ts';
import { Blacklist } from './blacklist.ts';
import type { Hosts } from './hosts.ts';
import { Link, type OpenAllocate } from './link.ts';
import { type Allocated, allocateReply, NodeTokens, type Registered, registerReply } from './replies.ts';
import type { Steps } from './steps.ts';

// The rest wait for the next call, so that a reply fits a frame. A completion may carry 10,000 characters.
const MOST_PER_REPLY = 2000;
const MESSAGES_PER_STEP = 200;

const STATUSES = {
  APP_UNDEFINED: 'UNDEFINED',
  APP_SUCCEEDED: 'SUCCEEDED',
  APP_FAILED: 'FAILED',
  APP_KILLED: 'KILLED',
  // How a service says that it was stopped in good order.
  APP_ENDED: 'SUCCEEDED',
} as const;

const nextId = (responseId: number) => (responseId + 1) % 2 ** 31;

export class HadoopAttempt {
  /** Its calls are served one at a time. */
  readonly inTurn = pLimit(1);
  private readonly link: Link;
  private readonly asks = new AskTable();
  private readonly blacklist = new Blacklist();
  private readonly nodeTokens = new NodeTokens();
  private endpoint: MasterEndpoint | undefined;
  private fraction = 0;
  private registration: MasterRegistered | undefined;
  private isFinished = false;
  /** Why the session ended, once it has. */
  private ending: Reason | undefined;
  private responseId = 0;
  /** Kept until the next call shows that it arrived. */
  private last: { askedWith: number; reply: Allocated; completed: string[] } | undefined;

  // The news. None of it outgrows the containers that were asked for, or the nodes.
  private readonly inherited: Grant[] = [];
  private readonly grants = new Map<string, Grant>();
  private readonly completions: ContainerReport[] = [];
  private readonly warned = new Set<string>();
  private readonly nodes = new Map<string, NodeState>();
  private view = ClusterView.create();
  private refusal: Reason | undefined;
  private token: string | undefined;
  /** Granted, but given back before the AppMaster heard of them. */
  private readonly withheld = new Set<string>();

  constructor(
    private readonly attemptId: string,
    open: OpenAllocate,
    ended: (attempt: HadoopAttempt) => void,
  ) {
    this.link = new Link(attemptId, open, {
      received: (news) => this.receive(news),
      closed: (reason) => {
        this.ending = reason;
        ended(this);
      },
    });
  }

  get isOver(): boolean {
    return this.ending !== undefined;
  }

  /** The nodes that the next reply will name. */
  get namedNodes(): string[] {
    return [...[...this.inherited, ...this.grants.values()].map(({ node }) => node), ...this.nodes.keys()];
  }

  /** It may be repeated until the first allocate, since its reply may have been lost. */
  register({ host = '', rpcPort, trackingUrl = '' }: RegisterApplicationMasterRequest): void {
    if (this.last) throw new HeddleError({ code: 'MASTER_REGISTERED_TWICE', attemptId: this.attemptId });
    if (this.endpoint) return;
    this.endpoint = { host, rpcPort, trackingUrl };
    this.link.send([{ $case: 'synced', value: { wantsHistory: false, isHadoop: true, endpoint: this.endpoint } }]);
  }

  registered(hosts: Hosts): Registered {
    return registerReply(this.requireRegistered(), this.inherited, hosts);
  }

  /** Nothing else may be called until its last step. */
  *allocate(request: AllocateRequest, hosts: Hosts): Steps {
    if (!this.registration || this.isFinished) return;
    const { responseId = 0 } = request;
    if (responseId === this.last?.askedWith) {
      this.link.send([]);
      return;
    }
    if (responseId !== this.responseId) {
      const facts = { attemptId: this.attemptId, given: responseId, expected: this.responseId };
      throw new HeddleError({ code: 'BAD_RESPONSE_ID', ...facts });
    }
    try {
      const [first = [], ...rest] = batchesOf(yield* this.messagesOf(request, hosts), MESSAGES_PER_STEP);
      this.link.send(first);
      for (const batch of rest) {
        yield;
        this.link.send(batch);
      }
    } catch (error) {
      throw error instanceof HeddleError ? refused(error.reason) : error;
    }
  }

  allocated({ responseId = 0 }: AllocateRequest, hosts: Hosts): Allocated {
    // Its polling thread may outlive its finish.
    if (this.isFinished) return { responseId: nextId(responseId) };
    this.requireRegistered();
    if (responseId === this.last?.askedWith) return this.last.reply;
    const { refusal } = this;
    this.refusal = undefined;
    if (refusal) throw refused(refusal);

    const grants = this.takeGrants(hosts);
    const completions = this.completions.splice(0, MOST_PER_REPLY);
    const news = {
      grants,
      completions: completions.filter(({ id }) => !this.withheld.delete(id)),
      warned: [...this.warned].filter((id) => !this.withheld.has(id) && !this.grants.has(id)),
      nodes: this.nodes,
      view: this.view,
      token: this.token,
    };
    this.responseId = nextId(responseId);
    const reply = allocateReply(this.responseId, news, this.nodeTokens, hosts);
    this.last = { askedWith: responseId, reply, completed: completions.map(({ id }) => id) };
    for (const id of news.warned) this.warned.delete(id);
    this.nodes.clear();
    this.inherited.length = 0;
    this.token = undefined;
    return reply;
  }

  /** After a restart it needs no register first. */
  finish({
    finalApplicationStatus: given = 'APP_UNDEFINED',
    diagnostics,
    trackingUrl,
  }: FinishApplicationMasterRequest): void {
    if (this.isFinished) return;
    const value = JobOutcome.create({ status: STATUSES[given], diagnostics, trackingUrl });
    const opening: FromMaster[] = [{ $case: 'synced', value: { wantsHistory: false, isHadoop: true } }];
    this.link.send([...(this.endpoint ? [] : opening), { $case: 'finish', value }]);
  }

  /** An earlier call may have finished it, and lost its reply to a restart. */
  finished(): { isUnregistered: boolean } {
    if (this.ending && !this.isFinished && this.ending.facts.hasFinished !== 'true') throw new HeddleError(this.ending);
    return { isUnregistered: this.isFinished || this.ending !== undefined };
  }

  private *messagesOf(request: AllocateRequest, hosts: Hosts): Steps<FromMaster[]> {
    const { progress = 0, trackingUrl, blacklistRequest } = request;
    if (request.updateRequests.length + request.schedulingRequests.length > 0) {
      const detail = "Heddle takes neither changes to a container's size nor placement constraints";
      throw new HeddleError({ code: 'BAD_REQUEST', detail });
    }
    const releases = request.release.map(fromHadoopContainerId);
    if (blacklistRequest) this.blacklist.change(blacklistRequest);
    const asks = yield* this.asks.change(request.ask, hosts);

    const messages = this.blacklist.news(hosts);
    for (const value of this.last?.completed.splice(0) ?? []) messages.push({ $case: 'heard', value });
    for (const value of releases) messages.push({ $case: 'release', value });
    for (const value of asks) messages.push({ $case: 'ask', value });
    // A float's 0.1 would print as 10.000000149%.
    const fraction = Number(Math.min(Math.max(progress || 0, 0), 1).toFixed(6));
    if (fraction !== this.fraction) messages.push({ $case: 'progress', value: JobProgress.create({ fraction }) });
    this.fraction = fraction;
    if (trackingUrl && trackingUrl !== this.endpoint?.trackingUrl) {
      this.endpoint = MasterEndpoint.create({ ...this.endpoint, trackingUrl });
      messages.push({ $case: 'endpoint', value: this.endpoint });
    }
    return messages;
  }

  /** Each with its request's id. Those that crossed a lower count, or an exclusion, go back unseen. */
  private takeGrants(hosts: Hosts): [Grant, string][] {
    const taken: [Grant, string][] = [];
    const messages = this.blacklist.news(hosts);
    for (const [id, grant] of this.grants) {
      if (taken.length === MOST_PER_REPLY) break;
      this.grants.delete(id);
      const isExcluded = this.blacklist.excludes(grant.node, hosts);
      if (isExcluded) messages.push({ $case: 'ask', value: this.asks.askAgain(grant.askId, hosts) });
      const requestId = isExcluded ? undefined : this.asks.take(grant.askId);
      if (requestId !== undefined) {
        taken.push([grant, requestId]);
      } else {
        this.withheld.add(id);
        messages.push({ $case: 'release', value: id });
      }
    }
    if (this.grants.size === 0) this.asks.sweep();
    if (messages.length > 0) this.link.send(messages);
    return taken;
  }

  private requireRegistered(): MasterRegistered {
    if (this.ending) throw new HeddleError(this.ending);
    if (this.registration) return this.registration;
    throw new HeddleError({ code: 'MASTER_NOT_REGISTERED', attemptId: this.attemptId });
  }

  private receive(news: ToMaster): void {
    switch (news.$case) {
      case 'inherited':
        this.inherited.push(news.value);
        return;
      case 'registered':
        this.registration = news.value;
        return;
      case 'grant':
        this.grants.set(news.value.containerId, news.value);
        return;
      case 'completion':
        this.warned.delete(news.value.id);
        this.completions.push(news.value);
        return;
      case 'preemption':
        this.warned.add(news.value.containerId);
        return;
      case 'node':
        this.nodes.set(news.value.node, news.value.state);
        return;
      case 'view':
        this.view = news.value;
        return;
      case 'refusal':
        this.refusal ??= news.value.reason;
        return;
      case 'token':
        this.token = news.value;
        return;
      case 'finished':
        this.isFinished = true;
        return;
    }
  }
}

/** The other codes have their classes wherever they arise. */
const refused = (reason: Reason) =>
  reason.code === 'BAD_REQUEST'
    ? new HadoopException('InvalidResourceRequestException', reason)
    : new HeddleError(reason);
