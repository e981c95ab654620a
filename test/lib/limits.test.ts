// The table in the manual, and the limits that need no daemon, each just below and just above.
import { mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { getHeapStatistics } from 'node:v8';
import { afterAll, expect, test } from 'vitest';
import * as z from 'zod/mini';
import { readJsonStream } from '../../cli/simulate/json-stream.ts';
import { readWorkload } from '../../cli/simulate/read-workload.ts';
import { YamlFile } from '../../cli/yaml-file.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { declaredKey } from '../../lib/config/keys/all.ts';
import { limitKeys } from '../../lib/config/keys/limits.ts';
import { loadConfiguration } from '../../lib/config/load.ts';
import { readTextFile } from '../../lib/config/text-file.ts';
import { parseProperties } from '../../lib/config/xml.ts';
import { parseExpression } from '../../lib/expressions/parse.ts';
import * as limits from '../../lib/protocol/limits.ts';
import { schedulerConfigOf } from '../../lib/queues/scheduler-config.ts';
import { Quotas } from '../../lib/rpc/quotas.ts';
import { isTooDeepJson } from '../../lib/text/nesting.ts';
import { MOST_PATH_BYTES } from '../../services/nodemanager/localization/tree.ts';

const MIB = 2 ** 20;
const folder = mkdtempSync(join(tmpdir(), 'heddle-limits-'));
afterAll(() => rmSync(folder, { recursive: true }));

function written(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

test("the manual's table has every limit, with the value that the code has", () => {
  const table = readFileSync('docs/reference/limits.md', 'utf8')
    .split('\n\n')
    .find((block) => block.startsWith('|'));
  const rows = table
    .split('\n')
    .slice(2)
    .map((row) => row.split('|').map((cell) => cell.trim().replaceAll('`', '')));
  const stated = rows.map(([, name, value, key]) => {
    const [amount, unit] = value.replaceAll(',', '').split(' ');
    return [key || name, Number(amount) * (key ? 1 : ({ KiB: 1024, MiB: MIB }[unit] ?? 1))];
  });
  const keys = [...Object.values(limitKeys).map(({ name }) => name), ...rows.map((row) => row[3]).filter(Boolean)];
  expect(Object.fromEntries(stated)).toEqual({
    ...Object.fromEntries(keys.map((name) => [name, new Configuration().get(declaredKey(name))])),
    'Allocate streams, for each AppMaster': limits.MOST_MASTER_STREAMS,
    'Health and reflection calls open on a connection': limits.MOST_OPEN_CALLS,
    'Unfinished requests being read, for each caller': limits.MOST_ARRIVING_BYTES,
    "A user's gRPC request": limits.MOST_REQUEST_BYTES,
    'A health or reflection request': limits.MOST_OPEN_REQUEST_BYTES,
    "A gRPC answer, or a node's or AppMaster's message": limits.MOST_MESSAGE_BYTES,
    'A Hadoop RPC frame, from a user': limits.MOST_REQUEST_BYTES,
    'The same from an AppMaster, or any answer': limits.MOST_MESSAGE_BYTES,
    'The same before the caller has said who it is': limits.MOST_UNADMITTED_FRAME_BYTES,
    'Unanswered calls on one Hadoop RPC connection': limits.MOST_HADOOP_CALLS,
    'An HTTP body': limits.MOST_BODY_BYTES,
    'A submission, without its files': limits.MOST_SUBMISSION_BYTES,
    'Tasks of a shell job; maps; reduces': limits.MOST_TASKS,
    'A path in an archive, which bounds its nesting': MOST_PATH_BYTES,
    'A configuration file, cluster.yaml or script': limits.MOST_TEXT_FILE_MB * MIB,
    'A workload file': limits.MOST_WORKLOAD_FILE_MB * MIB,
    'Configuration files, with those included': limits.MOST_CONFIGURATION_FILES,
    'Nesting of XML, YAML and JSON': limits.MOST_NESTING,
    'Characters of a label expression': limits.MOST_EXPRESSION_CHARACTERS,
    'Nesting of a label expression': limits.MOST_EXPRESSION_DEPTH,
    'Levels of queues below root': limits.MOST_QUEUE_DEPTH,
  });
});

test('these run in a small heap', () => {
  expect(getHeapStatistics().heap_size_limit).toBeLessThan(300 * MIB);
});

const nested = (open, close, levels) => `${open.repeat(levels)}1${close.repeat(levels)}`;
const yaml = (text) => new YamlFile('f', text).read(z.unknown(), (data) => data);
const json = (levels) =>
  readJsonStream(
    'f',
    nested('{"a":', '}', levels),
    () => z.unknown(),
    () => {},
  );

function xml(levels) {
  const [found] = parseProperties(nested('<a>', '</a>', levels), 'f').problems;
  if (found) throw new Error(found.message);
}

function includes(files) {
  written('empty.xml', '<configuration/>');
  written('yarn-site.xml', `<configuration>${'<include href="empty.xml"/>'.repeat(files - 1)}</configuration>`);
  loadConfiguration({ folder, environment: {} });
}

function queues(levels) {
  const settings = Array.from(
    { length: levels },
    (_, level) => `yarn.scheduler.capacity.root${'.q'.repeat(level)}`,
  ).flatMap((path) => [
    [`${path}.queues`, 'q'],
    [`${path}.q.capacity`, '100'],
  ]);
  schedulerConfigOf(Configuration.of(Object.fromEntries(settings), 'test'));
}

test.each([
  ['XML', limits.MOST_NESTING, xml, '64 levels'],
  ['YAML in brackets', limits.MOST_NESTING, (levels) => yaml(nested('[', ']', levels)), '64 levels'],
  ['YAML in blocks', limits.MOST_NESTING, (levels) => yaml(nested('- ', '', levels)), '64 levels'],
  ['JSON', limits.MOST_NESTING, json, '64 levels'],
  ['brackets', limits.MOST_EXPRESSION_DEPTH, (levels) => parseExpression(nested('(', ')', levels)), '32 levels'],
  ['an expression', limits.MOST_EXPRESSION_CHARACTERS, (length) => parseExpression('X'.padEnd(length)), '2000 char'],
  ['queues', limits.MOST_QUEUE_DEPTH, queues, '32'],
  ['includes', limits.MOST_CONFIGURATION_FILES, includes, '200'],
  ['a file', limits.MOST_TEXT_FILE_MB * MIB, (bytes) => readTextFile(written('f', 'x'.repeat(bytes))), '16 MB'],
])('%s may reach %i, and no more', (_, most, attempt, named) => {
  attempt(most);
  expect(() => attempt(most + 1)).toThrow(named);
});

test('nesting that would overflow the stack gets the same refusal', () => {
  for (const attempt of [xml, json, (levels) => yaml(nested('[', ']', levels))])
    expect(() => attempt(20_000)).toThrow('64 levels');
  expect(isTooDeepJson(JSON.stringify({ a: `\\"${'['.repeat(100)}` }))).toBe(false);
});

test('a workload that is too large is refused unread', () => {
  const path = written('workload.yaml', '');
  truncateSync(path, limits.MOST_WORKLOAD_FILE_MB * MIB + 1);
  expect(() => readWorkload(path, 1)).toThrow('larger than 256 MB');
});

test("a rate is paid off with time, and holds back no node, AppMaster or task of the same user's", () => {
  let nowMs = 0;
  const quotas = new Quotas(Configuration.of({ [limitKeys.requestsPerSecond.name]: '2' }, 'test'), undefined, {
    now: () => nowMs,
  });
  const request = (role, isDuplex) => quotas.admit({ user: 'ann', groups: [], role, subject: 's' }, {}, isDuplex);
  for (let sent = 0; sent < 10; sent++) request('user').end();
  expect(() => request('monitor')).toThrow('2 requests a second');
  for (const role of ['node', 'master', 'task']) for (let sent = 0; sent < 100; sent++) request(role).end();
  nowMs += 500;
  request('user');
  expect(() => request('user')).toThrow('2 requests a second');

  const streams = Array.from({ length: limits.MOST_MASTER_STREAMS }, () => request('master', true));
  expect(() => request('master', true)).toThrow('4 open calls');
  streams[0].end();
  request('master', true);
});
