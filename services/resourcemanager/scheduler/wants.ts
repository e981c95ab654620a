// Checks an ask against the configuration, and compiles it.
import { compileExpression, labelsIn } from '../../../lib/expressions/compile.ts';
import type { Ask, StorageNeed } from '../../../lib/protocol/messages.ts';
import type { QueueConfig } from '../../../lib/queues/queue-config.ts';
import { canAccess, hasCeiling } from '../../../lib/queues/shares.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import {
  amountOf,
  amountsOf,
  combine,
  MEMORY,
  NOTHING,
  type Resource,
  resource,
  tally,
  VCORES,
} from '../../../lib/resources.ts';
import { DISK_RESOURCES } from '../../../lib/storage/storage.ts';
import { roundUp } from './limits.ts';
import type { NodeTest, Rules, Want } from './model.ts';

/** No AppMaster can choose this id, since it is negative. */
export const MASTER_ASK_ID = -1;

export interface ClusterShape {
  labels: ReadonlyMap<string, unknown>;
  /** The most of each type on any node that is known, running or not. */
  largestNode: Resource;
}

/** Throws if the configuration rules the ask out. What only lacks a node right now passes. */
export function checkAsk(rules: Rules, cluster: ClusterShape, queue: QueueConfig, ask: Ask, expression: string): void {
  for (const [type, asked] of amountsOf(ask.resource ?? NOTHING)) {
    if (asked < 0 || asked >= 2 ** 31)
      throw new HeddleError({ code: 'BAD_REQUEST', detail: `it asks for ${asked} ${type}` });
    const known = [MEMORY, VCORES, ...rules.config.resourceTypes, ...Object.keys(cluster.largestNode.named)];
    if (!known.includes(type))
      throw new HeddleError({ code: 'UNKNOWN_RESOURCE_TYPE', type, known: [...new Set(known)] });
    const maximum = queue.maximumAllocation.get(type);
    if (maximum && asked > maximum.amount) {
      throw new HeddleError({ code: 'OVER_MAXIMUM_ALLOCATION', type, asked, queue: queue.path, ...maximum });
    }
    const largest = amountOf(cluster.largestNode, type);
    if (!maximum && largest > 0 && asked > largest) {
      throw new HeddleError({ code: 'LARGER_THAN_ANY_NODE', type, asked, largest });
    }
  }
  checkExpression(rules, cluster, queue, expression);
}

export function checkExpression(rules: Rules, cluster: ClusterShape, queue: QueueConfig, expression: string): void {
  const targets = compileExpression(expression);
  const unknown = labelsIn(expression).find((label) => !cluster.labels.has(label));
  if (unknown !== undefined) {
    throw new HeddleError({ code: 'UNKNOWN_LABEL', label: unknown, known: [...cluster.labels.keys()] });
  }
  for (const { label } of targets) {
    if (label === '' || canAccess(queue, label)) continue;
    throw new HeddleError({
      code: 'NO_LABEL_ACCESS',
      queue: queue.path,
      label,
      accessible: [...queue.accessibleLabels],
    });
  }
  const [first] = targets;
  if (first && !rules.policy.acceptsZeroCeiling && !targets.some(({ label }) => hasCeiling(queue, label))) {
    throw new HeddleError({ code: 'ZERO_CEILING', queue: queue.path, label: first.label });
  }
}

export function compileAsk(
  rules: Rules,
  cluster: ClusterShape,
  queue: QueueConfig,
  ask: Ask,
  expression: string,
): Want {
  const needs: Want['needs'] = [];
  const preferences: NodeTest[] = [];
  if (ask.id === MASTER_ASK_ID || ask.isPrecious) needs.push({ name: 'set aside', accepts: (node) => !node.takesOne });
  const racks = new Set(ask.preferredRacks);
  if (racks.size > 0) preferences.push((node) => racks.has(node.rack));
  if (ask.onlyPreferred) {
    const names = new Set(ask.preferredNodes);
    needs.push({
      name: 'not the node or rack asked for',
      isOwn: true,
      accepts: (node) => names.has(node.name) || racks.has(node.rack),
    });
  }
  const addStorage = (need: StorageNeed | undefined, kind: 'localStorage' | 'logStorage', noun: string) => {
    if (!need) return;
    const accepts: NodeTest = (node) => node[kind].includes(need.type);
    if (need.ensure) needs.push({ name: `without a healthy ${need.type} ${noun} directory`, accepts });
    else preferences.push(accepts);
  };
  addStorage(ask.localStorage, 'localStorage', 'local');
  addStorage(ask.logStorage, 'logStorage', 'log');
  if (preferences.length > 1) {
    const each = [...preferences];
    preferences.unshift((node) => each.every((prefers) => prefers(node)));
  }
  return {
    askId: ask.id,
    priority: ask.priority,
    size: tally(normalised(rules, cluster, queue, ask.resource ?? NOTHING)),
    isMaster: ask.id === MASTER_ASK_ID,
    expression,
    targets: compileExpression(expression).map(({ label, accepts }) => ({
      label,
      accepts: accepts && ((node) => accepts(node.attributes)),
    })),
    excluded: labelsIn(expression),
    needs,
    mindsDisks: mindsDisks(ask, expression),
    avoided: new Set(ask.avoidedNodes),
    preferredNodes: ask.preferredNodes,
    preferences,
  };
}

function mindsDisks({ localStorage, logStorage, resource: size = NOTHING }: Ask, expression: string): boolean {
  const countsDisks = Object.values(DISK_RESOURCES).some((name) => amountOf(size, name) > 0);
  return (
    localStorage?.ensure === true || logStorage?.ensure === true || countsDisks || /\b(ssd|disk)\s*!?=/.test(expression)
  );
}

/** Rounds up to a multiple of the minimum, but never past the maximum that let the ask through. */
function normalised(rules: Rules, cluster: ClusterShape, queue: QueueConfig, asked: Resource): Resource {
  const { minimumAllocation } = rules.config;
  const rounded = roundUp(rules, combine(asked, minimumAllocation, Math.max));
  const capped = (type: string) => {
    const most = queue.maximumAllocation.get(type)?.amount ?? amountOf(cluster.largestNode, type);
    const least = Math.max(amountOf(asked, type), amountOf(minimumAllocation, type));
    return most >= least ? Math.min(amountOf(rounded, type), most) : amountOf(rounded, type);
  };
  return resource(capped(MEMORY), capped(VCORES), Object.fromEntries(amountsOf(rounded).slice(2)));
}
