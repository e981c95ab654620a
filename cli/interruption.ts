/** What a shell reports for a command that Ctrl-C ended. */
export const INTERRUPTED_STATUS = 130;

/**
 * Aborts on Ctrl-C, SIGTERM, a closed terminal, or the end of a parent that started this process with an IPC channel.
 * From now on none of them ends the process, so the caller can clean up.
 */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP', 'disconnect']) process.on(event, () => controller.abort());
  if (process.send && !process.connected) controller.abort();
  // The channel alone must not keep this process alive.
  process.channel?.unref();
  // Whoever was reading may be gone by then.
  process.stderr.on('error', () => {});
  return controller.signal;
}
