// The command line's own input.
import { type Catalog, printable, quoted, suggestion } from './wording.ts';

export const commandReasons = {
  UNKNOWN_COMMAND: (f: { command: string; known: string[] }) => ({
    message: `There is no command ${quoted(f.command)}.${suggestion(f.command, f.known)} \`heddle help\` lists them.`,
  }),
  BAD_USAGE: (f: { command: string; detail: string }) => ({
    message: `${printable(f.detail).replace(/[^.?]$/, '$&.')} See \`${f.command} -help\`.`,
  }),
} satisfies Catalog;
