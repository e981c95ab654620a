import { readdirSync, symlinkSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { join, resolve } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Configuration } from '../../../lib/config/configuration.ts';
import { ALL_KEYS } from '../../../lib/config/keys/all.ts';
import { clusterKeys } from '../../../lib/config/keys/cluster.ts';
import { jobKeys } from '../../../lib/config/keys/job.ts';
import { resourceManagerKeys } from '../../../lib/config/keys/resourcemanager.ts';
import { loadConfiguration, readConfiguration } from '../../../lib/config/load.ts';
import { readTextFile } from '../../../lib/config/text-file.ts';
import { parseProperties } from '../../../lib/config/xml.ts';
import { folderWith, property, xml, xmlOf } from './files.ts';

const load = (files, options = {}) => loadConfiguration({ folder: folderWith(files), environment: {}, ...options });
const site = (...elements) => ({ 'yarn-site.xml': xml(...elements) });
const problemsOf = (files) =>
  readConfiguration({ folder: folderWith(files) }).problems.map(({ severity, code, line }) => [severity, code, line]);
const FINAL = '<final>true</final>';

describe('properties', () => {
  test.each([
    ['a name is trimmed and a value is not', [property('\n k ', ' v ')], ' v '],
    ['text and CDATA join, and comments drop out', [property('k', 'a<!-- b --><![CDATA[<c>]]>&amp;')], 'a<c>&'],
    ['attributes may stand for elements', ['<property name="k" value="v"/>'], 'v'],
    ['an element beats an attribute', ['<property name="k" value="v"><value>w</value></property>'], 'w'],
    ['an empty value leaves the earlier one', [property('k', 'v'), property('k', '')], 'v'],
    ['a blank value is a value', [property('k', 'v'), property('k', ' ')], ' '],
    ['an empty attribute is a value', [property('k', 'v'), '<property name="k" value=""/>'], ''],
    ['the last one wins', [property('k', 'v'), property('k', 'w')], 'w'],
    ['a final one wins', [property('k', 'v', FINAL), property('k', 'w')], 'v'],
    ['only the exact word makes it final', [property('k', 'v', '<final>TRUE</final>'), property('k', 'w')], 'w'],
    ['a final one with no value locks the key', [property('k', '', FINAL), property('k', 'w')], undefined],
    ['namespaces do not matter', ['<h:property><h:name>k</h:name><h:value>v</h:value></h:property>'], 'v'],
    ['configurations may nest', [xml(property('k', 'v'))], 'v'],
  ])('%s', (_, elements, value) => expect(load(site(...elements)).text('k')).toBe(value));

  test('what sets nothing, or is overruled, draws a warning on its line', () => {
    const elements = [
      property('a', 1),
      property('a', 2, FINAL),
      property('a', 3),
      '<Property><name>b</name><value>1</value></Property>',
      '<property><name>c</name><vaule>1</vaule></property>',
      '<property><value>1</value></property>',
    ];
    expect(problemsOf(site(...elements)).sort((a, b) => a[2] - b[2])).toEqual([
      ['warning', 'KEY_SET_TWICE', 3],
      ['warning', 'KEY_IS_FINAL', 4],
      ['warning', 'NOT_A_PROPERTY', 5],
      ['warning', 'PROPERTY_WITHOUT_VALUE', 6],
      ['warning', 'PROPERTY_WITHOUT_NAME', 7],
    ]);
  });

  test('any name and value survive being written and read, on their own lines', () => {
    const entry = fc.tuple(fc.stringMatching(/^[\w.-]+$/), fc.string({ unit: 'grapheme', minLength: 1 }));
    const escaped = (text) => text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
    const roundTrip = fc.property(fc.array(entry), (pairs) => {
      const { entries } = parseProperties(xml(...pairs.map(([name, value]) => property(name, escaped(value)))), 'f');
      expect(entries).toEqual(
        pairs.map(([name, value], at) => ({ name, value, final: false, file: 'f', line: at + 2 })),
      );
    });
    fc.assert(roundTrip, { seed: 1 });
  });

  test('a file that is cut short anywhere is an error, and sets nothing', () => {
    const whole = xml(property('a', 1), property('b', 2)).trim();
    for (let length = 0; length < whole.length; length++) {
      expect(parseProperties(whole.slice(0, length), 'f')).toMatchObject({
        entries: [],
        problems: [{ severity: 'error' }],
      });
    }
  });
});

