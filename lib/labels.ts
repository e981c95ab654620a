import type { ValueType } from './config/key.ts';
import { isLabelName } from './ids.ts';
import type { NodeLabel } from './protocol/messages.ts';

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
