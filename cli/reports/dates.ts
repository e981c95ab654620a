// Times as Hadoop's commands print them, in the local zone.

/** `Tue 14/Nov/23 10:13:20:123UTC`, on a 12-hour clock. */
export function healthDate(timeMs: number): string {
  if (timeMs === 0) return 'N/A';
  const date = new Date(timeMs);
  const [weekday, month, day, year = ''] = date.toDateString().split(' ');
  const [time, , zone] = date.toLocaleTimeString('en-US', { timeZoneName: 'short' }).split(/\s/);
  const milliseconds = String(date.getMilliseconds()).padStart(3, '0');
  return `${weekday} ${day}/${month}/${year.slice(2)} ${time?.padStart(8, '0')}:${milliseconds}${zone}`;
}

/** For people: how long something ran, or has run so far. */
export function elapsed({ startedMs, finishedMs }: { startedMs: number; finishedMs: number }): string {
  return startedMs ? `${(Math.max(0, (finishedMs || Date.now()) - startedMs) / 1000).toFixed(1)} s` : '-';
}
