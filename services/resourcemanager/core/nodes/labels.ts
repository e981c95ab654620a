// The cluster's labels, and which nodes an admin has given them to. Each change is checked whole before any of it applies.
import { isLabelName } from '../../../../lib/ids.ts';
import type { NodeLabel, ReplaceLabelsRequest } from '../../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import { quoted } from '../../../../lib/reasons/wording.ts';
import { records } from '../../store/records.ts';
import { configureScheduler } from '../queues.ts';
import type { State } from '../state.ts';
import { offer } from './offer.ts';
import { changeSettings, requireSettable } from './settings.ts';

function applyLabels(state: State): void {
  configureScheduler(state, state.scheduler.rules.config);
  for (const node of state.nodes.values()) offer(state, node);
}

function requireKnown(state: State, label: string): void {
  if (!state.labels.has(label))
    throw new HeddleError({ code: 'UNKNOWN_LABEL', label, known: [...state.labels.keys()] });
}

export function addLabels(state: State, labels: readonly NodeLabel[]): void {
  const after = new Map([...state.labels].filter(([name]) => state.declaredLabels.has(name)));
  for (const { name, exclusive } of labels) {
    if (!isLabelName(name))
      throw new HeddleError({ code: 'BAD_REQUEST', detail: `${quoted(name)} cannot be a label's name` });
    if (after.get(name) === !exclusive)
      throw new HeddleError({ code: 'LABEL_EXCLUSIVITY_FIXED', label: name, exclusive: !exclusive });
    after.set(name, exclusive);
  }
  for (const label of labels) {
    state.labels.set(label.name, label.exclusive);
    state.declaredLabels.add(label.name);
    state.outbox.write(records.labels.put(label, label.name));
  }
  applyLabels(state);
}

export function removeLabels(state: State, names: readonly string[]): void {
  for (const label of names) {
    requireKnown(state, label);
    for (const { config } of state.scheduler.queues.values()) {
      const { accessibleLabels, path } = config;
      if (accessibleLabels !== '*' && accessibleLabels.has(label))
        throw new HeddleError({ code: 'LABEL_IN_USE', label, queue: path });
    }
    if ([...state.settings.labels, ...state.settings.assumedLabels].some(({ name }) => name === label))
      throw new HeddleError({ code: 'LABEL_CONFIGURED', label });
  }
  for (const name of names) {
    state.labels.delete(name);
    state.declaredLabels.delete(name);
    state.outbox.write(records.labels.delete(name));
  }
  for (const { name, label } of state.nodeSettings.values())
    if (label && names.includes(label)) changeSettings(state, name, { label: '' });
  applyLabels(state);
}

export function replaceLabels(state: State, { labels, failOnUnknownNodes }: ReplaceLabelsRequest): void {
  const entries = Object.entries(labels);
  if (entries.length === 0) throw new HeddleError({ code: 'BAD_REQUEST', detail: 'it names no node' });
  for (const [node, label] of entries) {
    requireSettable(state, node, failOnUnknownNodes);
    if (label !== '') requireKnown(state, label);
  }
  for (const [name, label] of entries) {
    changeSettings(state, name, { label });
    const node = state.nodes.get(name);
    if (node) offer(state, node);
  }
}
