// Hadoop's JSON and XML. JSON.stringify cannot write its floats, its 64-bit integers or its repeated keys.

class Float {
  constructor(readonly value: number) {}

  /** The fewest digits that tell a 32-bit float from its neighbours, and always a fraction, as Java prints it. */
  toString(): string {
    const exact = Number.isFinite(this.value) ? Math.fround(this.value) : 0;
    let digits = 1;
    while (Math.fround(Number(exact.toPrecision(digits))) !== exact) digits++;
    const shortest = Number(exact.toPrecision(digits));
    return Number.isInteger(shortest) ? shortest.toFixed(1) : String(shortest);
  }
}

class Repeated {
  constructor(readonly items: readonly Item[]) {}
}

type Item = string | number | bigint | boolean | Float | Fields;

/** A field that is undefined, or an empty list, is left out. A plain number is an integer. */
export interface Fields {
  readonly [name: string]: Item | readonly Item[] | Repeated | undefined;
}

export const float = (value: number): Item => new Float(value);

/** A list that JSON carries by repeating its key. */
export const repeated = (items: readonly Item[]): Repeated => new Repeated(items);

/** The name of a field that is `type` in JSON, and an attribute in XML. */
export const SUBTYPE = 'xsi:type';

/**
 * Hadoop chooses by route. `wrapped` puts the fields under the root's name, and `bare` does not.
 * `strings` is bare, with every scalar a string, and a list of one written as its item.
 */
export type Dialect = 'wrapped' | 'bare' | 'strings';

const isFields = (item: Item): item is Fields => typeof item === 'object' && !(item instanceof Float);
const isList = (value: Fields[string]): value is readonly Item[] => Array.isArray(value);
const textOf = (item: Exclude<Item, Fields>) => String(typeof item === 'number' ? Math.round(item) : item);

export function toJson(root: string, fields: Fields, dialect: Dialect): string {
  const asStrings = dialect === 'strings';
  const write = (item: Item): string => {
    if (!isFields(item)) return asStrings || typeof item === 'string' ? JSON.stringify(textOf(item)) : textOf(item);
    const members: string[] = [];
    for (const [name, value] of Object.entries(item)) {
      if (value === undefined) continue;
      const key = `"${name === SUBTYPE ? 'type' : name}":`;
      if (value instanceof Repeated) members.push(...value.items.map((each) => key + write(each)));
      else if (!isList(value)) members.push(key + write(value));
      else if (value.length > (asStrings ? 1 : 0)) members.push(`${key}[${value.map(write).join()}]`);
      else members.push(...value.map((only) => key + write(only)));
    }
    return `{${members.join()}}`;
  };
  return write(dialect === 'wrapped' ? { [root]: fields } : fields);
}

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '\r': '&#13;' };

/** XML 1.0 has no way to write most control characters. */
const escaped = (text: string) =>
  text.replace(/[&<>]|[^\t\n\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu, (found) => ENTITIES[found] ?? '\ufffd');

function element(name: string, value: Fields[string]): string {
  if (value === undefined) return '';
  if (value instanceof Repeated) return element(name, value.items);
  if (isList(value)) return value.map((item) => element(name, item)).join('');
  if (!isFields(value)) return `<${name}>${escaped(textOf(value))}</${name}>`;
  const { [SUBTYPE]: subtype, ...children } = value;
  const attributes = subtype ? ` xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" ${SUBTYPE}="${subtype}"` : '';
  const content = Object.entries(children).map(([child, each]) => element(child, each));
  return `<${name}${attributes}>${content.join('')}</${name}>`;
}

export const toXml = (root: string, fields: Fields): string =>
  `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>${element(root, fields)}`;
