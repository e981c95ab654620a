// `-reducer aggregate`. A key is `TYPE:name`, and its values are folded as the type says.
// Text is held as Latin-1, which keeps every byte and their order.
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { HeldKey, Pair, type Records } from '../records.ts';

/** `values` are sorted, and there is at least one. It must take them all. */
type Aggregator = (values: Iterable<string>, refuse: (value: string) => never) => string;

function folding<T>(parse: (value: string) => T | undefined, fold: (a: T, b: T) => T, show: (a: T) => string = String) {
  return ((values, refuse) => {
    let result: T | undefined;
    for (const value of values) {
      const next = parse(value) ?? refuse(value);
      result = result === undefined ? next : fold(result, next);
    }
    return show(result as T);
  }) satisfies Aggregator;
}

const long = (value: string) => (/^\s*[+-]?\d+\s*$/.test(value) ? BigInt(value) : undefined);
const double = (value: string) =>
  /^\s*[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|Infinity|NaN)\s*$/.test(value) ? Number(value) : undefined;
const larger = <T>(a: T, b: T) => (b > a ? b : a);
const smaller = <T>(a: T, b: T) => (b < a ? b : a);

const AGGREGATORS = new Map<string, Aggregator>([
  ['LongValueSum', folding(long, (a, b) => a + b)],
  ['LongValueMax', folding(long, larger)],
  ['LongValueMin', folding(long, smaller)],
  ['DoubleValueSum', folding(double, (a, b) => a + b, asJavaDouble)],
  ['StringValueMax', folding(String, larger)],
  ['StringValueMin', folding(String, smaller)],
  ['UniqValueCount', countDistinct],
  ['ValueHistogram', summarize],
]);

export function aggregated(records: Records): Records {
  const held = new HeldKey();
  const result = new Pair();
  let next = records();
  function* values(): Generator<string> {
    for (; next && held.isKeyOf(next); next = records()) {
      yield next.bytes.toString('latin1', next.valueStart, next.valueEnd);
    }
  }
  return () => {
    if (!next) return undefined;
    held.hold(next);
    const key = held.bytes.toString('latin1', 0, held.length);
    const [, type = '', name = ''] = /^([^:]*):(.*)$/s.exec(key) ?? [];
    const aggregator = AGGREGATORS.get(type);
    if (!aggregator) {
      throw new HeddleError({ code: 'UNKNOWN_AGGREGATOR', recordKey: shown(key), known: [...AGGREGATORS.keys()] });
    }
    const report = aggregator(values(), (value) => {
      throw new HeddleError({ code: 'AGGREGATE_NOT_A_NUMBER', recordKey: shown(key), value: shown(value) });
    });
    return result.set(Buffer.from(name + report, 'latin1'), 0, name.length, report.length);
  };
}

const shown = (text: string) => Buffer.from(text, 'latin1').toString();

function countDistinct(values: Iterable<string>): string {
  let distinct = 0;
  let last: string | undefined;
  for (const value of values) {
    if (value !== last) distinct++;
    last = value;
  }
  return String(distinct);
}

/** A value is an item, perhaps with a tab and a count. Gives the items' number, then their counts' least, median, most, mean and deviation. */
function summarize(values: Iterable<string>, refuse: (value: string) => never): string {
  const countOf = new Map<string, number>();
  for (const value of values) {
    const tab = value.lastIndexOf('\t');
    const [item, count] = tab < 0 ? [value, 1n] : [value.slice(0, tab), long(value.slice(tab + 1)) ?? refuse(value)];
    countOf.set(item, (countOf.get(item) ?? 0) + Number(count));
  }
  const counts = Float64Array.from(countOf.values()).sort();
  const { length } = counts;
  const mean = counts.reduce((sum, count) => sum + count, 0) / length;
  const deviation = Math.sqrt(counts.reduce((sum, count) => sum + (count - mean) ** 2, 0) / length);
  return [length, counts[0], counts[length >> 1], counts.at(-1), asJavaDouble(mean), asJavaDouble(deviation)].join(
    '\t',
  );
}

/** As Java prints it: 3.0, 0.25, 1.0E7. */
function asJavaDouble(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  const size = Math.abs(value);
  const isPlain = size === 0 || (size >= 1e-3 && size < 1e7);
  const [digits = '', exponent] = (isPlain ? String(value) : value.toExponential()).split('e');
  return `${digits.includes('.') ? digits : `${digits}.0`}${exponent === undefined ? '' : `E${Number(exponent)}`}`;
}
