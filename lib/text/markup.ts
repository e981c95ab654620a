import { printableLines } from '../reasons/wording.ts';

export class Markup {
  constructor(readonly source: string) {}
}

type Part = string | number | Markup | readonly Part[];

/** Whatever is put into the template is escaped, unless it is Markup already. */
export function html(literals: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(String.raw({ raw: literals }, ...parts.map(sourceOf)));
}

function sourceOf(part: Part): string {
  if (part instanceof Markup) return part.source;
  if (typeof part === 'object') return part.map(sourceOf).join('');
  return printableLines(String(part)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
