import { HeddleError } from '../reasons/reasons.ts';
import type { Key } from './key.ts';

export interface Setting {
  name: string;
  /** As written: neither trimmed nor expanded. */
  value: string;
  /** A file's path, or a source such as `-D`. */
  file: string;
  /** 0 outside a file. */
  line: number;
}

/** Hadoop's layered key-value configuration, already read. */
export class Configuration {
  private readonly settings = new Map<string, Setting>();

  static of(values: Record<string, string>, source = '-D'): Configuration {
    return new Configuration().with(values, source);
  }

  /** A copy in which `values` override everything. */
  with(values: Record<string, string>, source = '-D'): Configuration {
    const copy = new Configuration();
    for (const [name, setting] of this.settings) copy.settings.set(name, setting);
    for (const [name, value] of Object.entries(values)) copy.settings.set(name, { name, value, file: source, line: 0 });
    return copy;
  }

  names(): string[] {
    return [...this.settings.keys()];
  }

  /** The untrimmed value, with its variables expanded. */
  text(name: string): string | undefined {
    return this.settings.get(name)?.value;
  }

  has(key: Key<unknown>): boolean {
    return this.find(key) !== undefined;
  }

  /** Throws a HeddleError that names the file and line if the value is not of the key's type. */
  get<T>(key: Key<T>): T {
    const setting = this.find(key);
    const value = setting ? this.text(setting.name) : key.fallback;
    if (value === undefined) return undefined as T;
    const parsed = key.type.parse(value);
    if (parsed !== undefined) return parsed;
    const where = setting?.line ? `${setting.file}:${setting.line}` : (setting?.file ?? 'default');
    throw new HeddleError({ code: 'BAD_VALUE', key: key.name, value, expected: key.type.expected, where });
  }

  private find(key: Key<unknown>): Setting | undefined {
    return [key.name, ...key.oldNames].map((name) => this.settings.get(name)).find(Boolean);
  }
}
