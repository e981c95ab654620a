import {
  closeSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { MOST_NOTE_BYTES } from '../../../lib/protocol/limits.ts';
import { BOOT_ID, type ProcessFacts, parseProcess } from '../../../lib/system/processes.ts';
import { READ_PLAIN_FILE } from './output.ts';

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

  static removeAllBut(directory: string, isKept: (containerId: string) => boolean): void {
    for (const name of readdirSync(directory)) {
      if (!isKept(name.replace(/\.\w+$/, ''))) rmSync(join(directory, name), { force: true, recursive: true });
    }
  }

  /** It may hold a token. */
  writeScript(script: string): void {
    writeFileSync(`${this.stem}.sh`, script, { mode: 0o600 });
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

  makeNoteFolder(): void {
    mkdirSync(dirname(this.noteFile), { recursive: true, mode: 0o700 });
  }

  /** Undefined unless it is a plain file of an allowed size. */
  readNote(): Uint8Array | undefined {
    return attempt(() => {
      if (!lstatSync(dirname(this.noteFile), { throwIfNoEntry: false })?.isDirectory()) return undefined;
      const descriptor = openSync(this.noteFile, READ_PLAIN_FILE);
      try {
        const stats = fstatSync(descriptor);
        if (!stats.isFile() || stats.size > MOST_NOTE_BYTES) return undefined;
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
  remove(): void {
    for (const ending of ['sh', 'stopping', 'process', 'notes'])
      attempt(() => rmSync(`${this.stem}.${ending}`, { force: true, recursive: true }));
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
