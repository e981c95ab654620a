import { type Address, parseAddress } from '../address.ts';

export interface ValueType<T> {
  /** Completes "must be …". */
  expected: string;
  /** Undefined for text that is not of this type. */
  parse(text: string): T | undefined;
}

/** A configuration key that Heddle acts on. `T` includes undefined when it has no default. */
export interface Key<T> {
  name: string;
  /** Names that Hadoop once used for it. */
  oldNames: readonly string[];
  type: ValueType<T>;
  /** As it would be written in a file, so it may hold `${variables}`. */
  fallback: string | undefined;
  about: string;
}

interface KeyOptions {
  about: string;
  oldNames?: readonly string[];
}

export function key<T>(name: string, type: ValueType<T>, options: KeyOptions & { fallback: string }): Key<T>;
export function key<T>(name: string, type: ValueType<T>, options: KeyOptions): Key<T | undefined>;
export function key<T>(name: string, type: ValueType<T>, options: KeyOptions & { fallback?: string }): Key<T> {
  return { name, type, about: options.about, oldNames: options.oldNames ?? [], fallback: options.fallback };
}

export const text: ValueType<string> = { expected: 'text', parse: (value) => value.trim() };

export const untrimmed: ValueType<string> = { expected: 'text', parse: (value) => value };

export const list: ValueType<string[]> = {
  expected: 'a list with commas between its entries',
  parse: (value) =>
    value
      .split(',')
      .map((entry) => entry.trim())
      .filter((entry) => entry !== ''),
};

export function integer(least = -(2 ** 53), most = 2 ** 53): ValueType<number> {
  const from = least > -(2 ** 53) ? ` from ${least}` : '';
  return {
    expected: `a whole number${from}${most < 2 ** 53 ? ` to ${most}` : from && ' up'}`,
    parse(value) {
      const [, sign, digits] = /^([+-]?)(\d+|0x[\da-f]+)$/i.exec(value.trim()) ?? [];
      const number = sign === '-' ? -Number(digits) : Number(digits);
      return number >= least && number <= most ? number : undefined;
    },
  };
}

export function decimal(least: number, most = Number.POSITIVE_INFINITY): ValueType<number> {
  return {
    expected: `a number from ${least} ${Number.isFinite(most) ? `to ${most}` : 'up'}`,
    parse(value) {
      // Java reads a trailing f or d.
      const number = Number(/^([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)[fd]?$/i.exec(value.trim())?.[1]);
      return Number.isFinite(number) && number >= least && number <= most ? number : undefined;
    },
  };
}

export function oneOf<const Choice extends string>(...choices: Choice[]): ValueType<Choice> {
  return {
    expected: choices.join(' or '),
    parse: (value) => choices.find((choice) => choice.toLowerCase() === value.trim().toLowerCase()),
  };
}

const truth = oneOf('true', 'false');

export const boolean: ValueType<boolean> = {
  expected: truth.expected,
  parse(value) {
    const choice = truth.parse(value);
    return choice === undefined ? undefined : choice === 'true';
  },
};

/** Hadoop writes -1 for "no limit" or "not set". */
export function orMinusOne(type: ValueType<number>): ValueType<number> {
  return { expected: `${type.expected}, or -1`, parse: (value) => type.parse(value) ?? decimal(-1, -1).parse(value) };
}

export const address: ValueType<Address> = { expected: 'host:port', parse: parseAddress };
