import { printable } from '../../lib/reasons/wording.ts';
import type { LogLine } from './core/effects.ts';

/** Hadoop's layout, in UTC. A task's stderr may be part of the text, so each entry is kept to one line. */
export function formatLogLine({ level, logger, text }: LogLine, timeMs: number): string {
  const time = new Date(timeMs).toISOString().replace('T', ' ').replace('.', ',').slice(0, -1);
  return `${time} ${level} [main] ${logger}: ${printable(oneLine(text))}\n`;
}

const oneLine = (text: string): string => text.trim().replace(/\s+/g, (gap) => (gap.includes('\n') ? ' ' : gap));
