// The attributes that admins give to nodes. Each change is checked whole before any of it applies.
import {
  ADMIN_PREFIX,
  isAttributeName,
  isAttributeValue,
  NODE_PREFIX,
  withPrefix,
} from '../../../../lib/attributes.ts';
import type { NodeAttribute, NodeAttributesRequest } from '../../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import type { State } from '../state.ts';
import { applySettings } from './nodes.ts';
import { attributesOf } from './offer.ts';
import { changeSettings, requireSettable } from './settings.ts';

const MOST_PER_NODE = 200;
const MOST_CHARACTERS = 255;

export function changeAttributes(state: State, request: NodeAttributesRequest): void {
  const { operation, attributes, failOnUnknownNodes } = request;
  if (attributes.length === 0) throw new HeddleError({ code: 'BAD_REQUEST', detail: 'it names no node' });
  const after = new Map<string, Map<string, string>>();
  for (const attribute of attributes) {
    const { node, value } = attribute;
    requireSettable(state, node, failOnUnknownNodes);
    const before = (operation !== 'REPLACE' && state.nodeSettings.get(node)?.attributes) || {};
    const ofNode = after.get(node) ?? new Map(Object.entries(before));
    after.set(node, ofNode);
    if (operation === 'REPLACE' && attribute.name === '') continue;
    const name = checkedName(attribute);
    if (operation !== 'REMOVE') ofNode.set(name, value);
    else if (Object.hasOwn(before, name)) ofNode.delete(name);
    else throw new HeddleError({ code: 'ATTRIBUTE_NOT_SET', node, name, known: Object.keys(before) });
    if (ofNode.size > MOST_PER_NODE)
      throw new HeddleError({ code: 'BAD_REQUEST', detail: `${node} would have over ${MOST_PER_NODE} attributes` });
  }
  for (const [name, ofNode] of after) {
    changeSettings(state, name, { attributes: Object.fromEntries(ofNode) });
    const node = state.nodes.get(name);
    if (node) applySettings(state, node);
  }
}

function checkedName({ name: given, value }: NodeAttribute): string {
  const isWellFormed = isAttributeName(given) && (value === '' || isAttributeValue(value));
  if (!isWellFormed || Math.max(given.length, value.length) > MOST_CHARACTERS)
    throw new HeddleError({ code: 'BAD_ATTRIBUTE', name: given, value, mostCharacters: MOST_CHARACTERS });
  const name = withPrefix(given, ADMIN_PREFIX);
  if (!name.startsWith(ADMIN_PREFIX)) throw new HeddleError({ code: 'ATTRIBUTE_OF_NODE', name });
  return name;
}

export function listAttributes({ nodes, nodeSettings }: State): NodeAttribute[] {
  const listed = (node: string, attributes: Record<string, string>) =>
    Object.entries(attributes).map(([name, value]) => ({ node, name: withPrefix(name, NODE_PREFIX), value }));
  const awaited = [...nodeSettings.values()].filter(({ name }) => !nodes.has(name));
  return [
    ...[...nodes].flatMap(([name, { description }]) => listed(name, attributesOf(description))),
    ...awaited.flatMap(({ name, attributes }) => listed(name, attributes)),
  ];
}
