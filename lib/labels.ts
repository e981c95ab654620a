import type { ValueType } from './config/key.ts';
import { isLabelName, isNodeName } from './ids.ts';
import type { NodeLabel } from './protocol/messages.ts';
import { HeddleError } from './reasons/reasons.ts';

export const DEFAULT_PARTITION = '';

/** `rmadmin`'s syntax: `X,Y(exclusive=false)`. */
export const labelList: ValueType<NodeLabel[]> = {
  expected: 'label names such as X,Y(exclusive=false), made of letters, digits, - and _',
  parse(text) {
    const labels: NodeLabel[] = [];
    for (const entry of text.split(',').filter((part) => part.trim() !== '')) {
      const [, name = '', exclusive = 'true'] =
        /^([^\s(]+)\s*(?:\(\s*exclusive\s*=\s*(true|false)\s*\))?$/i.exec(entry.trim()) ?? [];
      if (!isLabelName(name)) return undefined;
      labels.push({ name, exclusive: exclusive.toLowerCase() === 'true' });
    }
    return labels;
  },
};

export function formatLabelList(labels: readonly NodeLabel[]): string {
  return labels.map(({ name, exclusive }) => (exclusive ? name : `${name}(exclusive=false)`)).join(',');
}

/** `rmadmin`'s syntax: `n1=X n2:8041=Y n3=`, or the older `n1,X`. A node is known by its name alone, so a port is dropped. */
export const labelAssignments: ValueType<Record<string, string>> = {
  expected: 'entries such as "n1=X n2=Y n3=", with spaces between them and at most one label for a node',
  parse(text) {
    const entries = text.split(/\s+/).filter((word) => word !== '' && !word.startsWith('#'));
    const pairs = entries.map((entry): [string, string] => {
      const [, node = '', label = ''] = /^([^:=,]+)(?::\d+)?(?:[=,]([^=,]*),?)?$/.exec(entry) ?? [];
      return [node, label];
    });
    const isValid = pairs.every(([node, label]) => isNodeName(node) && (label === '' || isLabelName(label)));
    return isValid ? Object.fromEntries(pairs) : undefined;
  },
};

/** Hadoop's requests give a node a list of labels. An empty one is the default partition. */
export function onlyLabel([label = DEFAULT_PARTITION, ...others]: readonly string[]): string {
  if (others.every((other) => other === label)) return label;
  throw new HeddleError({ code: 'BAD_REQUEST', detail: 'a node can have only one label' });
}