describe('layers', () => {
  test('later files win, and overrides beat even a final key', () => {
    const files = {
      'core-site.xml': xml(property('a', 'core'), property('b', 'core', FINAL), property('c', 'core', FINAL)),
      'yarn-site.xml': xmlOf({ a: 'yarn', b: 'yarn', d: 'yarn' }),
      'capacity-scheduler.xml': xmlOf({ a: 'queues' }),
    };
    const configuration = load(files, { overrides: { c: 'override', d: '' } });
    expect(['a', 'b', 'c', 'd'].map((name) => configuration.text(name))).toEqual(['queues', 'core', 'override', '']);
  });

  test('an old name and a new one are the same key', () => {
    const files = site(property('mapreduce.job.queuename', 'new'), property('mapred.job.queue.name', 'old'));
    expect(load(files).get(jobKeys.queue)).toBe('old');
    expect(load(files, { overrides: { 'mapreduce.job.queuename': 'flag' } }).get(jobKeys.queue)).toBe('flag');
  });

  test('one file loads by itself, whatever its name', () => {
    const folder = join(folderWith({ 'any.xml': xmlOf({ k: 'v' }) }), 'any.xml');
    expect(loadConfiguration({ folder }).text('k')).toBe('v');
  });

  test('a missing folder and a broken link are errors', () => {
    const folder = folderWith({});
    expect(() => loadConfiguration({ folder: join(folder, 'gone') })).toThrow(/no folder or file ".*gone"/);
    symlinkSync('gone', join(folder, 'yarn-site.xml'));
    expect(() => loadConfiguration({ folder })).toThrow(/no file ".*yarn-site.xml"/);
  });

  test('every malformed file is named with its line', () => {
    const files = { 'core-site.xml': xml('<property>'), 'yarn-site.xml': xml('', property('k', 'a & b')) };
    expect(() => load(files)).toThrow(/2 errors.*core-site.xml:3: .*property.*yarn-site.xml:3: /s);
  });

  test('the home is absolute, and defaults build on it', () => {
    expect(load({}).get(clusterKeys.home)).toBe(join(homedir(), '.heddle'));
    const configuration = load({}, { environment: { HEDDLE_HOME: 'here' } });
    expect(configuration.get(resourceManagerKeys.stateDirectory)).toBe(resolve('here/resourcemanager'));
    expect(configuration.text('hadoop.tmp.dir')).toBe(`/tmp/hadoop-${userInfo().username}`);
  });
});

describe('includes', () => {
  const include = (href, fallback) =>
    `<xi:include href="${href}">${fallback === undefined ? '' : `<xi:fallback>${fallback}</xi:fallback>`}</xi:include>`;

  test('take effect in place, relative to the including file', () => {
    const configuration = load({
      ...site(property('a', 'outer'), include('parts/one.xml', property('c', 'fallback')), property('b', 'outer')),
      'parts/one.xml': xml(include('two.xml')),
      'parts/two.xml': xmlOf({ a: 'inner', b: 'inner' }),
    });
    expect(['a', 'b', 'c'].map((name) => configuration.text(name))).toEqual(['inner', 'outer', undefined]);
    expect(configuration.setting('a')).toMatchObject({ file: expect.stringMatching(/parts\/two.xml$/), line: 2 });
  });

  test('fall back when the target is missing', () => {
    expect(load(site(include('gone.xml', property('k', 'fallback')))).text('k')).toBe('fallback');
  });

  test.each([
    ['gone.xml', 'FILE_MISSING'],
    ['yarn-site.xml', 'ENDLESS_INCLUDES'],
    ['https://example.invalid/a.xml', 'REMOTE_INCLUDE'],
  ])('refuse %s', (href, code) => expect(problemsOf(site(include(href)))).toEqual([['error', code, 2]]));
});

