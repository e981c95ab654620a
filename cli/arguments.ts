// Commander, taught `yarn`'s habit of taking every flag with one dash or two.
import { isDeepStrictEqual } from 'node:util';
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { oneOf, type ValueType } from '../lib/config/key.ts';
import { explain, HeddleError } from '../lib/reasons/reasons.ts';
import { nearest } from '../lib/reasons/wording.ts';
import { say } from './output.ts';

/** Hadoop's generic options, which any of its commands takes, and what a command that does not declare one lacks. */
const GENERIC_OPTIONS = new Map([
  ['fs', 'file system but the local one'],
  ['libjars', 'JVM'],
  ['tokenCacheFile', 'delegation tokens'],
  ['files', 'use for files outside a job'],
  ['archives', 'use for archives outside a job'],
]);

export function command(name: string, description: string, example: string): Command {
  return new Command(`heddle ${name}`)
    .description(description)
    .addHelpText('after', `\nEvery flag takes one dash or two. For example:\n  ${example}`)
    .configureHelp({ minWidthToWrap: 20 })
    .configureOutput({ outputError: () => {} })
    .exitOverride((error) => {
      if (error.exitCode === 0) process.exit(0);
      throw error;
    });
}

/** Reads a flag's value as a configuration value of the same type would be read. */
export function typed<T>(type: ValueType<T>): (text: string) => T {
  return (text) => {
    const value = type.parse(text);
    if (value === undefined) throw new InvalidArgumentError(`It must be ${type.expected}.`);
    return value;
  };
}

/** Names of states with commas between them, in any letter case, or ALL. */
export function stateList<State extends string>(states: State[]): ValueType<State[]> {
  return {
    expected: `ALL, or some of ${states.join(', ')}`,
    parse(text) {
      const names = text.split(',').map((name) => oneOf<State | 'ALL'>(...states, 'ALL').parse(name));
      if (names.includes(undefined)) return undefined;
      return states.filter((state) => names.includes(state) || names.includes('ALL'));
    },
  };
}

/** Adds `-D key=value`, which arrives as `define`. */
export function withDefinitions(target: Command): Command {
  return target.option('-D, --define <key=value>', 'set a configuration key; repeatable', define);
}

export function define(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const equals = text.indexOf('=');
  if (equals < 1) throw new InvalidArgumentError('It must be key=value.');
  return { ...earlier, [text.slice(0, equals).trim()]: text.slice(equals + 1) };
}

/** Flags' values as configuration, without those that were left out. */
export function givenSettings(values: Record<string, string | number | boolean | undefined>): Record<string, string> {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.map(([name, value]) => [name, String(value)]));
}

export const repeated = (text: string, earlier: string[] = []): string[] => [...earlier, text];

/** Adds hidden flags that are refused by name. `lacking` has them by the feature that they need. */
export function refuseLacking(target: Command, lacking: Record<string, string[]>): void {
  for (const [feature, flags] of Object.entries(lacking)) {
    for (const flag of flags) {
      const option = new Option(`--${flag}`).hideHelp();
      target.addOption(option).on(`option:${option.name()}`, () => lacks(option.name(), feature));
    }
  }
}

export function lacks(flag: string, feature: string): never {
  throw new HeddleError({ code: 'FLAG_UNSUPPORTED', flag: `-${flag}`, feature });
}

export function parse<Flags>(target: Command, args: readonly string[]): { flags: Flags; operands: string[] } {
  warnOfRepeats(target);
  try {
    target.parse(withTwoDashes(target, args), { from: 'user' });
  } catch (error) {
    throw error instanceof CommanderError ? usageError(target, error) : error;
  }
  return { flags: target.opts() as Flags, operands: target.args };
}

function usageError(target: Command, { code, message }: CommanderError): HeddleError {
  const command = target.name();
  const detail = message.replace(/^error: /, '').replace(/\n\((.*)\)$/, '. $1');
  if (code === 'commander.unknownOption') {
    const flag = /'--(\w+)/.exec(message)?.[1] ?? '';
    const feature = GENERIC_OPTIONS.get(flag);
    return feature ? lacks(flag, feature) : new HeddleError({ code: 'UNKNOWN_FLAG', command, detail });
  }
  // As in `heddle application list`.
  const flags = target.options.flatMap(({ hidden, long }) => (hidden || !long ? [] : long.slice(2)));
  const meant = code === 'commander.excessArguments' ? nearest(target.args[0] ?? '', flags) : undefined;
  return new HeddleError({ code: 'BAD_USAGE', command, detail: meant ? `${detail} Did you mean -${meant}?` : detail });
}

/** A flag that does not collect its values keeps only the last. */
function warnOfRepeats(target: Command): void {
  for (const option of target.options.filter(({ required, variadic }) => required && !variadic)) {
    let earlier: string | undefined;
    target.on(`option:${option.name()}`, (text: string) => {
      const isAlone = () =>
        isDeepStrictEqual(target.getOptionValue(option.attributeName()), option.parseArg?.(text, undefined) ?? text);
      if (earlier !== undefined && earlier !== text && isAlone()) {
        say(explain({ code: 'FLAG_REPEATED', flag: option.short ?? `-${option.name()}`, dropped: earlier }).message);
      }
      earlier = text;
    });
  }
}

/** Which of a parsed command's `actions` was given. With no flags at all it prints the help, as `yarn` does. */
export function chosenAction<Action extends string>(target: Command, actions: readonly Action[]): Action | undefined {
  const given = actions.filter((action) => target.getOptionValue(action) !== undefined);
  if (given.length === 1) return given[0];
  if (Object.keys(target.opts()).length > 0) {
    const flagOf = (action: string) =>
      target.options.find((option) => option.attributeName() === action)?.long?.slice(1);
    const detail = `Give ${actions.length > 1 ? 'exactly one of ' : ''}${actions.map(flagOf).join(', ')}`;
    throw new HeddleError({ code: 'BAD_USAGE', command: target.name(), detail });
  }
  target.outputHelp();
  return undefined;
}

function withTwoDashes(target: Command, args: readonly string[]): string[] {
  let isValue = false;
  return args.map((arg) => {
    const isLongFlag = !isValue && /^-[A-Za-z][\w-]/.test(arg) && !arg.startsWith('-D');
    const word = isLongFlag ? `-${arg}` : arg;
    isValue =
      !isValue && target.options.some((option) => option.required && [option.long, option.short].includes(word));
    return word;
  });
}
