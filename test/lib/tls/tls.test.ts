import { generateKeyPairSync, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { get } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { createServer } from 'node:tls';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { Configuration } from '../../../lib/config/configuration.ts';
import { serveHttp } from '../../../lib/http/server.ts';
import { silentLog } from '../../../lib/log.ts';
import { ApplicationsDefinition, Submission } from '../../../lib/protocol/messages.ts';
import { RpcChannel } from '../../../lib/rpc/client.ts';
import { Operations } from '../../../lib/rpc/operations.ts';
import { RpcServer } from '../../../lib/rpc/server.ts';
import { protectionOf } from '../../../lib/tls/identity.ts';
import { selfSigned } from '../../../lib/tls/self-signed.ts';
import { parseTargets } from '../../../lib/tls/target.ts';
import { openProtection, publishedBy } from '../../../services/resourcemanager/tls.ts';

const root = mkdtempSync(join(tmpdir(), 'heddle-tls-'));
afterAll(() => rmSync(root, { recursive: true }));

const YEAR_MS = 365 * 86_400_000;
const LOOPBACK = { address: { host: '127.0.0.1', port: 0 }, key: 'test' };
const OTHER_PIN = 'A'.repeat(43);
const refusal = (code) => ({ reason: { code } });

async function generated(name, hosts = [], nowMs = Date.now()) {
  const configuration = Configuration.of({ 'heddle.tls.enabled': 'true' });
  return (await protectionOf(configuration, { directory: join(root, name), hosts }, nowMs)).identity;
}

const identity = await generated('main');

async function serve(identity) {
  const tokens = [];
  const operations = new Operations([ApplicationsDefinition], (token) => {
    tokens.push(token);
    return { user: 'admin', groups: [], role: 'admin' };
  }).serve(ApplicationsDefinition, { getSubmission: () => Submission.create({ name: 'answer' }) });
  const server = new RpcServer(operations, silentLog);
  onTestFinished(() => server.close());
  return { address: `127.0.0.1:${await server.listen({ ...LOOPBACK, identity })}`, tokens, server };
}

function call(target, service = 'ResourceManager') {
  const channel = new RpcChannel(service, target);
  onTestFinished(() => channel.close());
  return channel.stub(ApplicationsDefinition, 'secret').getSubmission();
}

test('a server is reached under its pin, alone or among several', async () => {
  const { address } = await serve(identity);
  expect(await call(`${address}#${identity.pin}`)).toMatchObject({ name: 'answer' });
  expect(await call(`${address}#${OTHER_PIN}+${identity.pin}`)).toMatchObject({ name: 'answer' });
});

test('hanging up breaks a TLS connection, and the next is verified afresh', async () => {
  const { address, server } = await serve(identity);
  const channel = new RpcChannel('ResourceManager', `${address}#${identity.pin}`);
  onTestFinished(() => channel.close());
  const { getSubmission } = channel.stub(ApplicationsDefinition, 'secret');
  await getSubmission();
  const cutOff = getSubmission();
  server.hangUp();
  await expect(cutOff).rejects.toMatchObject(refusal('UNREACHABLE'));
  await expect.poll(getSubmission).toMatchObject({ name: 'answer' });
});

test.each([
  ['WRONG_PIN', identity, `#${OTHER_PIN}`],
  ['CERTIFICATE_UNTRUSTED', identity, '#ca'],
  ['SERVER_NEEDS_TLS', identity, ''],
  ['SERVER_HAS_NO_TLS', undefined, `#${identity.pin}`],
])('%s is named, for one server or several, and no token arrives', async (code, served, pin) => {
  const { address, tokens } = await serve(served);
  await expect(call(address + pin)).rejects.toMatchObject(refusal(code));
  await expect(call([address + pin, address + pin].join())).rejects.toMatchObject(refusal(code));
  expect(tokens).toEqual([]);
});

test('a server with another key is sent not one byte, and the call goes to the next', async () => {
  let bytes = 0;
  const stranger = createServer({ ...(await generated('stranger')), ALPNProtocols: ['h2'] }, (socket) =>
    socket.on('error', () => {}).on('data', ({ length }) => (bytes += length)),
  );
  await once(stranger.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => stranger.close());
  const wrong = `127.0.0.1:${stranger.address().port}#${identity.pin}`;
  const { address } = await serve(identity);
  expect(await call(`${wrong},${address}#${identity.pin}`)).toMatchObject({ name: 'answer' });
  await expect(call(wrong, 'NodeManager')).rejects.toMatchObject(refusal('UNREACHABLE'));
  expect(bytes).toBe(0);
});

test('the web port serves HTTPS that its certificate vouches for, and tells a plain request so', async () => {
  const server = await serveHttp(
    { ...LOOPBACK, identity },
    { quotas: new Operations([], () => {}).quotas, problem: () => undefined },
  );
  onTestFinished(() => server.close());
  const [response] = await once(get(`https://127.0.0.1:${server.port}/health`, { ca: identity.cert }), 'response');
  expect(await text(response)).toBe('ok\n');
  const plain = await fetch(`http://127.0.0.1:${server.port}/health`);
  expect([plain.status, await plain.text()]).toEqual([400, expect.stringContaining('Use https://')]);
});

test('a generated key is private and keeps its pin, while the certificate follows the host and the date', async () => {
  const first = await generated('kept', ['head']);
  expect(statSync(join(root, 'kept/key.pem')).mode & 0o777).toBe(0o600);
  expect(await generated('kept', ['head'])).toEqual(first);
  const moved = await generated('kept', ['10.1.2.3']);
  expect(new X509Certificate(moved.cert).checkIP('10.1.2.3')).toBe('10.1.2.3');
  const later = await generated('kept', ['10.1.2.3'], Date.now() + 11 * YEAR_MS);
  expect(later.cert).not.toBe(moved.cert);
  expect([moved.pin, later.pin]).toEqual([first.pin, first.pin]);
});

test('ResourceManagers that share a directory have one pin and one certificate', async () => {
  const configurationOf = (id) =>
    Configuration.of({
      'heddle.tls.enabled': 'true',
      'heddle.home': join(root, id),
      'heddle.files.dir': join(root, 'shared'),
      'yarn.resourcemanager.ha.enabled': 'true',
      'yarn.resourcemanager.ha.rm-ids': 'rm1,rm2',
      'yarn.resourcemanager.hostname.rm1': 'one',
      'yarn.resourcemanager.hostname.rm2': 'two',
    });
  const [first, second] = await Promise.all(['rm1', 'rm2'].map((id) => openProtection(configurationOf(id))));
  expect(second).toEqual(first);
  const { pin, cert } = first.identity;
  expect(new X509Certificate(cert).subjectAltName).toContain('DNS:one, DNS:two');
  expect(publishedBy(configurationOf('rm2'), second.identity, {})).toMatchObject({
    rpc: `one:8032#${pin},two:8032#${pin}`,
    sites: ['https://one:8088', 'https://two:8088'],
  });
});

function own(cert, key) {
  const directory = mkdtempSync(join(root, 'own-'));
  const file = (name, content) => {
    if (content) writeFileSync(join(directory, name), content);
    return content === undefined ? '' : join(directory, name);
  };
  const settings = { 'heddle.tls.certificate-file': file('cert', cert), 'heddle.tls.key-file': file('key', key) };
  return protectionOf(Configuration.of(settings), { directory, hosts: [] }, Date.now());
}

test("the operator's own files are served, however an editor saved them", async () => {
  const saved = (pem) => `\ufeff${pem.replaceAll('\n', '\r\n')}`;
  const { identity: read } = await own(saved(readFileSync(identity.certificateFile, 'utf8')), saved(identity.key));
  expect(await call(`${(await serve(read)).address}#${identity.pin}`)).toMatchObject({ name: 'answer' });
});

const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
const pem = (options) => privateKey.export({ type: 'pkcs8', format: 'pem', ...options });

test.each([
  ['expired at', await selfSigned(privateKey, ['old'], Date.now() - 11 * YEAR_MS), pem()],
  ['is not valid until', await selfSigned(privateKey, ['new'], Date.now() + YEAR_MS), pem()],
  ['is not the key of the first certificate', identity.cert, pem()],
  ['it has a passphrase', identity.cert, pem({ cipher: 'aes-128-cbc', passphrase: 'word' })],
  ['certificate-file must name a certificate', identity.key, identity.cert],
  ['key-file must name a private key', identity.cert, null],
  ['Set heddle.tls.key-file too', identity.cert, undefined],
])('a bad pair is refused: %s', async (words, cert, key) => {
  await expect(own(cert, key)).rejects.toThrow(words);
});

test('a pin that was cut short is an error, never a plain connection', () => {
  expect(parseTargets(` a:1#${OTHER_PIN} , [::1]:2#ca,b:3`)).toBe(`a:1#${OTHER_PIN},[::1]:2#ca,b:3`);
  for (const bad of ['a:1#', `a:1#${OTHER_PIN.slice(1)}`, `a#${OTHER_PIN}`]) expect(parseTargets(bad)).toBeUndefined();
});

test('the consent to plaintext holds beside TLS, for the port that has none', async () => {
  const configuration = Configuration.of({ 'heddle.tls.enabled': 'true', 'heddle.security.allow-plaintext': 'true' });
  const protection = await protectionOf(configuration, { directory: join(root, 'both'), hosts: [] }, Date.now());
  expect(protection).toMatchObject({ allowsPlaintext: true, identity: { pin: expect.any(String) } });
});
