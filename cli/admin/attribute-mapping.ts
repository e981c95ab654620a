import type { ValueType } from '../../lib/config/key.ts';
import type { NodeAttribute } from '../../lib/protocol/messages.ts';

const ENTRY = /^([^:]+)(?::\d+(?=:))?:(.*)$/;
const ATTRIBUTE = /^([^=()]+)(?:\(string\))?(?:=(.*))?$/i;

/** Hadoop's `n1:os=linux,fast n2:os(STRING)=bsd`. With `mayBeBare`, `n3:` names a node and no attribute. */
export const attributeMapping = (mayBeBare: boolean): ValueType<NodeAttribute[]> => ({
  expected:
    'entries such as "n1:os=linux,java=17 n2:os=bsd", with spaces between them, each attribute once for a node, and no type but STRING',
  parse(text) {
    const attributes = new Map<string, NodeAttribute>();
    for (const entry of text.split(/\s+/).filter((word) => word !== '' && !word.startsWith('#'))) {
      const [, node, listed = ''] = ENTRY.exec(entry) ?? [];
      if (node === undefined) return undefined;
      for (const item of listed.replace(/,$/, '').split(',')) {
        const [, name = '', value = ''] = ATTRIBUTE.exec(item) ?? [];
        const isNamed = name !== '' || (mayBeBare && listed === '');
        if (!isNamed || attributes.has(`${node} ${name}`)) return undefined;
        attributes.set(`${node} ${name}`, { node, name, value });
      }
    }
    return attributes.size > 0 ? [...attributes.values()] : undefined;
  },
});
