/** `Tue Nov 14 22:13:20 +0000 2023`, or `N/A` for a time that has not come. */
export function hadoopDate(timeMs: number): string {
  if (timeMs === 0) return 'N/A';
  const [weekday, month, day, year, time, zone = ''] = new Date(timeMs).toString().split(' ');
  return [weekday, month, day, time, zone.replace('GMT', ''), year].join(' ');
}
