// Hadoop's AppMaster protocol: finds each caller's attempt, and waits for the core between the halves of a call.
import { ANONYMOUS } from '../../../../lib/auth/access.ts';
import type { Principal } from '../../../../lib/auth/tokens.ts';
import { MasterProtocolDefinition } from '../../../../lib/hadoop/messages.ts';
import { type Protocol, protocolOf } from '../../../../lib/hadoop/protocols.ts';
import {
  AllocatorDefinition,
  ClusterDefinition,
  type FromMaster,
  type ToMaster,
} from '../../../../lib/protocol/messages.ts';
import type { Duplex, Operations } from '../../../../lib/rpc/operations.ts';
import { inSlices } from '../../../../lib/system/slices.ts';
import { HadoopAttempt } from './attempt.ts';
import { Hosts } from './hosts.ts';

// One list of the nodes serves all AppMasters, since it is dear on a large cluster.
const HOSTS_GOOD_MS = 2000;

export class MasterGateway {
  readonly protocol: Protocol;
  private readonly attempts = new Map<string, HadoopAttempt>();
  private known: { hosts: Promise<Hosts>; atMs: number } | undefined;

  constructor(
    private readonly operations: Operations,
    private readonly now: () => number,
  ) {
    operations.whenWithdrawn(() => this.forget());
    this.protocol = protocolOf(MasterProtocolDefinition, {
      registerApplicationMaster: (request, caller) =>
        this.exchange(
          caller,
          (attempt) => attempt.register(request),
          (attempt, hosts) => attempt.registered(hosts),
        ),
      allocate: (request, caller) =>
        this.exchange(
          caller,
          (attempt, hosts) => inSlices(attempt.allocate(request, hosts), () => this.allocateFor(caller)),
          (attempt, hosts) => attempt.allocated(request, hosts),
        ),
      finishApplicationMaster: (request, caller) =>
        this.exchange(
          caller,
          (attempt) => attempt.finish(request),
          (attempt) => attempt.finished(),
        ),
    });
  }

  /** The AppMasters of a term that has ended are told to register again. */
  private forget(): void {
    this.attempts.clear();
    this.known = undefined;
  }

  private async exchange<Reply>(
    caller: Principal,
    tell: (attempt: HadoopAttempt, hosts: Hosts) => void | Promise<void>,
    reply: (attempt: HadoopAttempt, hosts: Hosts) => Reply,
  ): Promise<Reply> {
    this.allocateFor(caller);
    const before = await this.hosts([]);
    const attempt = this.attemptOf(caller, this.allocateFor(caller));
    return attempt.inTurn(async () => {
      await tell(attempt, before);
      // It returns once all that the core has done is durable, and by then the core's answers have been passed on.
      await this.cluster.getCluster({});
      return reply(attempt, await this.hosts(attempt.namedNodes));
    });
  }

  /** Asked at every call and step, since this is where the access table is applied and a term's end is noticed. */
  private allocateFor(caller: Principal): Duplex<FromMaster, ToMaster> {
    return this.operations.handlerFor(caller, AllocatorDefinition, 'allocate');
  }

  private attemptOf(caller: Principal, allocate: Duplex<FromMaster, ToMaster>): HadoopAttempt {
    const { subject: id = '' } = caller;
    const known = this.attempts.get(id);
    if (known) return known;
    const attempt = new HadoopAttempt(
      id,
      (wire) => allocate(wire, caller),
      (ended) => this.attempts.get(id) === ended && this.attempts.delete(id),
    );
    if (!attempt.isOver) this.attempts.set(id, attempt);
    return attempt;
  }

  /** An AppMaster may not list nodes. It is shown only those that it has been granted containers on. */
  private get cluster() {
    return this.operations.stub(ClusterDefinition, ANONYMOUS);
  }

  private async hosts(needed: readonly string[]): Promise<Hosts> {
    const { known } = this;
    const isFresh = known && Math.abs(this.now() - known.atMs) < HOSTS_GOOD_MS;
    const listed = isFresh ? await known.hosts.catch(() => undefined) : undefined;
    if (listed && needed.every((name) => listed.report(name))) return listed;
    const hosts = this.cluster.listNodes({}).then(({ nodes }) => new Hosts(nodes));
    this.known = { hosts, atMs: this.now() };
    return hosts;
  }
}
