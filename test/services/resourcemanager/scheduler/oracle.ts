// Judges a scheduler by brute force, from its containers and asks. It reads none of the lines or running totals.
import { amountOf, resource } from '../../../../lib/resources.ts';
import { visitingBar } from '../../../../services/resourcemanager/scheduler/admission.ts';
import { userJudge } from '../../../../services/resourcemanager/scheduler/limits.ts';

const isUnder = (queue, ancestor) => queue === ancestor || (!!queue.parent && isUnder(queue.parent, ancestor));
const ancestry = (queue) => (queue ? [queue, ...ancestry(queue.parent)] : []);
const sum = (claims, type) => claims.reduce((total, { size }) => total + amountOf(size, type), 0);
const claimOf = ({ tenant, want }) => ({ tenant, size: want.size, isMaster: want.isMaster });

export class Oracle {
  scheduler;
  limitTypes;

  constructor(scheduler) {
    this.scheduler = scheduler;
    this.limitTypes = scheduler.rules.config.calculator === 'dominant' ? ['memory-mb', 'vcores', 'gpu'] : ['memory-mb'];
  }

  claimsOn(node) {
    return [...node.allocations, ...(node.reservation ? [claimOf(node.reservation.request)] : [])];
  }

  /** Whether `claims` fit in `limit`, in each of `types` that `size` uses. */
  fits(size, claims, limit, types = this.limitTypes) {
    return types.every((type) => amountOf(size, type) === 0 || sum(claims, type) <= amountOf(limit, type));
  }

  fitsNode(size, node, claims) {
    return this.fits(size, claims, node.total, [...this.limitTypes, 'gpu']);
  }

  fitsQueue(size, partition, queue, more, only = (_claim) => true) {
    const { ceiling } = partition.accounts.get(queue);
    // By default, a ceiling as large as the partition stops nothing that fits on a node.
    const isWhole = this.limitTypes.every((type) => amountOf(ceiling, type) >= amountOf(partition.total, type));
    if (isWhole && !this.scheduler.rules.policy.savesRoomAnywhere) return true;
    const held = [...partition.nodes.values()]
      .flatMap((node) => this.claimsOn(node))
      .filter(({ tenant }) => isUnder(tenant.queue, queue))
      .filter(({ borrowed }) => !borrowed || !queue.parent || this.scheduler.rules.policy.countsBorrowed);
    return this.fits(size, [...held.filter(only), ...more], ceiling);
  }

  /** 'own', 'borrowed', or undefined if the ask may not run there. */
  standing({ tenant, want }, node) {
    if (!node.open || tenant.blacklist.has(node.name)) return undefined;
    const names = (label) => want.targets.some((target) => target.label === label && target.accepts?.(node) !== false);
    const { label } = node.partition;
    if (names(label)) return 'own';
    return label === 'y' && names('') && !want.isMaster && !want.excluded.includes('y') ? 'borrowed' : undefined;
  }

  *faultsOfGrant({ tenant, node, size, borrowed }, want) {
    if (!this.fitsNode(size, node, [...node.allocations])) yield `${node.name} is over-committed`;
    if (this.standing({ tenant, want }, node) !== (borrowed ? 'borrowed' : 'own'))
      yield `${want.expression} may not run on ${node.name}`;
    for (const queue of borrowed ? [] : ancestry(tenant.queue)) {
      if (!this.fitsQueue(size, node.partition, queue, [], (claim) => 'containerId' in claim))
        yield `${queue.config.path} passed its maximum`;
    }
  }

  waiting() {
    return [...this.scheduler.tenants]
      .filter(({ state }) => state === 'active')
      .flatMap(({ requests }) => [...requests.values()]);
  }

  isAllowed({ tenant, want }, partition, borrowing) {
    const { rules } = this.scheduler;
    const verdict = userJudge(rules, partition, partition.accounts.get(tenant.queue), borrowing)(tenant.user);
    if (!want.isMaster) return verdict !== 'at-limit';
    return verdict === 'under' && !visitingBar(this.scheduler, partition, { tenant, want });
  }

