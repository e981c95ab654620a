/** Seeded randomness, so that any run can be replayed. */
export class Random {
  constructor(private state: number) {}

  /** A generator of its own for each list of numbers, so that what one draws never shifts another's draws. */
  static of(...parts: number[]): Random {
    return new Random(parts.reduce((state, part) => new Random(state ^ part).fraction() * 2 ** 32, 0));
  }

  /** From 0 up to 1. This is the splitmix32 generator. */
  fraction(): number {
    this.state = (this.state + 0x9e3779b9) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32;
  }

  /** Both ends included. */
  integer(least: number, most: number): number {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.integer(0, choices.length - 1)] as T;
  }
}
