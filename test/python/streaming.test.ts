import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { expectedOutput, readOutput } from '../../chaos/word-count.ts';
import { Random } from '../../sim/random.ts';
import { startTestCluster } from '../cluster/harness.ts';

const MAPPER = `#!/usr/bin/env python3
import sys
for line in sys.stdin.buffer:
    for word in line.split():
        sys.stdout.buffer.write(word + b"\\t1\\n")
`;

const REDUCER = `#!/usr/bin/env python3
import itertools, sys
records = (line.split(b"\\t") for line in sys.stdin.buffer)
for word, group in itertools.groupby(records, lambda record: record[0]):
    sys.stdout.buffer.write(b"%s\\t%d\\n" % (word, sum(int(count) for _, count in group)))
`;

test('a Python streaming job equals cat | mapper | LC_ALL=C sort | reducer', async () => {
  const random = Random.of(1);
  const word = () => random.pick(['a', 'B', '\xc3\xa9', '\xff']) + random.integer(0, 3000).toString(36);
  const text = Array.from({ length: 200_000 }, () => word() + random.pick([' ', ' ', '\t', '\n', '\r\n'])).join('');
  const files = { 'mapper.py': MAPPER, 'reducer.py': REDUCER, text: Buffer.from(text, 'latin1') };
  const cluster = await startTestCluster({ files });
  onTestFinished(() => cluster.stop());
  const run = async (output, ...args) => {
    await cluster.succeed(
      ...['streaming', '-D', 'mapreduce.job.maps=3', '-files', 'cluster/mapper.py,cluster/reducer.py'],
      ...[
        '-input',
        'cluster/text',
        '-output',
        output,
        '-mapper',
        'mapper.py',
        '-reducer',
        'python3 reducer.py',
        ...args,
      ],
    );
    return readOutput(join(cluster.root, output));
  };

  const pipeline = 'set -o pipefail; cat text | python3 mapper.py | LC_ALL=C sort | python3 reducer.py';
  const piped = execFileSync('bash', ['-c', pipeline], { cwd: cluster.folder, encoding: 'latin1' });
  expect(await run('one')).toEqual({ _SUCCESS: '', 'part-00000': piped });
  expect(await run('three', '-numReduceTasks', '3', '-combiner', 'reducer.py')).toEqual(
    expectedOutput([text], 3, 'part-'),
  );
});
