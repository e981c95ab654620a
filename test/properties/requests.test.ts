// Parsers of what a caller asks for: command lines, and the dashboard API's queries and bodies.
import fc from 'fast-check';
import { beforeAll, expect, test, vi } from 'vitest';
import { resizeOf } from '../../cli/admin/node-resource.ts';
import { parseLogFlags } from '../../cli/logs/flags.ts';
import { definitionsOf } from '../../cli/mapreduce/generic-options.ts';
import { streaming } from '../../cli/mapreduce/streaming.ts';
import { parseShellFlags } from '../../cli/shell/flags.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { HEDDLE_JSON, liveQuery, logQuery, readQuery } from '../../services/resourcemanager/http/heddle/inputs.ts';
import { shellJobIn } from '../../services/resourcemanager/http/heddle/shell-job.ts';
import { parseJson } from '../../services/resourcemanager/http/json.ts';
import { expectPrompt, expectTotal, mutationsOf, oddWord, textsLike } from './inputs.ts';

// A repeated flag is warned of.
beforeAll(() => {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  return () => write.mockRestore();
});

function readStreaming(args) {
  const invocation = streaming.parse(args);
  return { ...invocation, definitions: definitionsOf(invocation.flags) };
}

// A semicolon stands between arguments.
test.each([
  [
    'shell',
    parseShellFlags,
    '-shell_command;echo a;-shell_env;A=b;-num_containers;3;--container_resources;memory-mb=2Gi;-indices;0-1;-D;a=b;-storage;SSD;-container_retry_policy;2;-container_retry_error_codes;1,2',
  ],
  ['streaming', readStreaming, `-input;in;-output;out;-mapper;grep "a b" 'c';-cmdenv;A=b;-numReduceTasks;2`],
  ['generic options', readStreaming, '-Da=b;-fs;file:///;-jt;rm:8032;-files;a#b,c;-input;in;-output;out'],
  ['logs', parseLogFlags, '-applicationId;application_1_0001;-log_files_pattern;std.*;-size;-100;-am;1,2'],
  ['rmadmin -updateNodeResource', resizeOf, 'n1:8041;4096;4;1000'],
])('the flags of %s are read or refused, promptly', (_, parse, example) => {
  const read = (line) => parse(line.split(';'));
  expect(read(example)).toBeDefined();
  const anyOrder = fc.array(fc.oneof(oddWord, fc.constantFrom(...example.split(';')))).map((args) => args.join(';'));
  expectTotal(read, fc.oneof(mutationsOf([example]), anyOrder), 300);
  expectPrompt(read, example, undefined, 16);
});

const queryOf = (schema) => (text) => readQuery(schema, Object.fromEntries(new URLSearchParams(text)));
const JOB = `{"command":"true","name":"n","queue":"a","tasks":2,"memoryMb":512,"priority":1,"labelExpression":"X",
"environment":{"A":"b"},"configuration":{"mapreduce.map.maxattempts":"2"}}`;

test.each([
  ['a live query', queryOf(liveQuery), 'watch=apps,node&states=RUNNING,new&waiting=true&offset=0&limit=50&q=a'],
  ['a log query', queryOf(logQuery), 'offset=-100&follow=1'],
  ['a job', (text) => shellJobIn(parseJson(text, HEDDLE_JSON), new Configuration()), JOB],
])("the dashboard API's parser of %s reads or refuses, promptly", (_, read, example) => {
  expect(read(example)).toBeDefined();
  expectTotal(read, textsLike([example]), 300);
  expectPrompt(read, example);
});
