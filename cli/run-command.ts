// The process around one command. The build joins this to each file in commands/, as that command's bundle.
import { HeddleError, reasonOf } from '../lib/reasons/reasons.ts';
import { invocationOf } from './command-list.ts';
import { exitStatusOf, REFUSED } from './failure.ts';
import { say } from './output.ts';

/** Each file in commands/ exports this as `run`. It resolves to the exit status, 0 if nothing. */
type Run = (args: string[]) => Promise<number | undefined>;

export async function runCommand(run: Run): Promise<void> {
  const { name, args } = invocationOf(process.argv.slice(2));
  for (const stream of [process.stdout, process.stderr]) stream.on('error', (error) => onUnwritable(stream, error));
  // Stands if the event loop runs dry before the command has ended.
  process.exitCode = REFUSED;
  try {
    process.exitCode = (await run(args)) ?? 0;
  } catch (error) {
    const { code, message } = reasonOf(error);
    say(`heddle: ${message}`);
    process.exitCode = exitStatusOf(name, code);
  }
}

function onUnwritable(stream: NodeJS.WriteStream, error: NodeJS.ErrnoException): void {
  // A reader that has seen enough, such as `head`, is no error.
  if (error.code === 'EPIPE') return;
  const { message } = new HeddleError({ code: 'OUTPUT_UNWRITABLE', detail: error.message });
  if (stream === process.stdout) process.stderr.write(`heddle: ${message}\n`);
  process.exit(REFUSED);
}
