// Every kind of file that people write, saved as they save it: the same result, or a message that names the cause.
import { execFileSync } from 'node:child_process';
import { generateKeyPairSync, X509Certificate } from 'node:crypto';
import { chmodSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { readClusterYaml } from '../../../cli/local/cluster-yaml.ts';
import { readShellFiles } from '../../../cli/shell/files.ts';
import { readWorkload } from '../../../cli/simulate/read-workload.ts';
import { findConnection } from '../../../client/connection.ts';
import { Configuration } from '../../../lib/config/configuration.ts';
import { clusterKeys } from '../../../lib/config/keys/cluster.ts';
import { jobKeys } from '../../../lib/config/keys/job.ts';
import { fileWarnings, loadConfiguration } from '../../../lib/config/load.ts';
import { readSecretFile } from '../../../lib/config/text-file.ts';
import { systemClock } from '../../../lib/system/clock.ts';
import { readSecret } from '../../../lib/system/credentials.ts';
import { protectionOf } from '../../../lib/tls/identity.ts';
import { publish } from '../../../lib/tls/published.ts';
import { selfSigned } from '../../../lib/tls/self-signed.ts';
import { executableFor } from '../../../mapreduce/streaming/executable.ts';
import { ScriptChecker } from '../../../services/nodemanager/health/script-checker.ts';
import { withBackup } from '../../../services/resourcemanager/backup/file.ts';
import { tlsOf } from '../../../services/resourcemanager/ha/etcd.ts';
import { readHostLists } from '../../../services/resourcemanager/host-files.ts';
import { folderWith, property, xml } from './files.ts';

const crlf = (text) => text.replaceAll('\n', '\r\n');
const utf16 = (text) => Buffer.from(text, 'utf16le');

const SAVES = {
  'a byte order mark': (text) => `\ufeff${text}`,
  CRLF: crlf,
  'UTF-16 and CRLF': (text) => utf16(`\ufeff${crlf(text)}`),
  'big-endian UTF-16': (text) => utf16(`\ufeff${text}`).swap16(),
  'UTF-16 with no mark': utf16,
  'spaces and blank lines at the ends': (text) => `${text.replaceAll('\n', ' \t\n')}\n\n`,
  'no last line end': (text) => text.trimEnd(),
};

const indentation = (text) => text.replace(/^/gm, '  ');
const pasted = (text) => text.replaceAll(' ', '\u00a0');
const comments = (text) => `# by the café\n${text}# the end\n`;
const slashComment = (text) => `// by the café\n${text}`;
const xmlComment = (text) => `<!-- by the café -->\n${text}`;
const upper = (words) => (text) => text.replace(words, (word) => word.toUpperCase());

const saved = (content, name = 'file') => join(folderWith({ [name]: content }), name);

const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
const KEY = privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
const CERTIFICATE = `${(await selfSigned(privateKey, ['n1'], Date.now())).trim()}\n`;
const SERIAL = new X509Certificate(CERTIFICATE).serialNumber;

const SITE = xml(property('heddle.compat', 'hadoop'), property('mapreduce.job.local-storage-type', 'ssd'));
const SLS = `{ "am.type": "mapreduce", "job.start.ms": 0, "job.user": "ann",
  "job.tasks": [{ "count": 2, "container.duration.ms": 900, "container.type": "reduce" }] }\n`;
const APPS = `{"apps":{"app":[{"id":"application_1_0001","user":"ann","queue":"a","startedTime":1000,
  "elapsedTime":60000,"memorySeconds":184320,"vcoreSeconds":180}]}}\n`;
const SCRIPT = '#!/bin/sh\necho ERROR café\n';

const jobsIn = (path) => readWorkload(path, 1).jobs.map(({ user, kinds: [kind] }) => [user, kind.count, kind.stage]);
const excludedBy = (path) => [
  ...readHostLists(Configuration.of({ 'yarn.resourcemanager.nodes.exclude-path': path })).excluded.keys(),
];
const loaded = (path) => loadConfiguration({ folder: path });

async function servedFrom(path) {
  const settings = Configuration.of({ 'heddle.tls.certificate-file': path, 'heddle.tls.key-file': path });
  const { identity } = await protectionOf(settings, { directory: '', hosts: [] }, Date.now());
  return new X509Certificate(identity.cert).serialNumber;
}

function shownToEtcd(path) {
  const settings = Object.fromEntries(['ca', 'cert', 'key'].map((part) => [`heddle.etcd.${part}-file`, path]));
  return new X509Certificate(tlsOf(Configuration.of(settings)).credentials.rootCertificate).serialNumber;
}

const outputOf = (content) => execFileSync('sh', { input: content, encoding: 'utf8' });

function healthReportOf(path) {
  return new Promise((report) => {
    const script = { name: 'script', path, arguments: [], intervalMs: 0, timeoutMs: 30_000 };
    const checker = new ScriptChecker(script, 'n1', systemClock, report);
    onTestFinished(() => checker.close());
    checker.start();
  });
}

describe.each([
  {
    kind: 'an XML file',
    clean: SITE,
    read: (path) => [loaded(path).get(clusterKeys.compat), loaded(path).get(jobKeys.localStorage)],
    result: ['hadoop', 'SSD'],
    edits: {
      comments: xmlComment,
      indentation,
      capitals: upper(/hadoop|ssd/g),
      'wrapped values': (text) => text.replace(/<(name|value)>/g, '$&\n  '),
    },
  },
  {
    kind: 'cluster.yaml',
    clean: 'nodes:\n  - name: n1\n    disks: [ssd]\n',
    read: (path) => readClusterYaml(path, []).nodes,
    result: [{ name: 'n1', disks: ['SSD'] }],
    edits: { comments, indentation, 'no-break spaces': pasted, capitals: upper(/nodes|disks|ssd/g) },
  },
  {
    kind: 'a YAML workload',
    clean: 'jobs:\n  - user: ann\n    tasks: 2\n    duration: 5min\n',
    read: jobsIn,
    result: [['ann', 2, 0]],
    edits: { comments, indentation, 'no-break spaces': pasted, capitals: upper(/jobs|tasks|min/g) },
  },
  {
    kind: 'an SLS trace',
    clean: SLS,
    read: jobsIn,
    result: [['ann', 2, 1]],
    edits: { comments: slashComment, 'no-break spaces': pasted, capitals: upper(/reduce/g) },
  },
  {
    kind: 'a reply of /apps',
    clean: APPS,
    read: jobsIn,
    result: [['ann', 2, 0]],
    edits: { comments: slashComment, indentation },
  },
  {
    kind: 'a host list',
    clean: 'n1\nn2:8041\n',
    read: excludedBy,
    result: ['n1', 'n2:8041'],
    edits: { comments, indentation, capitals: upper(/n/g) },
  },
  {
    kind: 'a host list in XML',
    clean: '<hosts>\n<host><name>n1</name></host>\n</hosts>\n',
    read: excludedBy,
    result: ['n1'],
    edits: { comments: xmlComment, indentation, capitals: upper(/\w/g) },
  },
  {
    kind: "a node's token",
    clean: 'a-B.c_D\n',
    read: readSecretFile,
    result: 'a-B.c_D',
    edits: { comments, indentation },
  },
  {
    kind: "the admin's token",
    name: 'resourcemanager/admin.token',
    clean: 'a-B.c_D\n',
    read(path) {
      publish(dirname(path), { rpc: '127.0.0.1:8032', sites: [] });
      return findConnection({ HEDDLE_HOME: dirname(dirname(path)) }).token;
    },
    result: 'a-B.c_D',
    edits: { comments, indentation },
  },
  {
    kind: "the cluster's secret",
    name: 'secret',
    clean: `${'ab'.repeat(32)}\n`,
    read: (path) => readSecret(dirname(path)),
    result: Buffer.alloc(32, 0xab),
    edits: { comments, indentation, capitals: upper(/\w/g) },
  },
  {
    kind: "a daemon's PEM",
    clean: CERTIFICATE + KEY,
    read: servedFrom,
    result: SERIAL,
    edits: { comments, indentation },
  },
  { kind: "etcd's PEM", clean: CERTIFICATE + KEY, read: shownToEtcd, result: SERIAL, edits: { comments, indentation } },
  {
    kind: "a shell job's script",
    clean: SCRIPT,
    async read(path) {
      const { all, script } = await readShellFiles({ shell_script: path });
      return [script.namesInterpreter, outputOf(all[0].source)];
    },
    result: [true, 'ERROR café\n'],
    edits: {},
  },
  {
    kind: "a streaming job's script",
    clean: SCRIPT,
    read: (path) => execFileSync(executableFor('file', dirname(path)), { encoding: 'utf8' }),
    result: 'ERROR café\n',
    edits: { 'CRLF and no #!': (text) => crlf(text.replace(/^#!.*\n/, '')) },
  },
])('$kind', ({ name, clean, read, result, edits }) => {
  test.each(Object.entries({ 'nothing odd': String, ...SAVES, ...edits }))('with %s', async (_, save) => {
    expect(await read(saved(save(clean), name))).toEqual(result);
  });
});

test.each([
  ['no last line end', 'ERROR café'],
  ['a byte order mark', 'saved with a byte order mark'],
  ['CRLF', 'saved with CRLF'],
  ['UTF-16 and CRLF', 'saved with UTF-16'],
  ['big-endian UTF-16', 'saved with UTF-16'],
  ['UTF-16 with no mark', 'saved with UTF-16'],
])('a health script with %s reports "%s"', async (way, words) => {
  const path = saved(SAVES[way](SCRIPT));
  chmodSync(path, 0o700);
  expect(await healthReportOf(path)).toContain(words);
});

const restored = (path) => withBackup(path, async () => {});
const BACKUP = readFileSync('test/services/resourcemanager/format-1/cluster.backup', 'latin1');

test.each([
  ['a comment from a web page', loaded, xml('<!– queues –>'), /file:2: .*"–", as web pages/],
  ['curly quotes', loaded, `<?xml version=“1.0”?>\n${SITE}`, /file:1: .*"“", as web pages/],
  ['properties alone', loaded, property('a', 1) + property('b', 2), 'between <configuration> and'],
  ['a trace in its Markdown fence', jobsIn, `\`\`\`json\n${SLS}\`\`\`\n`, 'as in Markdown'],
  ['hosts with semicolons', excludedBy, 'n1;n2\n', '"n1;n2" is not a host'],
  ['hosts with another kind of comment', excludedBy, 'n1 // old\n', '"//" is not a host'],
  ['a token as a variable', readSecretFile, 'HEDDLE_TOKEN=a.b\n', /^"[^"]*" holds more than a token[^=]*$/],
  ['a token that a mail has wrapped', readSecretFile, 'a.b\nc\n', 'on one line'],
  ['a key where the authorities belong', shownToEtcd, KEY, 'heddle.etcd.ca-file'],
  ['a certificate in DER', servedFrom, new X509Certificate(CERTIFICATE).raw, 'must name a certificate in PEM'],
  ['a backup that was copied as text', restored, Buffer.from(crlf(BACKUP), 'latin1'), 'not converted as text'],
  ['a backup that went through a pipe as UTF-16', restored, utf16(`\ufeff${BACKUP}`), 'not converted as text'],
])('%s: refused, with the cause', async (_, read, content, message) => {
  await expect(async () => read(saved(content))).rejects.toThrow(message);
});

test.each([
  ['Yarn-Site.xml', SITE, 'MISNAMED_FILE'],
  ['yarn-site.xml.txt', SITE, 'MISNAMED_FILE'],
  ['yarn-site.xml', xml(property('yarn.NodeManager.local-dirs', '/a')), 'UNKNOWN_KEY'],
  ['yarn-site.xml', xml('<Property><name>a</name><value>1</value></Property>'), 'NOT_A_PROPERTY'],
  ['yarn-site.xml', xml('<property><Name>a</Name><value>1</value></property>'), 'PROPERTY_WITHOUT_NAME'],
  ['yarn-site.xml', xml(property('a', 1, '<final> True </final>')), 'NOT_FINAL'],
  ['yarn-site.xml', xml(property('a', 1, '<Final>true</Final>')), 'NOT_FINAL'],
])('what Hadoop passes over in %s draws a warning (%#)', (name, content, code) => {
  expect(fileWarnings({ folder: folderWith({ [name]: content }) }).map((found) => found.code)).toEqual([code]);
});
