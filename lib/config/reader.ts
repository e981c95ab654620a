import { type Cause, HeddleError } from '../reasons/reasons.ts';
import { type Configuration, defaultOf } from './configuration.ts';
import type { Key } from './key.ts';
import { type Gravity, type Problem, problem } from './problems.ts';

/** Reads keys without stopping at a bad one, so that every problem is reported at once. */
export class Reader {
  readonly problems: Problem[] = [];
  /** Every name that was asked for, set or not. */
  readonly keysRead = new Set<string>();
  private readonly badKeys = new Set<string>();

  constructor(readonly configuration: Configuration) {}

  /** A bad value is reported, and reads as the default. */
  get<T>(key: Key<T>, gravity: Gravity = 'error'): T {
    this.keysRead.add(key.name);
    const reading = this.configuration.read(key);
    if ('value' in reading) return reading.value;
    const { fault, forgiven } = reading;
    // A default that fails does so through another key, which is reported in its own right.
    if (!this.badKeys.has(key.name) && this.configuration.has(key)) {
      if (forgiven && fault.code === 'BAD_VALUE') this.report('warning', { ...fault, code: 'BAD_BOOLEAN' });
      else this.report(gravity, fault);
    }
    this.badKeys.add(key.name);
    return defaultOf(key);
  }

  /** Reports what `work` throws for a user to act on, at the key `name`. */
  attempt<T>(name: string, work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof HeddleError)) throw error;
      this.report('heddleError', error, name);
      return undefined;
    }
  }

  isBad(name: string): boolean {
    return this.badKeys.has(name);
  }

  /** Places the problem at its own key, or else at the first of `nearby` that is set. */
  report(gravity: Gravity, cause: Cause | HeddleError, ...nearby: string[]): void {
    const found = problem(gravity, cause, { file: '', line: 0 });
    const key = found.key || (nearby[0] ?? '');
    const setting = [key, ...nearby].map((name) => this.configuration.setting(name)).find(Boolean);
    this.problems.push({ ...found, key, file: setting?.file ?? '', line: setting?.line ?? 0 });
  }
}
