// How a command ends when it fails. Scripts that were written against `yarn` depend on its exit statuses, and on
// the "not found" lines that it prints on stdout.
import { hasCode } from '../lib/reasons/reasons.ts';
import { printable } from '../lib/reasons/wording.ts';
import { onTerminal, print } from './output.ts';

/** The status with which `yarn` refuses. */
export const REFUSED = 255;

/** What makes each of `yarn`'s commands end with 1 instead. */
const UNCAUGHT: Record<string, readonly string[]> = {
  application: ['UNKNOWN_FLAG', 'MALFORMED_ID'],
  applicationattempt: ['UNKNOWN_FLAG', 'MALFORMED_ID'],
  container: ['UNKNOWN_FLAG', 'MALFORMED_ID'],
  top: ['UNKNOWN_FLAG', 'BAD_USAGE'],
};

export const exitStatusOf = (command: string, code: string): number =>
  UNCAUGHT[command]?.includes(code) ? 1 : REFUSED;

export const speaksAsYarn = ({ json }: { json?: boolean }): boolean => !json && !onTerminal();

type Code = Parameters<typeof hasCode>[1];

/** For `catch`. Prints `yarn`'s line for the error's code, if it has one, and throws the error on. */
export function withYarnLine(flags: { json?: boolean }, lines: Partial<Record<Code, string>>) {
  return (error: unknown): never => {
    for (const [code, line] of Object.entries(lines)) {
      if (speaksAsYarn(flags) && hasCode(error, code as Code)) print(printable(line));
    }
    throw error;
  };
}

export const notInHistory = (kind: string, id: string): string =>
  `${kind} with id '${id}' doesn't exist in RM or Timeline Server.`;
