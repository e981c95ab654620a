// Deep nesting overflows the stack of whatever walks it, at a depth that differs by machine. So it has a limit.
import { MOST_NESTING } from '../protocol/limits.ts';

export const TOO_DEEP = `It nests deeper than the limit of ${MOST_NESTING} levels`;

/** The first node that lies below the last level. `childrenOf` gives only those that are a level themselves. */
export function tooDeepIn<Node>(node: Node, childrenOf: (node: Node) => Node[], level = 1): Node | undefined {
  if (level > MOST_NESTING) return node;
  for (const child of childrenOf(node)) {
    const found = tooDeepIn(child, childrenOf, level + 1);
    if (found) return found;
  }
  return undefined;
}

/** It reads the text, so that nothing has been built when it refuses. */
export function isTooDeepJson(text: string): boolean {
  let [level, isInString] = [0, false];
  for (let index = 0; index < text.length && level <= MOST_NESTING; index++) {
    const character = text[index];
    if (character === '"') isInString = !isInString;
    else if (isInString) index += character === '\\' ? 1 : 0;
    else if (character === '{' || character === '[') level++;
    else if (character === '}' || character === ']') level--;
  }
  return level > MOST_NESTING;
}
