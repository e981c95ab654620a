/** One command's words: `ask app1 count=3 label="x || y"`. */
export class Arguments {
  readonly operands: string[] = [];
  private readonly values = new Map<string, string>();

  constructor(text: string) {
    for (const [word] of text.matchAll(/(?:[^\s"]|"[^"]*")+/g)) {
      const [, name, value = ''] = /^([^="(]+)=(.*)$/.exec(word) ?? [];
      if (name === undefined) this.operands.push(...expanded(word.replaceAll('"', '')));
      else this.values.set(name, value.replaceAll('"', ''));
    }
  }

  operand(): string {
    const word = this.operands.shift();
    if (word === undefined) throw new Error('the command needs another word');
    return word;
  }

  /** Each value can be taken once, so that `rest` is what nothing has used. */
  text(name: string): string | undefined {
    const value = this.values.get(name);
    this.values.delete(name);
    return value;
  }

  list(name: string): string[] {
    return this.text(name)?.split(',').flatMap(expanded) ?? [];
  }

  number(name: string, fallback: number): number {
    return amountOf(this.text(name) ?? String(fallback));
  }

  /** The values whose names are configuration keys. */
  keys(): Record<string, string> {
    const names = [...this.values.keys()].filter((name) => name.includes('.'));
    return Object.fromEntries(names.map((name) => [name, this.text(name) ?? '']));
  }

  rest(): Record<string, string> {
    const rest = Object.fromEntries(this.values);
    this.values.clear();
    return rest;
  }
}

/** `h1..3` is h1, h2 and h3. */
function expanded(word: string): string[] {
  const [, stem, from, to] = /^(\D*)(\d+)\.\.(\d+)$/.exec(word) ?? [];
  if (stem === undefined) return [word];
  return Array.from({ length: Number(to) - Number(from) + 1 }, (_, step) => `${stem}${Number(from) + step}`);
}

const UNITS: Record<string, number> = { '': 1, ms: 1, s: 1000, m: 60_000, h: 3_600_000, G: 1024 };

/** A plain number, a time in milliseconds, or `2G` as megabytes. */
export function amountOf(text: string): number {
  const [, digits, unit = ''] = /^(-?[\d.]+|Infinity)(\D*)$/.exec(text) ?? [];
  const amount = Number(digits) * (UNITS[unit] ?? Number.NaN);
  if (Number.isNaN(amount)) throw new Error(`${text} is not an amount`);
  return amount;
}
