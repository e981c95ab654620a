// Setting a node aside for every job, when several blame it, and probing it with real tasks until one succeeds.
import { ExitStatus, endedByCluster } from '../../../../lib/protocol/exit-status.ts';
import type { Application, ClusterNode, Container, State } from '../state.ts';
import { offer, partitionOf } from './offer.ts';

const MOST_BLAMES = 100;
// The wait for a probe doubles with each further blame, so not for a probe that would fail anywhere, up to this many times the first.
const LONGEST_WAIT = 16;

/** Only for a node on which the application's work failed, and then succeeded on another. */
export function blame(state: State, { record }: Application, name: string): void {
  const node = state.nodes.get(name);
  if (!node) return;
  const { blames } = node;
  state.suspects.add(node);
  blames.delete(record.id);
  blames.set(record.id, { user: record.user, awakeMs: state.awake.now });
  const [oldest = ''] = blames.keys();
  if (blames.size > MOST_BLAMES) blames.delete(oldest);

  if (node.aside) node.aside.confirmations++;
  const { jobs, users } = state.settings.setAside;
  const blamers = new Set(Array.from(blames.values(), ({ user }) => user));
  if (!state.settings.policy.setsNodesAside || node.aside || jobs === 0 || blames.size < jobs || blamers.size < users)
    return;
  if (isLastOfPartition(state, node)) return;
  state.meters.settingsAside++;
  node.aside = { sinceAwakeMs: state.awake.now, confirmations: 0, isProbing: false };
  state.outbox.log('warn', { node: name, applications: [...blames.keys()] }, 'set a node aside');
  offer(state, node);
}

function isLastOfPartition(state: State, node: ClusterNode): boolean {
  const { nodes } = state.scheduler.partition(partitionOf(state, node.description));
  for (const name of nodes.keys()) {
    const other = state.nodes.get(name);
    if (other && other !== node && other.state === 'RUNNING' && !other.aside) return false;
  }
  return true;
}

export function noteProbe(state: State, container: Container): void {
  const { node } = container;
  if (!node.aside) return;
  node.aside.probe = container;
  offer(state, node);
}

/** A task's success answers all blame so far. While the node is set aside, only a probe's does. */
export function weighEnding(state: State, container: Container): void {
  const { node, report } = container;
  const { aside } = node;
  const hasSucceeded = report.exitStatus === ExitStatus.SUCCESS && !report.isAppMaster;
  if (!aside) {
    // Clearing makes a new table, even for an empty map.
    if (hasSucceeded && node.blames.size > 0) node.blames.clear();
    return;
  }
  if (aside.probe !== container) return;
  aside.probe = undefined;
  if (hasSucceeded) {
    restore(state, node, 'a probe succeeded');
    return;
  }
  if (!endedByCluster(report.exitStatus))
    node.aside = { sinceAwakeMs: state.awake.now, confirmations: aside.confirmations, isProbing: false };
  offer(state, node);
}

function restore(state: State, node: ClusterNode, why: string): void {
  node.aside = undefined;
  node.blames.clear();
  state.outbox.log('info', { node: node.description.name, why }, 'restored a node');
  offer(state, node);
}

export function reviewBlame(state: State): void {
  const { awake } = state;
  const { probeAfterMs, memoryMs } = state.settings.setAside;
  for (const node of state.suspects) {
    const { aside, blames } = node;
    if (!aside) {
      for (const [id, { awakeMs }] of blames) if (awake.now - awakeMs > memoryMs) blames.delete(id);
      if (blames.size === 0) state.suspects.delete(node);
    } else if (node.state === 'RUNNING' && isLastOfPartition(state, node)) {
      restore(state, node, 'it is the last of its partition');
    } else if (
      !aside.isProbing &&
      awake.now - aside.sinceAwakeMs >= probeAfterMs * Math.min(2 ** aside.confirmations, LONGEST_WAIT)
    ) {
      aside.isProbing = true;
      offer(state, node);
    }
  }
}
