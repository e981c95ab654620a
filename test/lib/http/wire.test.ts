import { parseXml } from '@rgrove/parse-xml';
import { expect, test } from 'vitest';
import { deferred, float, repeated, SUBTYPE, toJson, toXml } from '../../../lib/http/hadoop/wire.ts';

const text = (pieces) => [...pieces].join('');
const FIELDS = { n: 1, yes: true, one: [{ a: 'b' }], two: [1, 2], none: [], unset: undefined, empty: {} };

test.each([
  ['wrapped', '{"root":{"n":1,"yes":true,"one":[{"a":"b"}],"two":[1,2],"empty":{}}}'],
  ['bare', '{"n":1,"yes":true,"one":[{"a":"b"}],"two":[1,2],"empty":{}}'],
  ['strings', '{"n":"1","yes":"true","one":{"a":"b"},"two":["1","2"],"empty":{}}'],
])('the %s dialect', (dialect, json) => expect(text(toJson('root', FIELDS, dialect))).toBe(json));

test('numbers and repeated keys are written as Java writes them', () => {
  const floats = [100, 0.1, 100 / 3, 100 / 18, -1, 0 / 0, 1 / 0].map(float);
  expect(text(toJson('', { floats, most: 2n ** 63n - 1n, count: 1.5, entry: repeated([1, 2]) }, 'bare'))).toBe(
    '{"floats":[100.0,0.1,33.333332,5.5555553,-1.0,0.0,0.0],"most":9223372036854775807,"count":2,"entry":1,"entry":2}',
  );
});

test("users' text stays text in XML", () => {
  const { root } = parseXml(text(toXml('app', { [SUBTYPE]: 'leaf', name: ['<b>&\r😀\0\ud800', ']]>'] })));
  expect(root.attributes['xsi:type']).toBe('leaf');
  expect(root.children.map((child) => child.text)).toEqual(['<b>&\r😀\ufffd\ufffd', ']]>']);
});

test.each([
  ['wrapped', toJson],
  ['strings', toJson],
  ['XML', toXml],
])('deferred items read the same in %s, and are made one piece at a time', (dialect, write) => {
  let made = 0;
  const tree = (listOf) => ({ a: listOf([1, 2], (n) => ({ n, b: listOf([n], () => ({ at: ++made, ...FIELDS })) })) });
  const whole = text(
    write(
      'root',
      tree((list, fieldsOf) => list.map(fieldsOf)),
      dialect,
    ),
  );
  made = 0;
  const pieces = Array.from(write('root', tree(deferred), dialect), (piece) => [piece, made]);
  expect(pieces.map(([piece]) => piece).join('')).toBe(whole);
  expect([...new Set(pieces.map(([, count]) => count))]).toEqual([0, 1, 2]);
});
