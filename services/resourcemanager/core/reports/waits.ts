// Why an application waits: the scheduler's diagnosis, and what the core knows of its nodes and its AppMaster.
import type { Reason } from '../../../../lib/protocol/messages.ts';
import { type Cause, explain, type ReasonCode } from '../../../../lib/reasons/reasons.ts';
import { diagnose } from '../../scheduler/diagnosis/diagnose.ts';
import { Scans } from '../../scheduler/diagnosis/scans.ts';
import type { Tenant } from '../../scheduler/model.ts';
import { pollingSilence } from '../masters/hadoop.ts';
import {
  type Application,
  awaitsHistory,
  type ClusterNode,
  currentAttempt,
  isFinished,
  isRecovering,
  recoveryWait,
  type State,
} from '../state.ts';
import { diskTroublesOf, troublesOf } from './cluster.ts';

const MOST_REASONS = 10;
const MOST_TROUBLES = 4;
const LACKS_NODES: readonly ReasonCode[] = ['NO_MATCHING_NODE', 'LARGER_THAN_PARTITION_NODES', 'PARTITION_FULL'];

export function reasonsOf(state: State, application: Application, scans = new Scans()): Reason[] {
  const reasons = new Map(
    causesOf(state, application, scans)
      .map(explain)
      .map((reason) => [
        `${reason.code} ${reason.facts.label} ${reason.facts.node} ${reason.facts.path ?? reason.facts.type}`,
        reason,
      ]),
  );
  return [...reasons.values()].slice(0, MOST_REASONS);
}

function causesOf(state: State, application: Application, scans: Scans): Cause[] {
  const { tenant, live } = application;
  if (!tenant || isFinished(application)) return [];
  const silent = new Set([...live].filter(({ node }) => !node.connected).map(({ report }) => report.node));
  const { nodeExpiryMs } = state.settings;
  const silences: Cause[] = silent.size > 0 ? [{ code: 'NODES_SILENT', nodes: [...silent], nodeExpiryMs }] : [];
  const { state: progress, node } = currentAttempt(application);
  if (progress === 'RUNNING' && !application.isMasterConnected && !silent.has(node)) {
    silences.push({
      code: 'MASTER_SILENT',
      node,
      address: state.address,
      masterExpiryMs: state.settings.masterExpiryMs,
    });
  }
  if (!silent.has(node)) silences.push(...pollingSilence(state, application));
  // Heddle's own AppMaster registers within moments.
  if (progress === 'LAUNCHED' && !application.submission.job)
    silences.push({ code: 'MASTER_UNREGISTERED', node, masterExpiryMs: state.settings.masterExpiryMs });
  if (progress === 'SCHEDULED' && application.submission.keepContainers && awaitsHistory(state, application))
    return [{ code: 'AWAITING_HISTORY', nodes: [...state.awaited].map(({ description }) => description.name) }];
  if (tenant.outstanding === 0) return silences;
  if (isRecovering(state)) return [recoveryWait(state)];
  if (state.scheduler.nodes.size === 0) return [{ code: 'NO_NODES', address: state.address }];
  const waits = diagnose(state.scheduler, tenant, scans);
  return [...waits, ...nodeTroubles(state, tenant, waits, scans), ...silences];
}

/** What is wrong with the nodes that it would otherwise have had. */
function nodeTroubles(state: State, tenant: Tenant, waits: readonly Cause[], scans: Scans): Cause[] {
  const labels = new Set(
    waits.flatMap((wait) => (LACKS_NODES.includes(wait.code) && 'label' in wait ? [wait.label] : [])),
  );
  const needsDisks = [...tenant.requests.values()].some(({ want }) => want.mindsDisks);
  const names = scans.once(['names', ...labels], () =>
    [...labels].flatMap((label) => [...state.scheduler.partition(label ?? '').nodes.keys()]),
  );
  const troublesAt = (name: string) => {
    const node = state.nodes.get(name) as ClusterNode;
    return [...troublesOf(node), ...(needsDisks || node.state === 'UNHEALTHY' ? diskTroublesOf(node) : [])];
  };
  const troubles = scans.once(['troubles', needsDisks, ...labels], () => names.flatMap(troublesAt));
  const nodes = tenant.blacklist.size > 0 ? names.filter((name) => tenant.blacklist.has(name)) : [];
  return [
    ...troubles.slice(0, MOST_TROUBLES),
    ...(nodes.length > 0 ? [{ code: 'KEEPS_OFF_NODES', nodes } as const] : []),
  ];
}
