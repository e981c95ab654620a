import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BOOT_ID, type ProcessFacts, parseProcess } from '../../../lib/system/processes.ts';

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
 * - `ID.stopping`, which tells the supervisor to leave the rest of the group its time to end.
 */
export class RunFiles {
  readonly processFile: string;
  private readonly stem: string;

  constructor(directory: string, containerId: string) {
    this.stem = join(directory, containerId);
    this.processFile = `${this.stem}.process`;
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
    for (const ending of ['sh', 'stopping', 'process'])
      attempt(() => rmSync(`${this.stem}.${ending}`, { force: true }));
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
