import {
  closeSync,
  existsSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  rmSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { MOST_NOTE_BYTES } from '../../../lib/protocol/limits.ts';
import { BOOT_ID, type ProcessFacts, parseProcess } from '../../../lib/system/processes.ts';
import type { Account } from '../core/effects.ts';
import { isPlainIn, PLAIN_FILE } from '../files/plain-files.ts';
import { giveFolder } from '../isolation/folders.ts';
import { handOverScript } from '../script/launch-script.ts';

export interface RunState {
  /** The container's first process. Unset until it has begun, and after a reboot. */
  leader?: ProcessFacts;
  /** It ran before the machine last started. */
  isFromEarlierBoot: boolean;
  exitCode?: number;
}

/**
 * The files through which a NodeManager, this one or a later one, talks with a container's supervisor:
 * - `ID.sh`, the launch script;
 * - `ID.user`, which is the launch script if the container runs as its submitter; then `ID.sh` only gives up root;
 * - `ID.process`, created by the container before it runs anything, with the boot and its own description,
 *   to which the supervisor adds `exit CODE`;
 * - `ID.stopping`, which tells the supervisor to leave the rest of the group its time to end;
 * - `ID.notes/note`, which a container that takes notes replaces. Here, no full or hung data disk can silence it.
 */
export class RunFiles {
  readonly processFile: string;
  readonly noteFile: string;
  private readonly stem: string;

  constructor(directory: string, containerId: string) {
    this.stem = join(directory, containerId);
    this.processFile = `${this.stem}.process`;
    this.noteFile = `${this.stem}.notes/note`;
  }

  static containerIdsIn(directory: string): Set<string> {
    return new Set(readdirSync(directory).map((name) => name.replace(/\.\w+$/, '')));
  }

  /** It may hold a token. */
  writeScript(script: string, account: Account | undefined): void {
    const userScript = `${this.stem}.user`;
    if (account) writeFileSync(userScript, script, { mode: 0o600 });
    writeFileSync(`${this.stem}.sh`, account ? handOverScript(account, userScript) : script, { mode: 0o600 });
  }

  read(): RunState {
    const text = attempt(() => readFileSync(this.processFile, 'utf8')) ?? '';
    // What follows the last line break is still being written.
    const lines = text.split('\n').slice(0, -1);
    const leader = parseProcess(lines[1] ?? '');
    const isFromEarlierBoot = leader !== undefined && lines[0] !== BOOT_ID;
    const [, code] = /^exit (\d+)$/.exec(lines.at(-1) ?? '') ?? [];
    return {
      leader: isFromEarlierBoot ? undefined : leader,
      isFromEarlierBoot,
      exitCode: code === undefined ? undefined : Number(code),
    };
  }

  makeNoteFolder(account: Account | undefined): void {
    if (account) giveFolder(dirname(this.noteFile), account);
    else mkdirSync(dirname(this.noteFile), { recursive: true, mode: 0o700 });
  }

  /** Undefined unless it is a plain file of an allowed size. */
  readNote(): Uint8Array | undefined {
    return attempt(() => {
      const folder = lstatSync(dirname(this.noteFile), { throwIfNoEntry: false });
      if (!folder?.isDirectory()) return undefined;
      const descriptor = openSync(this.noteFile, PLAIN_FILE);
      try {
        const stats = fstatSync(descriptor);
        if (!isPlainIn(folder, stats) || stats.size > MOST_NOTE_BYTES) return undefined;
        const note = Buffer.alloc(stats.size);
        return note.subarray(0, readSync(descriptor, note));
      } finally {
        closeSync(descriptor);
      }
    });
  }

  modifiedMs(): number | undefined {
    return attempt(() => Math.floor(statSync(this.processFile).mtimeMs));
  }

  /** True if the container had not begun. Then it never will, since it cannot create its file. */
  forestall(): boolean {
    const create = () => {
      writeFileSync(this.processFile, '', { flag: 'wx' });
      return true;
    };
    return attempt(create) ?? false;
  }

  markStopping(): void {
    attempt(() => writeFileSync(`${this.stem}.stopping`, ''));
  }

  /** The script goes first: without it, a container that begins late runs nothing, and its supervisor tidies up. */
  remove(removeUsersFolder?: (path: string) => void): void {
    for (const ending of ['sh', 'user', 'stopping', 'process']) {
      // Asking first is far cheaper than an exception.
      const path = `${this.stem}.${ending}`;
      if (existsSync(path)) attempt(() => unlinkSync(path));
    }
    const notes = dirname(this.noteFile);
    if (!existsSync(notes)) return;
    if (removeUsersFolder) removeUsersFolder(notes);
    else attempt(() => rmSync(notes, { force: true, recursive: true }));
  }
}

/** A full or failing disk must not keep a container from being watched and killed. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
