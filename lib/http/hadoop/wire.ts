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

/** An item of a long list. It is made only when its turn comes to be written, and other work may run before that. */
type Deferred = () => Fields;

type Scalar = string | number | bigint | boolean | Float;
type Item = Scalar | Fields | Deferred;

/** A field that is undefined, or an empty list, is left out. A plain number is an integer. */
export interface Fields {
  readonly [name: string]: Item | readonly Item[] | Repeated | undefined;
}

export const float = (value: number): Item => new Float(value);

/** A list that JSON carries by repeating its key. */
export const repeated = (items: readonly Item[]): Repeated => new Repeated(items);

export const deferred = <Each>(list: readonly Each[], fieldsOf: (each: Each) => Fields): Deferred[] =>
  list.map((each) => () => fieldsOf(each));

/** The name of a field that is `type` in JSON, and an attribute in XML. */
export const SUBTYPE = 'xsi:type';

/**
 * Hadoop chooses by route. `wrapped` puts the fields under the root's name, and `bare` does not.
 * `strings` is bare, with every scalar a string, and a list of one written as its item.
 */
export type Dialect = 'wrapped' | 'bare' | 'strings';

const isFields = (item: Item): item is Fields => typeof item === 'object' && !(item instanceof Float);
const isList = (value: Fields[string]): value is readonly Item[] => Array.isArray(value);
const textOf = (item: Scalar) => String(typeof item === 'number' ? Math.round(item) : item);

/** Text with gaps, which are filled one by one as it is read. */
class Draft {
  text = '';
  private readonly gaps: { before: string; fill: () => Iterable<string> }[] = [];

  leaveGap(fill: () => Iterable<string>): void {
    this.gaps.push({ before: this.text, fill });
    this.text = '';
  }

  *pieces(): Iterable<string> {
    for (const { before, fill } of this.gaps) {
      yield before;
      yield* fill();
    }
    yield this.text;
  }
}

/** In pieces, of which none holds more than one deferred item. */
export function toJson(root: string, fields: Fields, dialect: Dialect): Iterable<string> {
  const asStrings = dialect === 'strings';
  const draft = new Draft();
  const write = (item: Item): void => {
    if (typeof item === 'function') draft.leaveGap(() => toJson('', item(), asStrings ? 'strings' : 'bare'));
    else if (isFields(item)) writeFields(item);
    else draft.text += asStrings || typeof item === 'string' ? JSON.stringify(textOf(item)) : textOf(item);
  };
  const writeList = (items: readonly Item[]): void => {
    for (const [place, item] of items.entries()) {
      draft.text += place === 0 ? '[' : ',';
      write(item);
    }
    draft.text += ']';
  };
  const writeFields = (members: Fields): void => {
    let lead = '{';
    const writeMember = (name: string, value: Item | readonly Item[]) => {
      draft.text += `${lead}"${name === SUBTYPE ? 'type' : name}":`;
      lead = ',';
      if (isList(value)) writeList(value);
      else write(value);
    };
    for (const name in members) {
      const value = members[name];
      if (value === undefined) continue;
      if (value instanceof Repeated) for (const item of value.items) writeMember(name, item);
      else if (!isList(value) || value.length > (asStrings ? 1 : 0)) writeMember(name, value);
      else for (const only of value) writeMember(name, only);
    }
    draft.text += lead === '{' ? '{}' : '}';
  };
  writeFields(dialect === 'wrapped' ? { [root]: fields } : fields);
  return draft.pieces();
}

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '\r': '&#13;' };

/** XML 1.0 has no way to write most control characters. */
const escaped = (text: string) =>
  text.replace(/[&<>]|[^\t\n\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu, (found) => ENTITIES[found] ?? '\ufffd');

function element(draft: Draft, name: string, value: Fields[string]): Draft {
  if (value === undefined) return draft;
  if (value instanceof Repeated) element(draft, name, value.items);
  else if (isList(value)) for (const item of value) element(draft, name, item);
  else if (typeof value === 'function') draft.leaveGap(() => element(new Draft(), name, value()).pieces());
  else if (!isFields(value)) draft.text += `<${name}>${escaped(textOf(value))}</${name}>`;
  else {
    const subtype = value[SUBTYPE];
    const attributes = subtype ? ` xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" ${SUBTYPE}="${subtype}"` : '';
    draft.text += `<${name}${attributes}>`;
    for (const child in value) if (child !== SUBTYPE) element(draft, child, value[child]);
    draft.text += `</${name}>`;
  }
  return draft;
}

/** In pieces, as `toJson` gives them. */
export function toXml(root: string, fields: Fields): Iterable<string> {
  const draft = new Draft();
  draft.text = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>';
  return element(draft, root, fields).pieces();
}
