// The command line's own input.
import { type Catalog, printable, quoted, suggestion } from './wording.ts';

export const commandReasons = {
  UNKNOWN_COMMAND: (f: { command: string; known: string[] }) => ({
    message: `There is no command ${quoted(f.command)}.${suggestion(f.command, f.known)} \`heddle help\` lists them.`,
  }),
  BAD_USAGE: (f: { command: string; detail: string }) => ({
    message: `${printable(f.detail).replace(/[^.?]$/, '$&.')} See \`${f.command} -help\`.`,
  }),
  NO_CLUSTER_FOUND: (f: { home: string }) => ({
    message: `No cluster is running in ${printable(f.home)}. Start one with \`heddle up\`, or set HEDDLE_RM and HEDDLE_TOKEN to reach another.`,
  }),
  BAD_RM_ADDRESS: (f: { text: string }) => ({
    message: `HEDDLE_RM is ${quoted(f.text)}, but must be the ResourceManager's host:port, such as 127.0.0.1:8032.`,
  }),
  BAD_CLUSTER_FILE: (f: { path: string }) => ({
    message: `${printable(f.path)} is damaged. Remove it, then run \`heddle up\`, which writes it again.`,
  }),
  CREDENTIALS_UNREADABLE: (f: { path: string; detail: string }) => ({
    message: `Cannot read ${printable(f.path)} (${printable(f.detail)}). Run as its owner, or set HEDDLE_RM and HEDDLE_TOKEN.`,
  }),
} satisfies Catalog;
