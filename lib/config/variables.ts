export const MOST_REPLACEMENTS = 19;

const VARIABLE = /\$\{([^}$ ]+)\}/;

export type Environment = Readonly<Record<string, string | undefined>>;

/** The name of the variable at which expansion stopped. */
export const unboundVariable = (expanded: string): string | undefined => VARIABLE.exec(expanded)?.[1];

/** Hadoop's expansion: leftmost first, and no further than an unbound variable. Undefined if it never ends. */
export function expand(
  text: string,
  lookUp: (name: string) => string | undefined,
  environment: Environment,
): string | undefined {
  let result = text;
  for (let replacements = 0; replacements <= MOST_REPLACEMENTS; replacements++) {
    const match = VARIABLE.exec(result);
    if (!match) return result;
    const [reference, name = ''] = match;
    const value = environmentValue(name, environment) ?? lookUp(name);
    if (value === undefined) return result;
    if (value.includes(reference)) return text;
    result = result.slice(0, match.index) + value + result.slice(match.index + reference.length);
  }
  return undefined;
}

function environmentValue(reference: string, environment: Environment): string | undefined {
  const [, name, operator, fallback] = /^env\.(.+?)(?:(:?-)(.*))?$/s.exec(reference) ?? [];
  if (name === undefined) return undefined;
  const value = Object.hasOwn(environment, name) ? environment[name] : undefined;
  return operator === ':-' ? value || fallback : (value ?? fallback);
}
