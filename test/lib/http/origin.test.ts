import { hostname } from 'node:os';
import { expect, test } from 'vitest';
import { Configuration } from '../../../lib/config/configuration.ts';
import { createApp, PUBLIC } from '../../../lib/http/app.ts';
import { silentLog } from '../../../lib/log.ts';

const configuration = Configuration.of({
  'yarn.resourcemanager.hostname': 'rm.lab.test',
  'heddle.http.allowed-hosts': 'Proxy.Lab.Test:443',
});
const app = createApp(
  { authenticate: () => ({ user: 'ada', groups: [], role: 'admin' }) },
  { configuration, log: silentLog },
);
app.all('/page', { config: { operation: PUBLIC } }, () => 'served');
app.all('/api', { config: { operation: 'Applications/Submit' } }, () => 'served');

async function answer(headers, url = '/api', method = 'GET') {
  const reply = await app.inject({ url, method, headers });
  return reply.statusCode === 200 ? reply.body : `${reply.statusCode} ${reply.json().error.code}`;
}

test.each([
  'localhost:8088',
  '10.1.2.3',
  '[::1]:8088',
  'resourcemanager:8088',
  hostname(),
  'RM.lab.test.:8088',
  'proxy.lab.test',
])('a daemon answers to %s', async (host) => expect(await answer({ host })).toBe('served'));

test.each(['other.test', 'localhost.other.test', '127.0.0.1.other.test:8088', `${hostname()}.other.test`, 'a b'])(
  'a daemon answers to %s only for a token that it checks',
  async (host) => {
    expect(await answer({ host })).toBe('403 HOST_NOT_ALLOWED');
    expect(await answer({ host, authorization: 'Bearer a.b' }, '/page')).toBe('403 HOST_NOT_ALLOWED');
    expect(await answer({ host, authorization: 'Bearer a.b' })).toBe('served');
  },
);

const REFUSED = '403 CROSS_SITE_REQUEST';

test.each([
  ['POST', { origin: 'http://localhost:8088' }, 'served'],
  ['POST', { origin: 'https://proxy.lab.test' }, 'served'],
  ['POST', { origin: 'http://localhost:3000' }, REFUSED],
  ['POST', { origin: 'http://other.test', authorization: 'Bearer a.b' }, REFUSED],
  ['POST', { origin: 'null' }, REFUSED],
  ['POST', { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' }, REFUSED],
  ['GET', { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' }, 'served'],
  ['GET', { 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'script' }, REFUSED],
  ['GET', { 'sec-fetch-site': 'same-origin', 'sec-fetch-dest': 'empty' }, 'served'],
])('%s with %j: %s', async (method, headers, expected) => {
  expect(await answer({ host: 'localhost:8088', ...headers }, '/api', method)).toBe(expected);
});
