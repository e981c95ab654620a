import { Command, InvalidArgumentError } from 'commander';
import { print } from '../../cli/output.ts';
import { hunt } from './hunt.ts';

const MOST_FAILURES = 10;

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

const { seed, seeds, from } = new Command('npm run sim --')
  .description('Runs jobs on simulated clusters under seeded faults, and checks that nothing is lost.')
  .option('--seeds <count>', 'how many seeds to play', wholeNumber, 1000)
  .option('--from <seed>', 'the first of them', wholeNumber, 1)
  .option('--seed <seed>', 'replay this one alone, with a trace', wholeNumber)
  .parse()
  .opts<{ seed?: number; seeds: number; from: number }>();

// A trace is often piped into `head`.
process.stdout.on('error', () => process.exit());

const [first, count] = seed === undefined ? [from, seeds] : [seed, 1];
const startMs = performance.now();
let [played, failed] = [0, 0];
while (played < count && failed < MOST_FAILURES) {
  const failure = hunt(first + played++, seed === undefined ? undefined : print);
  if (!failure) continue;
  failed++;
  print(failure, '');
}
print(`${played - failed} of ${played} seeds passed, in ${((performance.now() - startMs) / 1000).toFixed(1)} s.`);
process.exitCode = failed > 0 ? 1 : 0;
