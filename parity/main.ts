import { Command, InvalidArgumentError, Option } from 'commander';
import { print, say } from '../cli/output.ts';
import { messageOf } from '../lib/reasons/reasons.ts';
import { printableLines } from '../lib/reasons/wording.ts';
import { AGREEMENTS, type Judgement, judge, KINDS } from './compare.ts';
import { EXAMPLE } from './example.ts';
import { scenarioIn } from './folders.ts';
import { scenarioOf } from './generate/scenarios.ts';
import { askHadoop } from './hadoop.ts';
import { askHeddle } from './heddle.ts';
import { pinnedSeeds, recordedSeeds, writeRecording } from './recording.ts';
import { compareRest } from './rest/compare.ts';
import type { Answer, Scenario } from './scenario.ts';

function parseSeeds(text: string): number[] {
  const [, first = '', last = first] = /^(\d{1,9})(?:-(\d{1,9}))?$/.exec(text) ?? [];
  if (first === '' || Number(last) < Number(first))
    throw new InvalidArgumentError('Give a seed, or a range such as 1-300.');
  return Array.from({ length: Number(last) - Number(first) + 1 }, (_, place) => Number(first) + place);
}

async function compare(scenarios: readonly Scenario[]) {
  const answers = await askHadoop(scenarios);
  return scenarios.map((scenario, place) => {
    const hadoop = answers[place] as Answer;
    const heddle = askHeddle(scenario);
    const strictly = judge(heddle, { ...hadoop, outcomes: hadoop.outcomes.slice(0, hadoop.interleaved) });
    return { name: scenario.name, hadoop, ...judge(heddle, hadoop), agreesStrictly: strictly.differences.length === 0 };
  });
}

function printJudgement({ name, kind, differences }: Judgement & { name: string }, remark?: string): void {
  const details = [...differences, ...(remark ? [remark] : [])];
  print(printableLines([`${name}: ${kind}`, ...details].join('\n  ')));
}

async function compareSeeds(seeds: readonly number[], records: boolean): Promise<void> {
  const pinned = pinnedSeeds();
  const results = await compare(seeds.map(scenarioOf));
  if (records) writeRecording(new Map(results.map(({ hadoop }, place) => [seeds[place] as number, hadoop])));
  for (const result of results) if (result.differences.length > 0) printJudgement(result);
  const countOf = (kinds: readonly string[]) => results.filter(({ kind }) => kinds.includes(kind)).length;
  const agreed = countOf(AGREEMENTS);
  print('', KINDS.map((kind) => `${kind} ${countOf([kind])}`).join(', '));
  const part = (count: number) => `${count} of ${seeds.length} (${((100 * count) / seeds.length).toFixed(1)}%)`;
  print(`Heddle agrees with Hadoop on ${part(agreed)}.`);
  print(`By the interleaved orders alone, on ${part(results.filter(({ agreesStrictly }) => agreesStrictly).length)}.`);
  const broken = seeds.filter((seed, place) => pinned.has(seed) && results[place]?.differences.length);
  if (broken.length > 0)
    throw new Error(
      `These seeds disagree, and test/parity/disagreements.txt does not list them: ${broken.join(', ')}.`,
    );
}

async function compareExample(): Promise<void> {
  for (const result of await compare(EXAMPLE)) {
    const counts = result.hadoop.outcomes.flat().map(({ containers }) => Math.max(...containers));
    printJudgement(result, `Hadoop grants ${counts.join(' or ')}`);
  }
}

async function compareFolders(folders: readonly string[]): Promise<void> {
  const scenarios = folders.flatMap((folder) => {
    const scenario = scenarioIn(folder);
    if (typeof scenario !== 'string') return scenario;
    print(printableLines(`${folder}: not compared\n  ${scenario}`));
    return [];
  });
  for (const result of await compare(scenarios)) printJudgement(result, result.hadoop.refusal);
}

const command = new Command('npm run parity --')
  .description("Compares heddle.compat=hadoop with Hadoop's own CapacityScheduler, or the two REST APIs.")
  .argument('[folders...]', 'compare the queue files in these folders')
  .addOption(
    new Option('--seeds <range>', 'the scenarios to generate')
      .argParser(parseSeeds)
      .default(recordedSeeds(), 'those that the tests replay'),
  )
  .option('--record', "put Hadoop's answers in the tests' recording")
  .option('--example', 'compare the example with queues A, B and C')
  .option('--rest', "compare the REST API's field names and types with a running Hadoop cluster's")
  .parse();

const options = command.opts<{ seeds: number[]; record?: true; example?: true; rest?: true }>();
try {
  if (command.args.length > 0) await compareFolders(command.args);
  else if (options.rest) await compareRest(options.record ?? false);
  else if (options.example) await compareExample();
  else await compareSeeds(options.seeds, options.record ?? false);
} catch (error) {
  say(messageOf(error));
  process.exitCode = 1;
}