  /** Asks that `queue`'s own ceiling stops, and that would run once tasks had ended. Room may be saved for these. */
  savedFor(partition, queue, except) {
    const isMaster = (claim) => claim.isMaster && 'containerId' in claim;
    return this.waiting()
      .filter((request) => request !== except && isUnder(request.tenant.queue, queue))
      .filter((request) => {
        const claim = claimOf(request);
        const hasHome = (node) =>
          this.standing(request, node) === 'own' &&
          this.fitsNode(claim.size, node, [claim, ...[...node.allocations].filter(isMaster)]);
        const above = ancestry(request.tenant.queue);
        return (
          this.isAllowed(request, partition, false) &&
          [...partition.nodes.values()].some(hasHome) &&
          ancestry(queue).some((each) => !this.fitsQueue(claim.size, partition, each, [claim])) &&
          above.every((each) => this.fitsQueue(claim.size, partition, each, [claim], isMaster))
        );
      })
      .map(claimOf);
  }

  /** In Hadoop's mode, an ask that a ceiling stops holds up all behind it, whether or not it could ever run. */
  isHeldUp(partition, except) {
    const isHere = ({ demands }) => demands.some((demand) => demand.partition === partition);
    const isStopped = (request) =>
      ancestry(request.tenant.queue).some(
        (queue) => !this.fitsQueue(request.want.size, partition, queue, [claimOf(request)]),
      );
    const others = this.waiting().filter((request) => request !== except);
    return this.scheduler.rules.policy.savesRoomAnywhere && others.filter(isHere).some(isStopped);
  }

  /** In Hadoop's mode, a queue that is past its maximum of GPUs may get nothing, even what uses none. */
  isSpent(partition, queue) {
    const gpu = resource(0, 0, { gpu: 1 });
    return this.scheduler.rules.policy.savesRoomAnywhere && !this.fitsQueue(gpu, partition, queue, []);
  }

  /** Whether a reason's own figures, or the nodes, bear it out. */
  isTrue(tenant, cause) {
    const partition = this.scheduler.partitions.get(cause.label);
    if (cause.code === 'AM_LIMIT' || cause.code === 'QUEUE_MAXIMUM') return cause.used + cause.asked > cause.limit;
    if (cause.code === 'PARTITION_FULL') return cause.asked > cause.free;
    if (cause.code === 'PARALLEL_LIMIT') return cause.running >= cause.limit;
    if (cause.code === 'USER_LIMIT') return cause.used >= cause.limit;
    if (cause.code !== 'BEHIND_LARGER_ASK') return true;
    if (this.isHeldUp(partition, undefined)) return true;
    const isSaving = (queue) => this.savedFor(partition, queue, undefined).length > 0;
    return [...partition.nodes.values()].some((node) => node.reservation) || ancestry(tenant.queue).some(isSaving);
  }

  *placeable() {
    for (const request of this.waiting()) {
      const claim = claimOf(request);
      for (const node of this.scheduler.nodes.values()) {
        const { partition } = node;
        const standing = this.standing(request, node);
        if (!standing || !this.fitsNode(claim.size, node, [claim, ...this.claimsOn(node)])) continue;
        if (!this.isAllowed(request, partition, standing === 'borrowed')) continue;
        const queues = ancestry(request.tenant.queue).slice(standing === 'borrowed' ? -1 : 0);
        const hasRoom = (queue) =>
          !this.isSpent(partition, queue) &&
          this.fitsQueue(claim.size, partition, queue, [claim, ...this.savedFor(partition, queue, request)]);
        if (queues.every(hasRoom) && !this.isHeldUp(partition, request))
          yield `ask ${request.want.askId} of ${request.tenant.id} fits on ${node.name}`;
      }
    }
  }
}
