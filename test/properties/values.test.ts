// Parsers of one value: keys' types, ids, addresses, lists and expressions.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { attributeMapping } from '../../cli/admin/attribute-mapping.ts';
import { resourceList } from '../../cli/shell/resource-list.ts';
import { formatSpan, rangeOf, span } from '../../cli/simulate/units.ts';
import { megabytes } from '../../cli/yaml-file.ts';
import { formatAddress, parseAddress } from '../../lib/address.ts';
import { formatAcl, parseAcl } from '../../lib/auth/acl.ts';
import { ALL_KEYS } from '../../lib/config/keys/all.ts';
import { nodeManagerKeys } from '../../lib/config/keys/nodemanager.ts';
import { expand } from '../../lib/config/variables.ts';
import { compileExpression } from '../../lib/expressions/compile.ts';
import * as ids from '../../lib/ids.ts';
import { formatIndexRanges, indexRanges } from '../../lib/job/index-ranges.ts';
import { formatLabelList, labelAssignments, labelList } from '../../lib/labels.ts';
import { amountList, capacity, maximumCapacity } from '../../lib/queues/capacity.ts';
import { parseTargets } from '../../lib/tls/target.ts';
import { expectPrompt, expectTotal, outcomeOf, SEED, textsLike } from './inputs.ts';

const PARSERS = [
  ['an application id', ids.parseApplicationId, 'application_1700000000000_0001', ids.formatApplicationId],
  ['a job id', ids.applicationIdIn, 'job_1700000000000_0001', String],
  ['an attempt id', ids.parseAttemptId, 'appattempt_1700000000000_0001_000002', ids.formatAttemptId],
  ['a container id', ids.parseContainerId, 'container_e03_1700000000000_0001_02_000004', ids.formatContainerId],
  ['a task attempt id', ids.parseTaskAttemptId, 'attempt_1700000000000_0001_r_000002_3', ids.formatTaskAttemptId],
  ['an address', parseAddress, 'rm-1.example:8032', formatAddress],
  ['an IPv6 address', parseAddress, '[fe80::1]:8032', formatAddress],
  ['pinned addresses', parseTargets, `rm1:8032#${'a'.repeat(43)}, rm2:8032#ca`, String],
  ['task indices', indexRanges.parse, '3, 7-9,12', formatIndexRanges],
  ['a label list', labelList.parse, 'X,Y(exclusive=false)', formatLabelList],
  ['an ACL', parseAcl, 'ann,bob staff,ops', formatAcl],
  ['label assignments', labelAssignments.parse, 'n1=X n2:45454,Y n3='],
  ['an attribute mapping', attributeMapping(true).parse, 'n1:os=linux,java(string)=17 n2:8041:os=bsd'],
  ['an expression', compileExpression, '(X || Y) && os!=bsd && !java=8'],
  ['a directory list', nodeManagerKeys.localDirectories.type.parse, '[SSD]/a/b, [DISK]file:///c,/d'],
  ['a capacity', capacity.parse, '12.5'],
  ['a weight', capacity.parse, '2.5w'],
  ['an absolute capacity', maximumCapacity.parse, '[memory=4Gi,vcores=12,gpu=1]'],
  ['an amount list', amountList.parse, 'memory-mb=4096, vcores=2'],
  ['a resource list', resourceList.parse, '[memory-mb=1.5Gi,vcores=1,yarn.io/gpu=1]'],
  ['a size', megabytes.parse, '1.5 GB'],
  ['a time', span(0).parse, '1h 30m'],
  ['a range of times', rangeOf(span(0), '').parse, '30s to 1.5m'],
  ['variables', (text) => expand(text, (name) => (name === 'a' ? '${b}${a}' : 'x'), {}), '${b}/${env.HOME:-${c}}'],
];

test.each(PARSERS)('%s is read or refused, promptly', (_, parse, example) => {
  expect(parse(example)).toBeDefined();
  expectTotal(parse, textsLike([example]));
  expectPrompt(parse, example);
});

test.each(PARSERS.filter((row) => row[3]))('%s reads the same once it is written', (_, parse, example, format) => {
  const roundTrips = fc.property(textsLike([example]), (text) => {
    const value = outcomeOf(parse, text);
    if (value !== undefined) expect(parse(format(value))).toEqual(value);
  });
  fc.assert(roundTrips, { seed: SEED, numRuns: 400, examples: [[example], ['*,']] });
});

test('a time that is written reads back to within its rounding', () => {
  const roundTrips = fc.property(fc.nat(10 ** 9), (ms) => {
    expect(Math.abs(span(0).parse(formatSpan(ms)) - ms)).toBeLessThanOrEqual(Math.max(100, ms / 20));
  });
  fc.assert(roundTrips, { seed: SEED });
});

test('the type of every declared key reads or refuses any text, promptly', () => {
  // Types that are made alike expect the same.
  for (const { type, fallback } of new Map(ALL_KEYS.map((key) => [key.type.expected, key])).values()) {
    expectTotal(type.parse, textsLike([fallback || '1', type.expected]), 40);
    expectPrompt(type.parse, fallback || '1', undefined, 3);
  }
});
