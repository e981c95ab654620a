// What every parser is fed, and what it owes in return: a value or a clear refusal, soon.
import fc from 'fast-check';
import { expect } from 'vitest';
import { HeddleError } from '../../lib/reasons/reasons.ts';

export const SEED = 10;

const NAMES = ['__proto__', 'constructor', 'toString', 'hasOwnProperty', 'root', 'null', '../..', '$(id)', '${a}'];
const NUMBERS = ['0', '-0', '-1', '0.5', '2147483648', '9007199254740993', '1e999', '9'.repeat(400), 'NaN', '0x'];
const CHARACTERS = ['\ud800', '\udfff', '\0', '\x1b[2J', '\x9b', '\u202e', '\ufeff', '\r\n', 'İ', '😀'];

export const oddWord = fc.constantFrom('', ...NAMES, ...NUMBERS, ...CHARACTERS, ...' \t\n,.:=#*&!|%/\\\'"-()[]{}<>');

const piecesOf = (text) => text.match(/\w+|\W/g) ?? [];

/** An example with a few of its words and signs replaced, dropped, added to or swapped for others of its own. */
export function mutationsOf(examples) {
  return fc.constantFrom(...examples.map(piecesOf)).chain((pieces) => {
    const words = pieces.flatMap((piece, at) => (/\w/.test(piece) ? [at] : []));
    const place = fc.oneof(fc.nat(pieces.length), fc.constantFrom(0, ...words));
    const edit = fc.tuple(place, fc.constantFrom(1, 1, 0, 3), fc.oneof(oddWord, fc.constantFrom('', ...pieces)));
    return fc
      .array(edit, { minLength: 1, maxLength: 3 })
      .map((edits) => edits.reduce((edited, change) => edited.toSpliced(...change), pieces).join(''));
  });
}

export const textsLike = (examples) =>
  fc.oneof(
    { weight: 6, arbitrary: mutationsOf(examples) },
    { weight: 1, arbitrary: fc.string({ unit: 'binary' }) },
    { weight: 1, arbitrary: fc.string({ unit: oddWord }) },
  );

/** The words with which JavaScript reports a bug. A parser that catches one has not explained anything. */
export const SLIP =
  /Cannot read prop|is not a function|is not iterable|call stack|Invalid \w+ length|\[object Object\]/;

/** The parser's value, or undefined if it refused as it should. */
export function outcomeOf(parse, input) {
  try {
    return parse(input);
  } catch (error) {
    if (!(error instanceof HeddleError)) throw error;
    expect(error.reason.code).not.toBe('INTERNAL_ERROR');
    expect(error.message).not.toMatch(SLIP);
  }
}

/** Infinity and NaN are no values: they would travel on, and fail far from the text that caused them. */
function unsoundNumbersIn(value) {
  if (typeof value === 'number') return Number.isFinite(value) ? [] : [value];
  if (typeof value !== 'object' || value === null) return [];
  return (value instanceof Map ? [...value.values()] : Object.values(value)).flatMap(unsoundNumbersIn);
}

export function expectTotal(parse, inputs, numRuns = 200) {
  const inherited = Object.getOwnPropertyNames(Object.prototype);
  const isTotal = fc.property(inputs, (input) => {
    expect(unsoundNumbersIn(outcomeOf(parse, input))).toEqual([]);
  });
  fc.assert(isTotal, { seed: SEED, numRuns });
  expect(Object.getOwnPropertyNames(Object.prototype)).toEqual(inherited);
}

// At this length linear work takes milliseconds, and a pattern that backtracks takes seconds.
const RUN_LENGTH = 50_000;
const MOST_CPU_MS = 750;

/** Puts a long run of each filler at each place in the example, followed by a sign that spoils the match. */
export function expectPrompt(parse, example, fillers = ['1', ' ', 'a'], mostPlaces = 8) {
  const pieces = piecesOf(example);
  const step = Math.ceil((pieces.length + 1) / mostPlaces);
  for (let at = 0; at <= pieces.length; at += step) {
    for (const filler of fillers) {
      const [before, after] = [pieces.slice(0, at).join(''), pieces.slice(at).join('')];
      const start = process.cpuUsage();
      outcomeOf(parse, `${before}${filler.repeat(RUN_LENGTH / filler.length)}?${after}`);
      const place = `a run of ${JSON.stringify(filler)} after ${JSON.stringify(before.slice(-40))}`;
      expect.soft(process.cpuUsage(start).user / 1000, place).toBeLessThan(MOST_CPU_MS);
    }
  }
}
