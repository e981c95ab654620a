// Hadoop's include and exclude files: names with white space between them, or XML with a timeout for each.
import { dirname, resolve } from 'node:path';
import { parseXml, XmlElement } from '@rgrove/parse-xml';
import type { Configuration } from '../../lib/config/configuration.ts';
import { integer, type Key } from '../../lib/config/key.ts';
import { resourceManagerKeys as keys } from '../../lib/config/keys/resourcemanager.ts';
import { readTextFile } from '../../lib/config/text-file.ts';
import { HeddleError, messageOf } from '../../lib/reasons/reasons.ts';
import { quoted } from '../../lib/reasons/wording.ts';
import type { HostList, HostLists } from './core/nodes/host-lists.ts';

export function readHostLists(configuration: Configuration): HostLists {
  return {
    included: readList(configuration, keys.includePath),
    excluded: readList(configuration, keys.excludePath),
    hasNoFiles: [keys.includePath, keys.excludePath].every((key) => configuration.get(key) === ''),
    timeoutSeconds: configuration.get(keys.decommissionSeconds),
  };
}

/** A file that cannot be read is an error, since taking it for an empty one would let barred nodes in. */
function readList(configuration: Configuration, key: Key<string>): HostList {
  const written = configuration.get(key);
  if (written === '') return new Map();
  const setting = configuration.setting(key.name);
  const path = resolve(setting?.line ? dirname(setting.file) : '', written);
  try {
    const text = readTextFile(path).trim();
    return new Map(text.startsWith('<') ? xmlEntries(text) : entriesOf(text.replace(/#.*/g, ''), undefined));
  } catch (error) {
    const detail = messageOf(error).split('\n')[0] ?? '';
    throw new HeddleError({ code: 'BAD_HOST_LIST', key: key.name, path, detail });
  }
}

function entriesOf(text: string, timeoutSeconds: number | undefined) {
  const names = text.toLowerCase().match(/[^\s,]+/g) ?? [];
  // It would match no node, so one that it was meant to bar would join.
  const odd = names.find((name) => /[^\w.:[\]-]/.test(name));
  if (odd)
    throw new Error(`${quoted(odd)} is not a host. Write one name a line, with no quotes, and # before a comment.`);
  return names.map((name) => [name, timeoutSeconds] as const);
}

/** Any other element is more likely a slip than a remark, and to pass over it would change who may join. */
function childrenOf(parent: XmlElement, ...allowed: string[]): (name: string) => XmlElement[] {
  const elements = parent.children.filter((node) => node instanceof XmlElement);
  const stray = elements.find(({ name }) => !allowed.includes(name.toLowerCase()));
  if (stray) throw new Error(`<${parent.name}> may hold only <${allowed.join('> and <')}>, but has <${stray.name}>.`);
  return (wanted) => elements.filter(({ name }) => name.toLowerCase() === wanted);
}

function xmlEntries(text: string) {
  const { root } = parseXml(text);
  if (root?.name.toLowerCase() !== 'hosts') throw new Error('Its root element must be <hosts>.');
  const hosts = childrenOf(root, 'host')('host');
  if (hosts.length === 0 && root.text.trim()) throw new Error('Each name must be in a <host> and a <name>.');
  return hosts.flatMap((host) => {
    const named = childrenOf(host, 'name', 'timeout');
    const [names, timeout] = ['name', 'timeout'].map((name) =>
      named(name)
        .map((each) => each.text)
        .join(' ')
        .trim(),
    );
    if (!names) throw new Error('Each <host> needs a <name>.');
    const seconds = timeout ? integer().parse(timeout) : undefined;
    if (timeout && seconds === undefined) throw new Error('A <timeout> must be a whole number of seconds.');
    return entriesOf(names, seconds);
  });
}
