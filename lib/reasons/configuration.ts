// Configuration files and their values. Whoever reports one of these as a problem adds its file and line.
import { type Catalog, printable, quoted } from './wording.ts';

export const placeName = ({ file, line }: { file: string; line: number }): string =>
  printable(line > 0 ? `${file}:${line}` : file);

const at = (where: string | undefined): string => (where ? `${where}: ` : '');

/** A message about one key, which the user may have misspelt in any way. */
export const aboutKey = (key: string, rest: string) => ({ message: `${printable(key)} ${rest}`, key });

const MOST_ERRORS_SHOWN = 20;

export const configurationReasons = {
  BAD_CONFIGURATION: (f: { errors: string[]; key: string }) => {
    const lines = f.errors.slice(0, MOST_ERRORS_SHOWN);
    if (f.errors.length > lines.length) lines.push('`heddle check` lists the rest.');
    if (f.errors.length > 1) lines.unshift(`The configuration has ${f.errors.length} errors:`);
    return { message: lines.join('\n  '), key: f.key };
  },
  BAD_VALUE: (f: { key: string; value: string; expected: string; where?: string; unbound?: string }) => ({
    message:
      `${at(f.where)}${printable(f.key)} is ${quoted(f.value)}, but must be ${f.expected}.` +
      (f.unbound ? ` Nothing sets the variable ${quoted(f.unbound)}; give it in a file or with -D.` : ''),
    key: f.key,
  }),
  BAD_BOOLEAN: (f: { key: string; value: string }) =>
    aboutKey(f.key, `is ${quoted(f.value)}, so its default applies. Write true or false.`),
  ENDLESS_VARIABLES: (f: { key: string; most: number; where?: string }) => ({
    message: `${at(f.where)}${printable(f.key)} needs more than ${f.most} variables replaced. Look for variables that refer to each other.`,
    key: f.key,
  }),
  CONFIGURATION_MISSING: (f: { path: string }) => ({
    message: `There is no folder or file ${quoted(f.path)}. Name a folder that holds the configuration, or one XML file.`,
  }),
  FILE_MISSING: (f: { path: string }) => ({ message: `There is no file ${quoted(f.path)}.` }),
  FILE_UNREADABLE: (f: { path: string; detail: string }) => ({
    message: `Cannot read ${quoted(f.path)}: ${printable(f.detail)}.`,
  }),
  FILE_NOT_TEXT: (f: { path: string }) => ({ message: `${quoted(f.path)} is not text. Save it as UTF-8.` }),
  FILE_NOT_ONE_SECRET: (f: { path: string }) => ({
    message: `${quoted(f.path)} holds more than a token. Leave only the token in it, on one line, with no quotes.`,
  }),
  TYPOGRAPHIC_XML: (f: { character: string }) => ({
    message: `The file is not well-formed XML: it has ${quoted(f.character)}, as web pages and word processors write it. Use plain quotes, and <!-- and --> around a comment.`,
  }),
  PROPERTIES_WITHOUT_ROOT: () => ({
    message: 'The file is not well-formed XML. Put all its properties between <configuration> and </configuration>.',
  }),
  MALFORMED_XML: (f: { detail: string; empty: boolean }) => ({
    message: f.empty
      ? 'The file is empty. Remove it, or write <configuration/> in it.'
      : `The file is not well-formed XML. ${printable(f.detail)}.`,
  }),
  LATE_XML_DECLARATION: () => ({
    message: 'There is white space before <?xml, which Hadoop refuses. Remove it.',
  }),
  NOT_A_PROPERTY: (f: { element: string }) => ({
    message: `<${printable(f.element)}> sets nothing. Write <property>.`,
  }),
  PROPERTY_WITHOUT_NAME: () => ({ message: 'This property has no <name>, so it sets nothing.' }),
  PROPERTY_WITHOUT_VALUE: (f: { key: string }) => aboutKey(f.key, 'has no <value>, so it is not set.'),
  NOT_FINAL: (f: { key: string }) => aboutKey(f.key, 'is not final. To make it so, write exactly <final>true</final>.'),
  REMOTE_INCLUDE: (f: { href: string }) => ({
    message: `${quoted(f.href)} is not read: Heddle includes only local files. Copy it here and include the copy.`,
  }),
  ENDLESS_INCLUDES: (f: { href: string; most: number }) => ({
    message: `Including ${quoted(f.href)} leads in a circle, or to more than ${f.most} files. Remove this include.`,
  }),
  KEY_IS_FINAL: (f: { key: string; lock: { file: string; line: number } }) =>
    aboutKey(f.key, `is final at ${placeName(f.lock)}, so this value is ignored.`),
  KEY_SET_TWICE: (f: { key: string; earlierLine: number }) =>
    aboutKey(f.key, `is also set on line ${f.earlierLine}. This later value wins; remove one of them.`),
} satisfies Catalog;
