// What the core does for an AppMaster that speaks Hadoop's RPC. Such a one cannot say what it holds after a restart,
// so each container is stored from its grant until the AppMaster has heard of its end.
import { parseContainerId } from '../../../../lib/ids.ts';
import { Grant, type HeldContainer } from '../../../../lib/protocol/messages.ts';
import type { Cause } from '../../../../lib/reasons/reasons.ts';
import type { Want } from '../../scheduler/model.ts';
import { records } from '../../store/records.ts';
import { nodeTokenFor } from '../containers/containers.ts';
import { type Application, currentAttempt, isFinished, masterToken, type State, tellMaster } from '../state.ts';

// Ten of Spark's polls.
const NOTABLE_SILENCE_MS = 30_000;

function remember(application: Application, { containerId, node }: HeldContainer): void {
  application.holdings ??= new Map();
  application.holdings.set(containerId, node);
}

export function hold(state: State, application: Application, { containerId, node }: HeldContainer): void {
  remember(application, { containerId, node });
  state.outbox.write(records.holdings.putFinal({ containerId, node }, application.record.id, containerId));
}

export function forgetHolding(state: State, { holdings, record }: Application, containerId: string): void {
  if (!state.containers.has(containerId) && holdings?.delete(containerId))
    state.outbox.write(records.holdings.delete(record.id, containerId));
}

export function dropHoldings(state: State, application: Application): void {
  if (application.holdings) state.outbox.write(records.holdings.deleteUnder(application.record.id));
  application.holdings = undefined;
}

export function recoverHoldings(state: State, stored: readonly HeldContainer[]): void {
  for (const held of stored) {
    const { applicationId, attempt } = parseContainerId(held.containerId);
    const application = state.applications.get(applicationId);
    // Recovery itself may have ended the attempt.
    const isKept = application?.submission.keepContainers || attempt === application?.record.attempts.length;
    if (application && isKept && !isFinished(application)) remember(application, held);
    else state.outbox.write(records.holdings.delete(applicationId, held.containerId));
  }
}

export const holdingsOf = ({ holdings = new Map() }: Application): HeldContainer[] =>
  [...holdings].map(([containerId, node]) => ({ containerId, node }));

export function tellOfInherited(state: State, application: Application): void {
  for (const { report, node, stop } of application.live) {
    const { id: containerId, isAppMaster, resource, priority } = report;
    if (isAppMaster || stop || parseContainerId(containerId).attempt === application.record.attempts.length) continue;
    const { name, hadoopAddress } = node.description;
    const nodeToken = nodeTokenFor(application, node);
    const value = Grant.create({ containerId, resource, priority, node: name, hadoopAddress, nodeToken });
    tellMaster(state, application, { $case: 'inherited', value });
  }
}

/** It could start a container on no other. */
export const onHadoopNodes = ({ nodes }: State): Want['needs'][number] => ({
  name: "not serving Hadoop's RPC",
  accepts: ({ name }) => Boolean(nodes.get(name)?.description.hadoopAddress),
});

/** Only at a rotation: one that came later with an older token may have forged it from a leaked key. */
export function renewToken(state: State, application: Application): void {
  if (application.session?.isHadoop)
    tellMaster(state, application, { $case: 'token', value: masterToken(state, application) });
}

/** It keeps no connection, so only its polls show that it is there. */
export function pollingSilence({ awake, settings }: State, application: Application): Cause[] {
  const { masterExpiryMs } = settings;
  const isSilent =
    application.session?.isHadoop &&
    awake.hasPassed(application.masterHeardAwakeMs, Math.min(NOTABLE_SILENCE_MS, masterExpiryMs / 2));
  return isSilent ? [{ code: 'MASTER_NOT_POLLING', node: currentAttempt(application).node, masterExpiryMs }] : [];
}
