import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { startRestCluster } from '../cluster/rest-cluster.ts';

test('the stock yarn-api-client reads every route that it knows, then submits and kills an application', async () => {
  const { cluster, running } = await startRestCluster();
  onTestFinished(() => cluster.stop());
  const { web, token } = cluster.file;
  const { stderr } = await promisify(execFile)('python3', ['test/python/yarn_client.py', web, running, token]);
  expect(stderr).toMatch(/Ran 7 tests.*\n\nOK\n$/);
}, 120_000);
