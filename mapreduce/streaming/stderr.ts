import { taskKeys } from '../../lib/config/keys/task.ts';
import { type Blocks, wholeLines } from '../lines.ts';
import type { Reporter } from '../reporter.ts';
import { log, type Task } from '../task.ts';

// Hadoop's limits, in characters.
const MOST_GROUP_LENGTH = 128;
const MOST_NAME_LENGTH = 64;

/** Acts on a command's `reporter:` lines, and passes the others to the container's log. Any line is a sign of life. */
export async function relayStderr(task: Task, stderr: Blocks): Promise<void> {
  const { reporter, configuration } = task;
  // Latin-1 keeps every byte of the lines that are passed on.
  const prefix = Buffer.from(configuration.get(taskKeys.reporterPrefix)).toString('latin1');
  for await (const block of wholeLines(stderr, task.lineCheck('stderr'))) {
    const logged = block
      .toString('latin1', 0, block.length - 1)
      .split('\n')
      .flatMap((line) => {
        if (!line.startsWith(prefix)) return [`${line}\n`];
        const isUnderstood = obey(reporter, Buffer.from(line.slice(prefix.length), 'latin1').toString());
        return isUnderstood ? [] : [`Cannot parse reporter line: ${line}\n`];
      });
    if (logged.length > 0) log(Buffer.from(logged.join(''), 'latin1'));
    reporter.tick();
  }
}

function obey(reporter: Reporter, order: string): boolean {
  if (order.startsWith('status:')) {
    reporter.setStatus(order.slice('status:'.length).trim());
    return true;
  }
  const [, group, name, amount] =
    /^counter:\s*([^,]+),([^,]+),\s*([+-]?\d+)\s*$/.exec(order.replaceAll('\t', ' ')) ?? [];
  if (group === undefined || name === undefined) return false;
  reporter.count(group.slice(0, MOST_GROUP_LENGTH), name.slice(0, MOST_NAME_LENGTH), Number(amount));
  return true;
}
