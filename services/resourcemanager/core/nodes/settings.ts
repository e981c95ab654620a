// What admins have set for a node, over what it declares.
import { isNodeName } from '../../../../lib/ids.ts';
import { type NodeDescription, NodeSettingsRecord } from '../../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import { records } from '../../store/records.ts';
import type { State } from '../state.ts';

export function changeSettings(state: State, name: string, change: Partial<NodeSettingsRecord>): void {
  const settings = NodeSettingsRecord.create({ ...state.nodeSettings.get(name), name, ...change });
  state.nodeSettings.set(name, settings);
  state.outbox.write(records.nodeSettings.put(settings, name));
}

export function withSettings(state: State, declared: NodeDescription): NodeDescription {
  const settings = state.nodeSettings.get(declared.name);
  if (!settings) return declared;
  const { resource, attributes } = settings;
  return {
    ...declared,
    attributes: { ...declared.attributes, ...attributes },
    resource: resource ? { ...resource, named: { ...declared.resource?.named, ...resource.named } } : declared.resource,
  };
}

export const unknownNode = (state: State, node: string): HeddleError =>
  new HeddleError({ code: 'UNKNOWN_NODE_NAME', node, known: [...state.nodes.keys()].slice(0, 100) });

/** Settings may be made ahead of a node's first registration, unless the admin has said otherwise. */
export function requireSettable(state: State, node: string, failOnUnknownNodes: boolean): void {
  if (!isNodeName(node) || (failOnUnknownNodes && !state.nodes.has(node))) throw unknownNode(state, node);
}
