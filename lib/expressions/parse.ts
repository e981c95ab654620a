import { isAttributeName, isAttributeValue } from '../attributes.ts';
import { isLabelName } from '../ids.ts';
import { MOST_EXPRESSION_CHARACTERS, MOST_EXPRESSION_DEPTH } from '../protocol/limits.ts';
import { HeddleError } from '../reasons/reasons.ts';

export type Expression =
  | { kind: 'label'; label: string }
  | { kind: 'attribute'; name: string; value: string }
  | { kind: 'not'; operand: Expression }
  | { kind: 'and' | 'or'; operands: Expression[] };

const TOKEN = /&&|\|\||!=|[&|!()=]|[^\s&|!()=]+/g;
const WORD = /^[^&|!()=]/;

/** `!` binds tightest, then `&&`, then `||`. Undefined for a blank text. */
export function parseExpression(text: string): Expression | undefined {
  if (text.length > MOST_EXPRESSION_CHARACTERS)
    throw new HeddleError({ code: 'EXPRESSION_TOO_COMPLEX', expression: text });
  const tokens = [...text.matchAll(TOKEN)];
  let next = 0;
  const peek = (ahead = 0) => tokens[next + ahead]?.[0];

  function fail(expected: string): never {
    const column = (tokens[next]?.index ?? text.length) + 1;
    throw new HeddleError({ code: 'EXPRESSION_SYNTAX', expression: text, column, expected, found: peek() });
  }

  function skip(token: string): boolean {
    if (peek() !== token) return false;
    next++;
    return true;
  }

  function word(isValid: (word: string) => boolean, expected: string): string {
    const token = peek();
    if (token === undefined || !isValid(token)) fail(expected);
    next++;
    return token;
  }

  function chain(kind: 'and' | 'or', operand: () => Expression): Expression {
    const first = operand();
    const operands = [first];
    while (skip(kind === 'and' ? '&&' : '||')) operands.push(operand());
    return operands.length === 1 ? first : { kind, operands };
  }

  const whole = (depth: number): Expression => chain('or', () => chain('and', () => term(depth)));

  function term(depth: number): Expression {
    if (depth > MOST_EXPRESSION_DEPTH) throw new HeddleError({ code: 'EXPRESSION_TOO_COMPLEX', expression: text });
    if (skip('!')) return { kind: 'not', operand: term(depth + 1) };
    if (skip('(')) {
      const inner = whole(depth + 1);
      return skip(')') ? inner : fail('&&, || or )');
    }
    if (!WORD.test(peek() ?? '')) fail('a label or name=value');
    const operator = peek(1);
    if (operator !== '=' && operator !== '!=') {
      return { kind: 'label', label: word(isLabelName, 'a label made of letters, digits, - and _') };
    }
    const name = word(isAttributeName, "an attribute's name");
    next++;
    const value = word(isAttributeValue, `a value for ${name}`);
    const attribute: Expression = { kind: 'attribute', name, value };
    return operator === '=' ? attribute : { kind: 'not', operand: attribute };
  }

  if (tokens.length === 0) return undefined;
  const expression = whole(0);
  return next < tokens.length ? fail('&& or ||') : expression;
}
