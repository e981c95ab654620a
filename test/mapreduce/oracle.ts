// A file's lines, worked out the slow and obvious way. Text is Latin-1, so that a character is a byte.

export const bytesOf = (text) => Buffer.from(text, 'latin1');

/** Each line with the offset at which it starts. */
export function linesAt(content) {
  const mark = content.startsWith('\xef\xbb\xbf') ? 3 : 0;
  return [...content.slice(mark).matchAll(/([^\r\n]*)(?:\r\n|\r|\n)|([^\r\n]+)$/g)].map((match) => ({
    line: match[1] ?? match[2],
    offset: match.index === 0 ? 0 : match.index + mark,
  }));
}

export const linesIn = (content) => linesAt(content).map(({ line }) => line);
