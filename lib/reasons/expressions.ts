// Label expressions.
import { MOST_EXPRESSION_CHARACTERS, MOST_EXPRESSION_DEPTH } from '../protocol/limits.ts';
import { type Catalog, quoted } from './wording.ts';

/** `subject` is an attribute's name, or "" for the label. A single value is one both required and ruled out. */
function contradiction(subject: string | undefined, [first, second]: string[] = []): string {
  if (subject === undefined) {
    return 'a node is in one partition, and has one value for each attribute. Join alternatives with ||';
  }
  const condition = (value = '') => (subject === '' ? value : `${subject}=${value}`);
  if (second === undefined) return `it both requires ${condition(first)} and rules it out. Remove one of the two`;
  const rule = subject === '' ? 'a node is in only one partition' : `a node has only one value for ${subject}`;
  return `${rule}. For either, write ${condition(first)} || ${condition(second)}`;
}

export const expressionReasons = {
  EXPRESSION_SYNTAX: (f: { expression: string; column: number; expected: string; found: string | undefined }) => ({
    message:
      `The label expression ${quoted(f.expression)} needs ${f.expected} ` +
      (f.found === undefined ? 'at its end.' : `at column ${f.column}, but has ${quoted(f.found)}.`),
  }),
  EXPRESSION_TOO_COMPLEX: (f: { expression: string }) => ({
    message: `The label expression ${quoted(f.expression)} is too long or too intricate. Use fewer conditions: the limits are ${MOST_EXPRESSION_CHARACTERS} characters and ${MOST_EXPRESSION_DEPTH} levels.`,
  }),
  EXPRESSION_NEVER_MATCHES: (f: { expression: string; subject?: string; values?: string[] }) => ({
    message: `No node could ever match ${quoted(f.expression)}: ${contradiction(f.subject, f.values)}.`,
  }),
} satisfies Catalog;
