#!/usr/bin/env node
import { HeddleError, reasonOf } from '../lib/reasons/reasons.ts';
import { COMMANDS, commandNamed, featureNeededBy } from './command-list.ts';
import { exitStatusOf, REFUSED } from './failure.ts';
import { say } from './output.ts';

/** Each file in commands/ exports this. It resolves to the exit status, 0 if nothing. */
interface CommandModule {
  run(args: string[]): Promise<number | undefined>;
}

function usage(): string {
  const lines = Object.entries(COMMANDS).map(([name, summary]) => `  ${name.padEnd(20)}${summary}`);
  return `Usage: heddle COMMAND [flags]\n\n${lines.join('\n')}\n\n\`heddle COMMAND -help\` tells more. For example:\n  heddle application -list\n`;
}

async function main([word, ...args]: string[]): Promise<number> {
  if (word === undefined || /^(--?h(elp)?|help)$/.test(word)) {
    if (args[0] !== undefined) return main([args[0], '--help']);
    process.stdout.write(usage());
    return 0;
  }
  const name = commandNamed(word);
  const feature = featureNeededBy(word);
  if (feature) throw new HeddleError({ code: 'COMMAND_UNSUPPORTED', command: word, feature });
  if (!name) throw new HeddleError({ code: 'UNKNOWN_COMMAND', command: word, known: Object.keys(COMMANDS) });
  const command: CommandModule = await import(`./commands/${name}.ts`);
  return (await command.run(args)) ?? 0;
}

// A reader that has seen enough, such as `head`, is no error.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') return;
    const { message } = new HeddleError({ code: 'OUTPUT_UNWRITABLE', detail: error.message });
    if (stream === process.stdout) process.stderr.write(`heddle: ${message}\n`);
    process.exit(REFUSED);
  });
}

try {
  process.exitCode = await main(process.argv.slice(2));
} catch (error) {
  const { code, message } = reasonOf(error);
  say(`heddle: ${message}`);
  process.exitCode = exitStatusOf(commandNamed(process.argv[2] ?? '') ?? '', code);
}
