import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileExpression, labelsIn } from '../../../lib/expressions/compile.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';

const matches = (text, label, attributes) =>
  compileExpression(text).some((target) => target.label === label && (target.accepts?.(attributes) ?? true));

// A question mark stands for a test of attributes.
test.each([
  [' ', ['']],
  ['Y||X || Y', ['Y', 'X']],
  ['!X', ['']],
  ['!!X', ['X']],
  ['os=debian', ['?']],
  ['!X || os=debian', ['']],
  ['os = debian || X', ['X', '?']],
  ['X && os=debian || Y', ['X?', 'Y']],
  ['(X||Y)&&!Y', ['X']],
  ['X && os=a && os=b || Y', ['Y']],
  ['constructor', ['constructor']],
])('%j uses %j', (text, expected) => {
  expect(compileExpression(text).map(({ label, accepts }) => (accepts ? `${label}?` : label))).toEqual(expected);
});

test.each([
  ['os!=debian', {}, true],
  ['os=debian', { os: 'Debian' }, false],
  ['os=debian', { 'nm.yarn.io/os': 'debian' }, true],
  ['rm.yarn.io/os=debian', { 'nm.yarn.io/os': 'debian' }, false],
  ['constructor!=x && cuda=12.4', { cuda: '12.4' }, true],
])('%s on %j is %s', (text, attributes, expected) => expect(matches(text, '', attributes)).toBe(expected));

test('labelsIn names the negated labels too', () => {
  expect(labelsIn('X || !Y && os=Z || X')).toEqual(['X', 'Y']);
});

test.each([
  ['X && Y', 'a node is in only one partition. For either, write X || Y'],
  ['X && !X', 'both requires X and rules it out'],
  ['os=a && os=b', 'only one value for os. For either, write os=a || os=b'],
  ['(X || Y) && Z', 'No node could ever match'],
  ['X | Y', 'needs && or || at column 3, but has "|"'],
  ['X,Y', 'needs a label made of letters, digits, - and _ at column 1'],
  ['(X', 'needs &&, || or ) at its end'],
  ['os==a', 'needs a value for os at column 4'],
  ['X &&', 'needs a label or name=value at its end'],
  [`${'('.repeat(100)}X${')'.repeat(100)}`, 'too intricate'],
  ['X||'.repeat(1000), 'too long'],
])('%s is refused', (text, message) => expect(() => compileExpression(text)).toThrow(message));

test('an expression that would take exponential work is refused', () => {
  const choices = Array.from({ length: 40 }, (_, at) => `(a${at}=x||a${at}=y)`);
  expect(() => compileExpression([...choices, 'z=1', 'z=2'].join('&&'))).toThrow('too intricate');
});

test('a node matches exactly when the expression is true of it, unless its label is not asked for', () => {
  const atom = (text, holds, label) => ({ text, holds, wanted: label ? [label] : [], unwanted: [] });
  const { expression } = fc.letrec((tie) => ({
    expression: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(
        ...['X', 'Y'].map((label) => atom(label, (node) => node.label === label, label)),
        ...['a', 'b'].map((os) => atom(`os=${os}`, (node) => node.attributes.os === os)),
        atom('gpu != a', (node) => node.attributes.gpu !== 'a'),
      ),
      tie('expression').map((inner) => ({
        text: `!(${inner.text})`,
        holds: (node) => !inner.holds(node),
        wanted: inner.unwanted,
        unwanted: inner.wanted,
      })),
      fc.tuple(tie('expression'), fc.constantFrom('&&', '||'), tie('expression')).map(([a, operator, b]) => ({
        text: `(${a.text}${operator}${b.text})`,
        holds: (node) => (operator === '&&' ? a.holds(node) && b.holds(node) : a.holds(node) || b.holds(node)),
        wanted: [...a.wanted, ...b.wanted],
        unwanted: [...a.unwanted, ...b.unwanted],
      })),
    ),
  }));
  const attributeSets = [{}, { os: 'a' }, { os: 'b' }].flatMap((some) => [some, { ...some, gpu: 'a' }]);
  const nodes = ['', 'X', 'Y', 'Z'].flatMap((label) => attributeSets.map((attributes) => ({ label, attributes })));
  const agrees = fc.property(expression, ({ text, holds, wanted }) => {
    const expected = nodes.filter((node) => ['', ...wanted].includes(node.label) && holds(node));
    if (expected.length === 0) return void expect(() => compileExpression(text)).toThrow('No node could ever match');
    expect(nodes.filter(({ label, attributes }) => matches(text, label, attributes))).toEqual(expected);
    expect(new Set(compileExpression(text).map(({ label }) => label))).toEqual(
      new Set(expected.map(({ label }) => label)),
    );
  });
  fc.assert(agrees, { seed: 4, numRuns: 500 });
});

test('any text compiles to a partition or is refused with a reason', () => {
  const pieces = fc.array(fc.constantFrom('X', 'os', '=', '!', '&&', '||', '&', '(', ')', ' ', '\n', 'é', '/'));
  const isHandled = fc.property(pieces, (parts) => {
    try {
      return compileExpression(parts.join('')).length > 0;
    } catch (error) {
      return error instanceof HeddleError;
    }
  });
  fc.assert(isHandled, { seed: 5, numRuns: 1000 });
});
