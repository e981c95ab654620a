import { distance } from 'fastest-levenshtein';

export interface Wording {
  /** One or two lines that name the cause and the fix. */
  message: string;
  key?: string;
  retryable?: boolean;
}

/** Maps each code to the function that words it. The function's parameter is that reason's facts. */
export type Catalog = Record<string, (facts: never) => Wording>;

/** Users' text, quoted so that control characters and line breaks stay text. */
export function quoted(text: string): string {
  const shown = text.length > 200 ? `${text.slice(0, 200)}…` : text;
  return printable(JSON.stringify(shown));
}

/** Escapes what a terminal would act on, line breaks included. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  });
}

export const printableLines = (text: string): string => text.replaceAll('\r\n', '\n').replace(/[^\n\t]+/g, printable);

export const partitionName = (label: string): string => (label === '' ? 'the default partition' : `partition ${label}`);

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export function listed(items: readonly string[], most = 8): string {
  if (items.length === 0) return 'none';
  const rest = items.length - most;
  return items.slice(0, most).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/** The candidate that `text` is most likely a misspelling of, if any is near enough. */
export function nearest(text: string, candidates: Iterable<string>, mostEdits = text.length / 3): string | undefined {
  let best: string | undefined;
  let fewest = Math.floor(mostEdits) + 1;
  for (const candidate of candidates) {
    const edits = distance(text.toLowerCase(), candidate.toLowerCase());
    if (edits < fewest) [best, fewest] = [candidate, edits];
  }
  return best;
}

/** ` Did you mean "x"?`, or nothing. */
export function suggestion(text: string, candidates: Iterable<string>): string {
  const guess = nearest(text, candidates);
  return guess === undefined ? '' : ` Did you mean ${quoted(guess)}?`;
}
