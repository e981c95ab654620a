// What `rmadmin` and `nodeattributes` have in common.
import { Option } from 'commander';
import { printJson, say } from '../output.ts';
import type { SessionFlags } from '../session.ts';

/** A flag that means something only beside one of `own`, and is refused beside the other `actions`. */
export function flagOfActions(flag: string, about: string, own: readonly string[], actions: readonly string[]): Option {
  return new Option(flag, about).conflicts(actions.filter((action) => !own.includes(action)));
}

/** `yarn` takes this flag between an action and its value, too. */
export function withStrictnessLast(args: readonly string[]): string[] {
  const isStrictness = (arg: string) => /^--?failOnUnknownNodes$/.test(arg);
  return [...args.filter((arg) => !isStrictness(arg)), ...args.filter(isStrictness)];
}

export function showWarnings({ json }: SessionFlags, warnings: readonly string[]): undefined {
  if (json) printJson({ warnings });
  else for (const warning of warnings) say(`warning: ${warning}`);
}
