import { useEffect, useState } from 'preact/hooks';
import { LOG_OFFSET_HEADER, type LogFiles } from '../../lib/dashboard/api.ts';
import { call, chunksOf, messageOf, pause, Refused, request } from '../data/api.ts';
import { useCell } from '../data/cell.ts';
import { isVisible } from '../data/live.ts';

/** Only the end of a log is shown, so that a flood cannot freeze the page. */
const TAIL = 128 * 1024;
const RETRY_MS = 1000;
const LIST_EVERY_MS = 3000;
const REDRAW_MS = 100;

export const logPath = (container: string, file?: string): string =>
  `/containers/${encodeURIComponent(container)}/logs${file ? `/${encodeURIComponent(file)}` : ''}`;

const isFinal = (error: unknown) => error instanceof Refused && !error.reason.retryable;

/** Runs `work` while the tab is seen, and again whenever `inputs` change. */
function useWhileSeen(work: (signal: AbortSignal) => Promise<void>, inputs: unknown[]): void {
  const isSeen = useCell(isVisible);
  useEffect(() => {
    const leaving = new AbortController();
    if (isSeen) void work(leaving.signal);
    return () => leaving.abort();
  }, [isSeen, ...inputs]);
}

/** A running container may add files, so its list is asked for again and again. */
export function useLogFiles(container: string, isRunning: boolean): LogFiles['files'] {
  const [files, setFiles] = useState<LogFiles['files']>([]);
  useWhileSeen(
    async (signal) => {
      while (!signal.aborted) {
        try {
          setFiles((await call<LogFiles>(logPath(container), { signal })).files);
          if (!isRunning) return;
        } catch (error) {
          // Reading the log meets the same refusal, and shows it.
          if (isFinal(error)) return;
        }
        await pause(LIST_EVERY_MS, signal);
      }
    },
    [container, isRunning],
  );
  return files;
}

interface Log {
  text: string;
  /** Its beginning is left out. */
  isCut: boolean;
  isWhole: boolean;
  problem?: string;
}

/** Follows a file until its container ends. After a break it goes on from the byte that it had reached. */
export function useLog(container: string, file: string, isRunning: boolean): Log {
  const [shown, show] = useState<Log>({ text: '', isCut: false, isWhole: false });
  const [reading] = useState(() => ({ offset: -TAIL, decoder: new TextDecoder(), log: shown, isDue: false }));
  function change(changes: Partial<Log>) {
    reading.log = { ...reading.log, ...changes };
    if (reading.isDue) return;
    reading.isDue = true;
    setTimeout(() => {
      reading.isDue = false;
      show(reading.log);
    }, REDRAW_MS);
  }
  async function read(signal: AbortSignal) {
    const response = await request(`${logPath(container, file)}?follow=true&offset=${reading.offset}`, { signal });
    const start = Number(response.headers.get(LOG_OFFSET_HEADER));
    change({ problem: undefined, isCut: reading.log.isCut || (reading.offset < 0 && start > 0) });
    reading.offset = start;
    for await (const chunk of chunksOf(response)) {
      reading.offset += chunk.length;
      const text = reading.log.text + reading.decoder.decode(chunk, { stream: true });
      change({ text: text.slice(-TAIL), isCut: reading.log.isCut || text.length > TAIL });
    }
  }
  useWhileSeen(
    async (signal) => {
      while (!signal.aborted) {
        try {
          await read(signal);
          if (!isRunning) return change({ isWhole: true });
        } catch (error) {
          if (signal.aborted) return;
          change({ problem: messageOf(error) });
          if (isFinal(error) && !isRunning) return;
        }
        await pause(RETRY_MS, signal);
      }
    },
    [isRunning],
  );
  return shown;
}
