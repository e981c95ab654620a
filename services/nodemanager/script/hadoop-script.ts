// The part of a launch script that differs for Hadoop's launch contexts. Their authors escape for two passes of bash:
// the command and each value are read between double quotes, and then the command is run as shell text.
import { accessSync, constants, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { TOKEN_FILE_NAME } from '../../../lib/job/files.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { shellWord } from '../../../lib/text/shell-word.ts';
import { PATH_VARIABLES, type Variables } from './placeholders.ts';
import { type Quoting, quotingOf, spliced } from './quoting.ts';

const PLACEHOLDER = /<LOG_DIR>|<CPS>|<ADD_OPENS>|\{\{([A-Za-z_]\w*)\}\}/g;
const REFERENCE = /\$\{?([A-Za-z_]\w*)/g;
/** The container's own Java decides, which need not be the node's. */
const ADD_OPENS =
  `$(grep -Eqs '^JAVA_VERSION=.(1[7-9]|[2-9][0-9])' "$JAVA_HOME/release" && ` +
  'echo --add-opens=java.base/java.lang=ALL-UNNAMED)';

/** With a built-in, so that the bytes are in no process's arguments and the file is its writer's own. */
export function writingTokenFile(content: Uint8Array): string {
  const escaped = Buffer.from(content).toString('hex').replace(/../g, '\\x$&');
  return `(umask 077 && set -C && printf '${escaped}' >${TOKEN_FILE_NAME}) || exit`;
}

/** Each comes after those that it refers to. One that refers to itself gets the value that it inherited. */
export function exportingValues(given: Variables, logDirectory: string): string[] {
  const lines: string[] = [];
  const begun = new Set<string>();
  const add = (name: string) => {
    const value = given.get(name);
    if (value === undefined || begun.has(name)) return;
    begun.add(name);
    const text = value.replace(PLACEHOLDER, (found, variable?: string) => replacement(found, variable, logDirectory));
    for (const [, reference = ''] of text.matchAll(REFERENCE)) add(reference);
    lines.push(evaluating(`export ${name}="${text}"`));
  };
  for (const name of given.keys()) add(name);
  return lines;
}

/** `known` has the variables that the launch does not set. Paths among them stay whole, though they hold spaces. */
export function runningCommand(command: string, logDirectory: string, known: Variables): string {
  const quotingAt = quotingInSecondPass(command);
  const text = command.replace(PLACEHOLDER, (found, variable: string | undefined, index: number) => {
    const isPath = variable !== undefined && (PATH_VARIABLES.has(variable) || variable === 'JAVA_HOME');
    const path = found === '<LOG_DIR>' ? logDirectory : isPath ? known.get(variable) : undefined;
    if (path === undefined) return replacement(found, variable, logDirectory);
    return spliced(spliced(path, quotingAt[index] ?? 'none'), 'double');
  });
  return evaluating(`exec "$BASH" --norc -c -- "${text}"`);
}

/** The first `java` on a PATH that belongs to an installation, as a version manager's shim does not. */
export function javaHomeOn(path = ''): string | undefined {
  for (const folder of path.split(':').filter(isAbsolute)) {
    try {
      accessSync(join(folder, 'java'), constants.X_OK);
      const programs = dirname(realpathSync(join(folder, 'java')));
      if (basename(programs) === 'bin') return dirname(programs);
    } catch {
      // It is in another folder, if in any.
    }
  }
  return undefined;
}

export function requireJava(command: string, hasJavaHome: boolean): void {
  if (!hasJavaHome && /(\{\{JAVA_HOME\}\}|\$JAVA_HOME|\$\{JAVA_HOME\})\/bin\//.test(command))
    throw new HeddleError({ code: 'NO_JAVA_ON_NODE' });
}

function replacement(placeholder: string, variable: string | undefined, logDirectory: string): string {
  if (variable !== undefined) return `\${${variable}}`;
  if (placeholder === '<LOG_DIR>') return spliced(logDirectory, 'double');
  return placeholder === '<CPS>' ? ':' : ADD_OPENS;
}

/** What the first pass removes is blanked, so that the indices stay. */
const quotingInSecondPass = (command: string): Quoting[] =>
  quotingOf(command.replace(/\\(["$`\\])|"/g, (_found, kept = '') => `_${kept}`));

/** A stray quote, or a command that reads its input, then cannot take in the rest of the script. */
const evaluating = (text: string): string => `eval ${shellWord(text)} </dev/null || exit`;
