// The process's own figures, under their usual names. prom-client's defaults would wake an idle daemon 100 times a second.
import type { Metric } from '../protocol/messages.ts';
import { timerLateness } from '../system/clock.ts';
import { histogram, sample } from './metric.ts';

export function processMetrics(): Metric[] {
  const { user, system } = process.cpuUsage();
  const { rss, heapUsed } = process.memoryUsage();
  const single = (type: Metric['type'], name: string, help: string, value: number): Metric => ({
    name,
    help,
    type,
    samples: [sample(value)],
  });
  return [
    histogram('event_loop_delay_seconds', "How late the daemon's timers ran.", timerLateness.samples()),
    single('COUNTER', 'process_cpu_seconds_total', 'User and system time, of all threads.', (user + system) / 1e6),
    single('GAUGE', 'process_resident_memory_bytes', 'Resident memory.', rss),
    single('GAUGE', 'process_start_time_seconds', 'When it started, in Unix time.', performance.timeOrigin / 1000),
    single('GAUGE', 'nodejs_heap_size_used_bytes', 'JavaScript heap in use.', heapUsed),
  ];
}
