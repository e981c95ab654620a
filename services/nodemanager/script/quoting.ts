import { shellWord } from '../../../lib/text/shell-word.ts';

export type Quoting = 'none' | 'single' | 'double' | 'here document';

const HERE_DOCUMENT = /^<<(?!LOG_DIR>)-?[ \t]*[\\'"]?([A-Za-z_]\w*)/;

/** The quoting that is open at each index of a command. */
export function quotingOf(command: string): Quoting[] {
  const quoting: Quoting[] = [];
  const open: string[] = [];
  let hereDocumentEnd: string | undefined;
  const take = (length: number, state: Quoting) => {
    for (let count = 0; count < length; count++) quoting.push(state);
  };
  while (quoting.length < command.length) {
    const at = quoting.length;
    const [character, innermost] = [command.charAt(at), open.at(-1)];
    const state = innermost === "'" ? 'single' : innermost === '"' ? 'double' : 'none';
    const isBare = state === 'none';
    if (character === '\\' && state !== 'single') take(2, state);
    else if (isBare && character === '#' && /^\s?$/.test(command.charAt(at - 1)))
      take(lengthTo(/\n/, command, at), state);
    else if (isBare && character === '\n' && hereDocumentEnd) {
      take(lengthTo(new RegExp(`\n\t*${hereDocumentEnd}\n`), command, at), 'here document');
      hereDocumentEnd = undefined;
    } else {
      if (isBare && character === '<' && command.charAt(at - 1) !== '<')
        hereDocumentEnd ??= HERE_DOCUMENT.exec(command.slice(at))?.[1];
      const opensSubshell = character === '(' && (isBare || (state === 'double' && command.charAt(at - 1) === '$'));
      if (character === innermost) open.pop();
      else if (opensSubshell) open.push(')');
      else if (isBare ? `'"\``.includes(character) : state === 'double' && character === '`') open.push(character);
      take(1, state);
    }
  }
  return quoting;
}

/** The distance from `at` to the next match, or to the end. */
function lengthTo(pattern: RegExp, text: string, at: number): number {
  const distance = text.slice(at).search(pattern);
  return distance < 0 ? text.length - at : distance;
}

/** Shell text that stands for exactly `text` where `quoting` is open. */
export function spliced(text: string, quoting: Quoting): string {
  if (quoting === 'single') return text.replaceAll("'", "'\\''");
  if (quoting === 'double') return text.replace(/["$`\\]/g, '\\$&');
  return quoting === 'none' ? shellWord(text) : text;
}
