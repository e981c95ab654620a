import { placeName } from '../reasons/configuration.ts';
import { HeddleError } from '../reasons/reasons.ts';
import { boolean, type Key } from './key.ts';
import { currentName, declaredKey } from './keys/all.ts';
import type { Place } from './problems.ts';
import { type Environment, expand, MOST_REPLACEMENTS, unboundVariable } from './variables.ts';

export interface Setting extends Place {
  /** As written, so it may be one of the key's old names. */
  name: string;
  /** As written: neither trimmed nor expanded. */
  value: string;
}

/** The `file` of a value that nobody wrote. */
export const BUILT_IN = 'default';

export const settingsOf = (values: Record<string, string>, source: string): Setting[] =>
  Object.entries(values).map(([name, value]) => ({ name, value, file: source, line: 0 }));

/** Hadoop's layered key-value configuration, already read. */
export class Configuration {
  private readonly settings: ReadonlyMap<string, Setting>;

  /** Of two settings of one key, the later wins. `files` are those that were read, empty ones too. */
  constructor(
    settings: readonly Setting[] = [],
    private readonly environment: Environment = {},
    readonly files: readonly string[] = [],
  ) {
    this.settings = new Map(settings.map((setting) => [currentName(setting.name), setting]));
  }

  static of(values: Record<string, string>, source = '-D'): Configuration {
    return new Configuration().with(values, source);
  }

  /** A copy in which `values` override everything. */
  with(values: Record<string, string>, source = '-D'): Configuration {
    return new Configuration([...this.settings.values(), ...settingsOf(values, source)], this.environment, this.files);
  }

  /** A copy in which `values` stand for whatever is not set. */
  withDefaults(values: Record<string, string>): Configuration {
    const settings = [...settingsOf(values, BUILT_IN), ...this.settings.values()];
    return new Configuration(settings, this.environment, this.files);
  }

  names(): string[] {
    return [...this.settings.keys()];
  }

  setting(name: string): Setting | undefined {
    return this.settings.get(currentName(name));
  }

  /** The untrimmed value, with its variables expanded. */
  text(name: string): string | undefined {
    const setting = this.setting(name);
    return setting && this.expanded(setting, placeName(setting));
  }

  has(key: Key<unknown>): boolean {
    return this.find(key) !== undefined;
  }

  /** Throws a HeddleError that names the file and line if the value is not of the key's type. */
  get<T>(key: Key<T>): T {
    const setting = this.find(key);
    const where = setting ? placeName(setting) : BUILT_IN;
    const written = setting?.value ?? key.fallback;
    if (written === undefined) return undefined as T;
    const value = this.expanded({ name: key.name, value: written }, where);
    const parsed = key.type.parse(value);
    if (parsed !== undefined) return parsed;
    if (setting && forgivesJunk(key, setting)) return new Configuration().get(key);
    const { expected } = key.type;
    throw new HeddleError({
      code: 'BAD_VALUE',
      key: key.name,
      value,
      expected,
      where,
      unbound: unboundVariable(value),
    });
  }

  private find(key: Key<unknown>): Setting | undefined {
    return [key.name, ...key.oldNames].map((name) => this.settings.get(name)).find(Boolean);
  }

  private expanded({ name, value }: { name: string; value: string }, where: string): string {
    const lookUp = (variable: string) => this.setting(variable)?.value ?? declaredKey(variable)?.fallback;
    const result = expand(value, lookUp, this.environment);
    if (result !== undefined) return result;
    throw new HeddleError({ code: 'ENDLESS_VARIABLES', key: name, most: MOST_REPLACEMENTS, where });
  }
}

/** Hadoop takes the default for a boolean that it cannot read, so files that have one must still load. */
export function forgivesJunk(key: Key<unknown>, setting: Setting): boolean {
  return key.type === boolean && setting.line > 0 && !key.name.startsWith('heddle.');
}
