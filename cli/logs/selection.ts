// Which containers and files the flags of `logs` pick.

import type { HeddleClient } from '../../client/client.ts';
import { parseAttemptId, parseContainerId, parseTaskAttemptId, withoutPort } from '../../lib/ids.ts';
import { hasFailed } from '../../lib/protocol/exit-status.ts';
import type { ContainerReport } from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { type Scope, scopeOf } from '../lookup/containers.ts';
import { LATEST, type LogFlags } from './flags.ts';

export interface Selection extends Scope {
  containerId?: string;
  /** By name. */
  node?: string;
  am?: number[];
  indices?: ReadonlySet<number | undefined>;
  failed?: boolean;
}

export async function selectionOf(client: HeddleClient, flags: LogFlags): Promise<Selection> {
  const { target, applicationId, applicationAttemptId, containerId, nodeAddress, am, indices, failed } = flags;
  const ofContainer = (id: string) => ({ ...parseContainerId(id), containerId: id });
  const scopes: Selection[] = [];
  if (containerId !== undefined) scopes.push(ofContainer(containerId));
  if (applicationAttemptId !== undefined) scopes.push(parseAttemptId(applicationAttemptId));
  for (const name of [target, applicationId]) {
    if (name !== undefined) scopes.push(name.startsWith('container') ? ofContainer(name) : await scopeOf(client, name));
  }
  const narrowest = scopes.find((s) => s.containerId) ?? scopes.find((s) => s.attempt !== undefined) ?? scopes[0];
  if (!narrowest) throw new HeddleError({ code: 'NO_LOG_TARGET' });
  const holdsIt = (scope: Selection) =>
    scope.applicationId === narrowest.applicationId &&
    [undefined, narrowest.attempt].includes(scope.attempt) &&
    [undefined, narrowest.containerId].includes(scope.containerId);
  if (!scopes.every(holdsIt)) throw new HeddleError({ code: 'LOG_TARGETS_DIFFER' });
  const node = nodeAddress === undefined ? undefined : await nodeAt(client, nodeAddress);
  return { ...narrowest, am, node, indices: indices && new Set(indices), failed };
}

async function nodeAt(client: HeddleClient, address: string): Promise<string> {
  const { nodes } = await client.cluster.listNodes();
  return nodes.find(({ description }) => description?.address === address)?.description?.name ?? withoutPort(address);
}

/** Of an application's containers, oldest first. One that never started has no logs. */
export function selected(containers: readonly ContainerReport[], selection: Selection): ContainerReport[] {
  const { attempt, containerId, node, am, indices, failed } = selection;
  const attemptOf = ({ id }: ContainerReport) => parseContainerId(id).attempt;
  const started = containers.filter((one) => one.startedMs > 0 && [undefined, attemptOf(one)].includes(attempt));
  const latest = started.findLast(({ isAppMaster }) => isAppMaster);
  const isChosenMaster = (one: ContainerReport) =>
    one.isAppMaster && (am?.length === 0 || am?.includes(attemptOf(one)) || (am?.includes(LATEST) && one === latest));
  return started.filter(
    (one) =>
      [undefined, one.id].includes(containerId) &&
      [undefined, one.node].includes(node) &&
      (!am || isChosenMaster(one)) &&
      (!indices || indices.has(parseTaskAttemptId(one.tag)?.task)) &&
      (!failed || hasFailed(one)),
  );
}

/** None means all. */
export function namedFiles({ log_files, logFiles }: LogFlags): string[] {
  const named = log_files ?? logFiles ?? [];
  return named.includes('ALL') || named.includes('*') ? [] : named;
}

export function isWanted(file: string, flags: LogFlags): boolean {
  const named = namedFiles(flags);
  return flags.log_files_pattern?.test(file) ?? (named.length === 0 || named.includes(file));
}

/** The bytes of a file that -size asks for. */
export function spanOf(fileBytes: number, { size }: LogFlags): { offset: number; maxBytes: number } {
  const maxBytes = Math.min(fileBytes, Math.abs(size ?? fileBytes));
  return { offset: size !== undefined && size < 0 ? fileBytes - maxBytes : 0, maxBytes };
}
