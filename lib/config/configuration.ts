import { placeName } from '../reasons/configuration.ts';
import { type Cause, HeddleError } from '../reasons/reasons.ts';
import { boolean, type Key, untrimmed } from './key.ts';
import { currentName, declaredKey } from './keys/all.ts';
import type { Place } from './problems.ts';
import { type Environment, expand, MOST_REPLACEMENTS, unboundVariable } from './variables.ts';

export interface Setting extends Place {
  /** As written, so it may be one of the key's old names. */
  name: string;
  /** As written: neither trimmed nor expanded. */
  value: string;
}

type Fault = Extract<Cause, { code: 'BAD_VALUE' | 'ENDLESS_VARIABLES' }>;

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
    return this.get({ name, oldNames: [], type: untrimmed, fallback: undefined, about: '' });
  }

  has(key: Key<unknown>): boolean {
    return this.find(key) !== undefined;
  }

  /** Throws a HeddleError that names the file and line if the value is not of the key's type. */
  get<T>(key: Key<T>): T {
    const reading = this.read(key);
    if ('value' in reading) return reading.value;
    if (reading.forgiven) return defaultOf(key);
    const setting = this.find(key);
    throw new HeddleError({ ...reading.fault, where: setting ? placeName(setting) : BUILT_IN });
  }

  /** As `get`, for a caller that collects faults. */
  read<T>(key: Key<T>): { value: T } | { fault: Fault; forgiven: boolean } {
    const setting = this.find(key);
    const written = setting?.value ?? key.fallback;
    if (written === undefined) return { value: undefined as T };
    const lookUp = (variable: string) => this.setting(variable)?.value ?? declaredKey(variable)?.fallback;
    const text = expand(written, lookUp, this.environment);
    if (text === undefined) {
      return { fault: { code: 'ENDLESS_VARIABLES', key: key.name, most: MOST_REPLACEMENTS }, forgiven: false };
    }
    const value = key.type.parse(text);
    if (value !== undefined) return { value };
    // Hadoop takes the default for a boolean that it cannot read, so its files that have one must still load.
    const forgiven = key.type === boolean && Boolean(setting?.line) && !key.name.startsWith('heddle.');
    const facts = { key: key.name, value: text, expected: key.type.expected, unbound: unboundVariable(text) };
    return { fault: { code: 'BAD_VALUE', ...facts }, forgiven };
  }

  private find(key: Key<unknown>): Setting | undefined {
    return [key.name, ...key.oldNames].map((name) => this.setting(name)).find(Boolean);
  }
}

export const defaultOf = <T>(key: Key<T>): T => new Configuration().get(key);
