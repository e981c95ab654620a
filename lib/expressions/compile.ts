// A label expression comes to a list of partitions, and a test of attributes within each.
import { ADMIN_PREFIX, NODE_PREFIX } from '../attributes.ts';
import { DEFAULT_PARTITION } from '../labels.ts';
import { HeddleError } from '../reasons/reasons.ts';
import { type Expression, parseExpression } from './parse.ts';

type Attributes = Readonly<Record<string, string>>;

export interface Target {
  label: string;
  /** Absent when every node of the partition will do. */
  accepts?: (attributes: Attributes) => boolean;
}

type Atom = Extract<Expression, { kind: 'label' | 'attribute' }>;

/** Satisfiability takes exponential time at worst, and anyone who may submit a job writes the input. */
const MOST_STEPS = 200_000;

/** The partitions that the expression can use: those it asks for, in its order, and then the default one. */
export function compileExpression(text: string): Target[] {
  const expression = parseExpression(text);
  if (!expression) return [{ label: DEFAULT_PARTITION }];
  let steps = 0;
  const step = () => {
    if (++steps > MOST_STEPS) throw new HeddleError({ code: 'EXPRESSION_TOO_COMPLEX', expression: text });
  };
  const wanted = labelsOf(atomsOf(expression).filter(({ negated }) => !negated));
  const targets = [...wanted, DEFAULT_PARTITION].flatMap((label): Target[] => {
    const rest = reduce(expression, (atom) => (atom.kind === 'label' ? atom.label === label : atom));
    if (!isSatisfiable(rest, step)) return [];
    return rest === true ? [{ label }] : [{ label, accepts: testOf(rest) }];
  });
  if (targets.length > 0) return targets;
  throw new HeddleError({ code: 'EXPRESSION_NEVER_MATCHES', expression: text, ...contradictionIn(expression) });
}

/** Every label that the expression mentions, negated or not. */
export function labelsIn(text: string): string[] {
  const expression = parseExpression(text);
  return expression ? labelsOf(atomsOf(expression)) : [];
}

function atomsOf(expression: Expression, negated = false): { atom: Atom; negated: boolean }[] {
  if (expression.kind === 'not') return atomsOf(expression.operand, !negated);
  if ('operands' in expression) return expression.operands.flatMap((operand) => atomsOf(operand, negated));
  return [{ atom: expression, negated }];
}

const labelsOf = (atoms: readonly { atom: Atom }[]): string[] => [
  ...new Set(atoms.flatMap(({ atom }) => (atom.kind === 'label' ? atom.label : []))),
];

/** What is left of the expression once `decide` has settled the atoms that it can. */
function reduce(expression: Expression, decide: (atom: Atom) => Atom | boolean): Expression | boolean {
  if (expression.kind === 'not') {
    const operand = reduce(expression.operand, decide);
    return typeof operand === 'boolean' ? !operand : { kind: 'not', operand };
  }
  if (!('operands' in expression)) return decide(expression);
  const decisive = expression.kind === 'or';
  const operands: Expression[] = [];
  for (const operand of expression.operands) {
    const rest = reduce(operand, decide);
    if (rest === decisive) return decisive;
    if (typeof rest !== 'boolean') operands.push(rest);
  }
  return operands.length > 1 ? { kind: expression.kind, operands } : (operands[0] ?? !decisive);
}

/** Tries each value that is mentioned for one attribute, then none of them. */
function isSatisfiable(expression: Expression | boolean, step: () => void): boolean {
  if (typeof expression === 'boolean') return expression;
  const atoms = atomsOf(expression).flatMap(({ atom }) => (atom.kind === 'attribute' ? atom : []));
  const name = atoms[0]?.name;
  const values = new Set(atoms.filter((atom) => atom.name === name).map((atom) => atom.value));
  return [...values, undefined].some((value) => {
    const rest = reduce(expression, (atom) => {
      step();
      return atom.kind === 'attribute' && atom.name === name ? atom.value === value : atom;
    });
    return isSatisfiable(rest, step);
  });
}

/** A search puts this to node after node, so all that does not depend on the node is done here, once. */
function testOf(expression: Expression | boolean): (attributes: Attributes) => boolean {
  if (typeof expression === 'boolean') return () => expression;
  if (expression.kind === 'not') {
    const holds = testOf(expression.operand);
    return (attributes) => !holds(attributes);
  }
  if ('operands' in expression) {
    const tests = expression.operands.map(testOf);
    return expression.kind === 'and'
      ? (attributes) => tests.every((holds) => holds(attributes))
      : (attributes) => tests.some((holds) => holds(attributes));
  }
  if (expression.kind === 'label') return () => false;
  const read = readerOf(expression.name);
  return (attributes) => read(attributes) === expression.value;
}

/** A bare name finds an admin's value first. A node's own is found with its prefix or without. */
function readerOf(name: string): (attributes: Attributes) => string | undefined {
  const own = name.startsWith(NODE_PREFIX) ? name.slice(NODE_PREFIX.length) : name;
  const [ofAdmin, ofNode] = [ADMIN_PREFIX + name, NODE_PREFIX + own];
  return (attributes) => attributes[ofAdmin] ?? (Object.hasOwn(attributes, own) ? attributes[own] : attributes[ofNode]);
}

/** Two conditions that the expression requires at once and that exclude each other, if it is that plain. */
function contradictionIn(expression: Expression): { subject?: string; values?: string[] } {
  const required = requiredBy(expression).map(({ atom, negated }) =>
    atom.kind === 'label'
      ? { subject: '', value: atom.label, negated }
      : { subject: atom.name, value: atom.value, negated },
  );
  for (const { subject, value } of required.filter(({ negated }) => !negated)) {
    const rival = required.find((other) => other.subject === subject && (other.value === value) === other.negated);
    if (rival) return { subject, values: [...new Set([value, rival.value])] };
  }
  return {};
}

function requiredBy(expression: Expression, negated = false): { atom: Atom; negated: boolean }[] {
  if (expression.kind === 'not') return requiredBy(expression.operand, !negated);
  if (!('operands' in expression)) return [{ atom: expression, negated }];
  const needsAll = (expression.kind === 'and') !== negated;
  return needsAll ? expression.operands.flatMap((operand) => requiredBy(operand, negated)) : [];
}
