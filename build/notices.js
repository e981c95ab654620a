// The licences of the libraries that are copied into dist/.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const LEGAL_FILE = /^(licen[cs]e|notice|copying)/i;
const COPYRIGHT_COMMENT = /^\/\/ Copyright .*(\n\/\/.*)*/m;

/** `metafiles` are esbuild's, and name every file that it read. */
export function notices(metafiles) {
  const inputs = metafiles.flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(inputs.flatMap((path) => PACKAGE_FOLDER.exec(path)?.[0] ?? []));
  const sections = [...new Set([...folders].map((folder) => noticeOf(folder, inputs)))].sort();
  const preface = 'This folder holds copies of these libraries, under their own licences.';
  return `${[preface, ...sections].join(`\n\n${'='.repeat(80)}\n`)}\n`;
}

function noticeOf(folder, inputs) {
  const read = (name) => readFileSync(join(folder, name), 'utf8').trim();
  const { name, version, license, author } = JSON.parse(read('package.json'));
  const files = readdirSync(folder).filter((file) => LEGAL_FILE.test(file));
  const texts = files.length > 0 ? files.map(read) : copyrightComments(folder, inputs);
  if (!license && texts.length === 0) throw new Error(`${name} names no licence, so it cannot be bundled`);
  const byline = author ? `, by ${author.name ?? author}` : '';
  return [`${name} ${version} (${license ?? 'see below'})${byline}`, ...texts].join('\n\n');
}

/** A package with no licence file has its terms at the top of its sources, and bundling strips those. */
function copyrightComments(folder, inputs) {
  const sources = inputs.filter((path) => path.startsWith(`${folder}/`));
  return [...new Set(sources.flatMap((path) => COPYRIGHT_COMMENT.exec(readFileSync(path, 'utf8'))?.[0] ?? []))];
}
