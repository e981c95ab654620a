// `top` on a terminal.
import { emitKeypressEvents, type Key } from 'node:readline';
import { setTimeout as pause } from 'node:timers/promises';
import { reasonOf } from '../../lib/reasons/reasons.ts';
import { printable } from '../../lib/reasons/wording.ts';
import { interruption } from '../interruption.ts';
import { cropped, Screen } from './screen.ts';
import type { Snapshot } from './snapshot.ts';

/** The alternate screen, with no cursor and no wrapping of lines. */
const ENTER = '\x1b[?1049h\x1b[?25l\x1b[?7l';
const LEAVE = '\x1b[?7h\x1b[?25h\x1b[?1049l';

/** Resolves when the user quits. A ResourceManager that goes away leaves the last figures up, and says so. */
export async function showLive(look: () => Promise<Snapshot>, delayMs: number, size: { rows?: number; cols?: number }) {
  const { stdin, stdout } = process;
  const screen = new Screen();
  const quit = new AbortController();
  let snapshot = await look();
  let warning: string | undefined;
  const draw = () => {
    const { rows = stdout.rows || 24, cols = stdout.columns || undefined } = size;
    const lines = cropped([...screen.lines(snapshot, cols).slice(0, Math.max(1, rows - 1)), warning ?? screen.hint], {
      rows,
      cols,
    });
    if (!quit.signal.aborted) stdout.write(`\x1b[H${lines.map((line) => `\x1b[2K${line}`).join('\r\n')}\x1b[J`);
  };
  const refresh = async () => {
    while (await pause(delayMs, true, { signal: quit.signal }).catch(() => false)) {
      try {
        snapshot = await look();
        warning = undefined;
      } catch (error) {
        warning = `These figures are old. ${printable(reasonOf(error).message)}`;
      }
      draw();
    }
  };
  interruption().addEventListener('abort', () => quit.abort());
  if (stdin.isTTY) {
    emitKeypressEvents(stdin);
    stdin.setRawMode(true).on('keypress', (_text: string, { sequence = '' }: Key) => {
      screen.press(sequence);
      if (screen.hasQuit) quit.abort();
      draw();
    });
  }
  stdout.on('resize', draw).write(ENTER);
  draw();
  // Quitting does not wait for a call that is under way.
  await Promise.race([refresh(), new Promise((resolve) => quit.signal.addEventListener('abort', resolve))]);
  if (stdin.isTTY) stdin.setRawMode(false).pause();
  stdout.write(LEAVE);
}
