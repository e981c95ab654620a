import { command, parse, withDefinitions } from '../arguments.ts';
import { compare } from '../check/compare.ts';
import { type Examination, examine, isValid } from '../check/examine.ts';
import {
  changeLines,
  ignoredLines,
  jsonOf,
  problemLines,
  sections,
  shareLines,
  verdictLines,
} from '../check/report.ts';
import { printJson, printLines } from '../output.ts';

interface Flags {
  define?: Record<string, string>;
  json?: boolean;
}

export async function run(args: string[]): Promise<number> {
  const definition = command(
    'check',
    "List a configuration's problems and each queue's shares, without starting anything.",
    'heddle check examples/labels -D heddle.compat=hadoop',
  )
    .argument('<folder>', 'a cluster folder, or one XML file')
    .argument('[other]', 'a second one; shows what changes from the first')
    .option('--json', 'print the report as one object');
  const { flags, operands } = parse<Flags>(withDefinitions(definition), args);
  const [folder = '', other] = operands;
  const first = examine(folder, flags.define);
  const valid =
    other === undefined ? reportOne(first, flags) : reportChange(first, examine(other, flags.define), flags);
  return valid ? 0 : 1;
}

function reportOne(only: Examination, { json }: Flags): boolean {
  if (json) printJson(jsonOf(only));
  else printLines(sections(problemLines(only), ignoredLines(only), shareLines(only), verdictLines(only)));
  return isValid(only);
}

function reportChange(before: Examination, after: Examination, { json }: Flags): boolean {
  const changes = compare(before, after);
  const valid = isValid(before) && isValid(after);
  if (json) {
    printJson({ ...jsonOf(after), valid, before: jsonOf(before), changes: changes ?? null });
  } else {
    const verdicts = [before, after].map((each) => [...problemLines(each), ...verdictLines(each)]);
    printLines(sections(...verdicts, changeLines(changes)));
  }
  return valid;
}
