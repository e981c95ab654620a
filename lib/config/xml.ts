// Hadoop's XML format. A file's includes are left for the caller to follow.

import { parseXml, XmlElement, XmlError } from '@rgrove/parse-xml';
import { type Cause, messageOf } from '../reasons/reasons.ts';
import { TOO_DEEP, tooDeepIn } from '../text/nesting.ts';
import { type Place, type Problem, problem } from './problems.ts';

export interface Property extends Place {
  name: string;
  /** Undefined for an empty value, which sets nothing. */
  value: string | undefined;
  final: boolean;
}

export interface Include extends Place {
  href: string;
  /** What stands in when the target is missing. */
  fallback: Entry[] | undefined;
}

export type Entry = Property | Include;

export function parseProperties(text: string, file: string): { entries: Entry[]; problems: Problem[] } {
  const problems: Problem[] = [];
  const lineAt = lineFinder(text);
  const placeOf = (element: XmlElement): Place => ({ file, line: lineAt(element.start) });

  function entriesOf(element: XmlElement): Entry[] {
    if (localName(element) === 'include') {
      const fallback = child(element, 'fallback');
      const entries = fallback && elementsIn(fallback).flatMap(entriesOf);
      return [{ href: element.attributes.href ?? '', fallback: entries, ...placeOf(element) }];
    }
    const nested = elementsIn(element).flatMap(entriesOf);
    const name = field(element, 'name')?.trim();
    const place = placeOf(child(element, 'name') ?? element);
    if (localName(element) !== 'property') {
      const isMisnamed = localName(element).toLowerCase() === 'property' || (name && child(element, 'value'));
      if (isMisnamed) problems.push(problem('warning', { code: 'NOT_A_PROPERTY', element: element.name }, place));
      return nested;
    }
    if (!name) {
      if (element.text.trim()) problems.push(problem('warning', { code: 'PROPERTY_WITHOUT_NAME' }, place));
      return nested;
    }
    const value = field(element, 'value');
    const final = field(element, 'final') === 'true';
    if (value === undefined && !final && !child(element, 'value')) {
      problems.push(problem('warning', { code: 'PROPERTY_WITHOUT_VALUE', key: name }, place));
    }
    if (!final && isMeantFinal(element)) problems.push(problem('warning', { code: 'NOT_FINAL', key: name }, place));
    return [...nested, { name, value, final, ...place }];
  }

  // Pasting leaves blank lines above the declaration. Blanking it keeps every offset.
  const tidy = text.replace(/^\s+<\?xml\s[^>]*>/, (start) => start.replace(/[^\n]/g, ' '));
  if (tidy !== text) problems.push(problem('oldForm', { code: 'LATE_XML_DECLARATION' }, { file, line: 1 }));
  try {
    const { root } = parseXml(tidy, { includeOffsets: true });
    const deep = root && tooDeepIn(root, elementsIn);
    if (deep)
      return {
        entries: [],
        problems: [problem('error', { code: 'MALFORMED_XML', detail: TOO_DEEP, empty: false }, placeOf(deep))],
      };
    return { entries: root ? entriesOf(root) : [], problems };
  } catch (error) {
    const line = error instanceof XmlError ? error.line : 1;
    return { entries: [], problems: [problem('error', causeOf(error, text), { file, line })] };
  }
}

/** A listing pasted from a page fails in two ways that the parser's own words do not explain. */
function causeOf(error: unknown, text: string): Cause {
  if (error instanceof XmlError) {
    const [character] = /[–—“”‘’]/.exec(text.slice(error.pos, error.pos + 3)) ?? [];
    if (character) return { code: 'TYPOGRAPHIC_XML', character };
    if (error.message.startsWith('Extra content') && text.includes('<property') && !text.includes('<configuration'))
      return { code: 'PROPERTIES_WITHOUT_ROOT' };
  }
  const detail = error instanceof RangeError ? TOO_DEEP : messageOf(error);
  return { code: 'MALFORMED_XML', detail: detail.replace(/ \(line \d.*/s, ''), empty: !text.trim() };
}

/** Hadoop takes only the exact word in the exact element. */
const isMeantFinal = (property: XmlElement): boolean =>
  elementsIn(property).some((each) => /^final$/i.test(localName(each)) && /^true$/i.test(each.text.trim()));

const localName = (element: XmlElement): string => element.name.slice(element.name.indexOf(':') + 1);

const elementsIn = (element: XmlElement): XmlElement[] => element.children.filter((node) => node instanceof XmlElement);

const child = (element: XmlElement, name: string): XmlElement | undefined =>
  elementsIn(element).findLast((candidate) => localName(candidate) === name);

const field = (element: XmlElement, name: string): string | undefined =>
  child(element, name)?.text || element.attributes[name];

function lineFinder(text: string): (offset: number) => number {
  const breaks = Array.from(text.matchAll(/\n/g), (match) => match.index);
  return (offset) => {
    let [low, high] = [0, breaks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((breaks[middle] ?? 0) < offset) low = middle + 1;
      else high = middle;
    }
    return low + 1;
  };
}
