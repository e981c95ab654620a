import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfiguration } from '../../../lib/config/load.ts';
import { readHostLists } from '../../../services/resourcemanager/host-files.ts';
import { folderWith, xmlOf } from '../../lib/config/files.ts';

function excluded(content) {
  const site = xmlOf({ 'yarn.resourcemanager.nodes.exclude-path': 'hosts' });
  const folder = folderWith({ 'yarn-site.xml': site, ...(content !== undefined && { hosts: content }) });
  return [...readHostLists(loadConfiguration({ folder: join(folder) })).excluded];
}

test.each([
  ['plain', 'n1\nn2\n'],
  ['with a BOM, CRLF and capitals', '\ufeffN1\r\nn2'],
  ['with comments and spaces', '# n9\n  n1 \tn2 # n8\n'],
  ['in UTF-16', Buffer.from('\ufeffn1\r\nn2\r\n', 'utf16le')],
  ['as XML with two names', '<hosts><host><name>n1</name><name>n2</name></host></hosts>'],
  ['as XML', '\n<?xml version="1.0"?>\n<hosts><host><name> n1, n2 </name></host></hosts>'],
])('a list beside the file that names it reads the same %s', (_name, content) => {
  expect(excluded(content).map(([name]) => name)).toEqual(['n1', 'n2']);
});

test('XML gives a node its own timeout', () => {
  const host = (name, rest) => `<host><name>${name}</name>${rest}</host>`;
  expect(excluded(`<hosts>${host('a', '<timeout>-1</timeout>')}${host('b', '')}</hosts>`)).toEqual([
    ['a', -1],
    ['b', undefined],
  ]);
});

test.each([
  [undefined, /hosts, which yarn.resourcemanager.nodes.exclude-path names/],
  ['<hosts><host></hosts>', /line 1/],
  ['<hosts><name>n2</name></hosts>', /may hold only <host>, but has <name>/],
  ['<hosts>n2</hosts>', /must be in a <host>/],
  ['<hosts><host><name>a</name><timout>1</timout></host></hosts>', /but has <timout>/],
  ['<nodes/>', /must be <hosts>/],
  ['<hosts><host><name>a</name><timeout>soon</timeout></host></hosts>', /whole number of seconds/],
])('a list that is %j is refused, not taken for an empty one', (content, message) => {
  expect(() => excluded(content)).toThrow(message);
});
