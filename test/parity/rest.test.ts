import { expect, test } from 'vitest';
import { startHeddle } from '../../parity/rest/heddle-cluster.ts';
import { allDifferences, knownDifferences, recordedShapes } from '../../parity/rest/recording.ts';
import { differencesOf, formatDifference, shapeOf } from '../../parity/rest/shapes.ts';
import { survey } from '../../parity/rest/survey.ts';

test("a real cluster's replies differ from Hadoop's recorded shapes only as listed", async () => {
  const differences = allDifferences(recordedShapes(), await survey(startHeddle));
  expect(differences.map(formatDifference)).toEqual(knownDifferences());
}, 240_000);

test('an integer may stand for a float, but not the reverse, and neither for a string', () => {
  const shape = (text) => shapeOf({ status: 200, text });
  const hadoop = shape('{"a":1.0,"b":1,"c":"1.5","d":[{"e":true}]}');
  const differences = differencesOf('GET /', hadoop, shape('{"a":1,"b":1.0,"c":1.5,"d":[{"f":true}]}'));
  expect(differences.map(({ path }) => path)).toEqual(['b', 'c', 'd[].e', 'd[].f']);
});