describe('variables', () => {
  test.each([
    ['${a}-${a}', '1-1'],
    ['${n.${a}}', 'nested'],
    ['${a}${unbound}${a}', '1${unbound}${a}'],
    ['x${k}', 'x${k}'],
    ['$a ${} ${a }', '$a ${} ${a }'],
    ['${dollars}', '$&$1'],
    ['${env.SET}|${env.EMPTY:-d}|${env.EMPTY-d}|${env.UNSET-d}|${env.UNSET}', 's|d||d|${env.UNSET}'],
    ['${env.constructor}', '${env.constructor}'],
    ['${yarn.resourcemanager.address}', '127.0.0.1:8032'],
  ])('%s gives %s', (value, expanded) => {
    const files = site(
      property('k', value),
      property('a', 1),
      property('n.1', 'nested'),
      property('dollars', '$&amp;$1'),
    );
    expect(load(files, { environment: { SET: 's', EMPTY: '' } }).text('k')).toBe(expanded);
  });

  test('a circle is an error at the key that was read', () => {
    const configuration = load(site(property('a', '${b}'), property('b', '${a}')));
    expect(() => configuration.text('a')).toThrow(/yarn-site.xml:2: a needs more than 19 variables/);
  });
});

describe('typed values', () => {
  test('a bad one names its line and the variable that is missing', () => {
    const configuration = load(site(property('yarn.resourcemanager.address', '${host}:${port}')));
    expect(() => configuration.get(clusterKeys.resourceManagerAddress)).toThrow(/yarn-site.xml:2: .*variable "host"/);
  });

  test("a junk boolean is the default only in a file, and only for Hadoop's keys", () => {
    const { recovers } = jobKeys;
    const { anonymousRead } = resourceManagerKeys;
    const configuration = load(site(property(recovers.name, 'no'), property(anonymousRead.name, 'yes')));
    expect(configuration.get(recovers)).toBe(true);
    expect(() => configuration.get(anonymousRead)).toThrow('true or false');
    expect(() => Configuration.of({ [recovers.name]: 'no' }).get(recovers)).toThrow('true or false');
  });

  test('every key is listed once, and its default is of its type', async () => {
    const folder = resolve(import.meta.dirname, '../../../lib/config/keys');
    const files = readdirSync(folder).filter((name) => !['all.ts', 'queue.ts'].includes(name));
    const modules = await Promise.all(files.map((name) => import(join(folder, name))));
    const groups = modules.flatMap((exports) => Object.entries(exports).filter(([name]) => name.endsWith('Keys')));
    const declared = groups.flatMap(([, group]) => Object.values(group).map(({ name }) => name));
    expect(ALL_KEYS.map(({ name }) => name).sort()).toEqual([...new Set(declared)].sort());
    const configuration = load({});
    for (const key of ALL_KEYS) expect(configuration.read(key)).toHaveProperty('value');
  });
});

describe('files as editors save them', () => {
  const text = 'café\nline\n';
  test.each([
    ['a byte order mark', `\ufeff${text}`],
    ['CRLF', text.replaceAll('\n', '\r\n')],
    ['CR', text.replaceAll('\n', '\r')],
    ['UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le')],
    ['big-endian UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
    ['UTF-16 with no mark', Buffer.from(text, 'utf16le')],
    ['Latin-1', Buffer.from(text, 'latin1')],
  ])('%s', (_, content) => expect(readTextFile(join(folderWith({ f: content }), 'f'))).toBe(text));

  test('what is not text is refused', () => {
    const folder = folderWith({ f: Buffer.from([0x50, 0x4b, 3, 4, 0, 0]) });
    expect(() => readTextFile(join(folder, 'f'))).toThrow('is not text');
    expect(() => readTextFile(folder)).toThrow('it is a folder');
  });

  test("blank lines above the declaration load, except under Hadoop's rules", () => {
    const files = { 'yarn-site.xml': `\n<?xml version="1.0"?>\n${xmlOf({ k: 'v' })}` };
    expect(load(files).setting('k')).toMatchObject({ value: 'v', line: 4 });
    expect(() => load(files, { overrides: { 'heddle.compat': 'hadoop' } })).toThrow('white space before <?xml');
  });
});
