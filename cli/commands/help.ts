import { HeddleError } from '../../lib/reasons/reasons.ts';
import { COMMANDS, featureNeededBy } from '../command-list.ts';

/** Lists the commands, or says why a word is not one. */
export async function run([word]: string[]): Promise<undefined> {
  if (word !== undefined) {
    const feature = featureNeededBy(word);
    if (feature) throw new HeddleError({ code: 'COMMAND_UNSUPPORTED', command: word, feature });
    throw new HeddleError({ code: 'UNKNOWN_COMMAND', command: word, known: Object.keys(COMMANDS) });
  }
  const lines = Object.entries(COMMANDS).map(([name, summary]) => `  ${name.padEnd(20)}${summary}`);
  process.stdout.write(
    `Usage: heddle COMMAND [flags]\n\n${lines.join('\n')}\n\n\`heddle COMMAND -help\` tells more. For example:\n  heddle application -list\n`,
  );
}
