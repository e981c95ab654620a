import type { HeddleClient } from '../../client/client.ts';
import { ADMIN_PREFIX, NODE_PREFIX, withPrefix } from '../../lib/attributes.ts';
import { withoutPort } from '../../lib/ids.ts';
import type { NodeAttribute, NodeAttributesRequest } from '../../lib/protocol/messages.ts';
import { type Cause, explain } from '../../lib/reasons/reasons.ts';
import { listingByName, listingByNode, namesListing, sortedBy } from '../admin/attribute-listings.ts';
import { attributeMapping } from '../admin/attribute-mapping.ts';
import { flagOfActions, showWarnings, withStrictnessLast } from '../admin/flags.ts';
import { chosenAction, parse, typed } from '../arguments.ts';
import { printJson, printLines } from '../output.ts';
import { clientCommand, type SessionFlags, withClient } from '../session.ts';

const OPERATIONS = { add: 'ADD', replace: 'REPLACE', remove: 'REMOVE' } as const;
const LISTINGS = { list: namesListing, nodestoattributes: listingByNode, attributestonodes: listingByName };
const ACTIONS = ['add', 'replace', 'remove', 'list', 'nodestoattributes', 'attributestonodes'] as const;

interface Flags extends SessionFlags, Partial<Record<keyof typeof OPERATIONS, NodeAttribute[]>> {
  failOnUnknownNodes?: boolean;
  nodes?: string[];
  attributes?: string[];
}

export async function run(args: string[]): Promise<undefined> {
  const example = 'heddle nodeattributes -add "n1:os=linux,java=17 n2:os=bsd"';
  const about = 'Lists or changes the attributes by which label expressions choose nodes.';
  const only = (own: string[], flag: string, text: string) => flagOfActions(flag, text, own, ACTIONS);
  const names = (text: string, earlier: string[] = []) => [...earlier, ...text.split(/[\s,]+/).filter(Boolean)];
  const command = clientCommand('nodeattributes', about, example)
    .option('--add <entries>', 'set attributes, such as "n1:os=linux,java=17"', typed(attributeMapping(false)))
    .option('--replace <entries>', 'the same, dropping their others; "n1:" drops all', typed(attributeMapping(true)))
    .option('--remove <entries>', 'such as "n1:os,java"', typed(attributeMapping(false)))
    .addOption(only(Object.keys(OPERATIONS), '--failOnUnknownNodes', 'refuse a node that has never registered'))
    .option('--list', "list the attributes' names")
    .option('--nodestoattributes', "list each node's attributes")
    .addOption(only(['nodestoattributes'], '--nodes <a,b...>', 'only of these nodes').argParser(names))
    .option('--attributestonodes', "list each attribute's nodes")
    .addOption(only(['attributestonodes'], '--attributes <a,b...>', 'only of these attributes').argParser(names));
  const { flags } = parse<Flags>(command, withStrictnessLast(args));
  const action = chosenAction(command, ACTIONS);
  if (!action) return;
  if (action === 'add' || action === 'replace' || action === 'remove') {
    const { [action]: attributes = [], failOnUnknownNodes = false } = flags;
    const request = { operation: OPERATIONS[action], attributes, failOnUnknownNodes };
    return showWarnings(flags, await withClient(flags, (client) => change(client, request)));
  }
  const { attributes } = await withClient(flags, ({ cluster }) => cluster.listNodeAttributes());
  const shown = sortedBy(action === 'nodestoattributes' ? 'node' : 'name', attributes.filter(isAskedFor(flags)));
  if (!flags.json) printLines(LISTINGS[action](shown));
  else printJson(action === 'list' ? [...new Set(shown.map(({ name }) => name))] : shown);
}

/** A name with no prefix stands for both an admin's and a node's own. */
function isAskedFor({ nodes, attributes }: Flags): (attribute: NodeAttribute) => boolean {
  const hosts = nodes?.map(withoutPort);
  const names = attributes?.flatMap((name) => [ADMIN_PREFIX, NODE_PREFIX].map((prefix) => withPrefix(name, prefix)));
  return ({ node, name }) => (hosts?.includes(node) ?? true) && (names?.includes(name) ?? true);
}

/** Resolves to the warnings. */
async function change({ admin, cluster }: HeddleClient, request: NodeAttributesRequest): Promise<string[]> {
  const { attributes: before } = await cluster.listNodeAttributes();
  await admin.changeNodeAttributes(request);
  if (request.operation === 'REMOVE') return [];
  // Every node that has registered has attributes of its own.
  const declared = before.filter(({ name }) => !name.startsWith(ADMIN_PREFIX));
  const known = [...new Set(declared.map(({ node }) => node))];
  const causes = request.attributes.flatMap(({ node, name: given, value }): Cause[] => {
    if (!known.includes(node)) return [{ code: 'ATTRIBUTES_AWAIT_NODE', node, known }];
    const name = withPrefix(given, ADMIN_PREFIX).slice(ADMIN_PREFIX.length);
    const own = declared.find((each) => each.node === node && each.name === NODE_PREFIX + name)?.value ?? value;
    return own === value ? [] : [{ code: 'ATTRIBUTE_SHADOWS', node, name, own }];
  });
  return [...new Set(causes.map((cause) => explain(cause).message))];
}
