import { readFileSync } from 'node:fs';

/** The text of each `sh` block in a page, by the heading that it stands under. */
export function shellBlocks(page) {
  const blocks = {};
  let heading = '';
  for (const [, title, language, text] of readFileSync(page, 'utf8').matchAll(
    /^#+ (.*)|^```(\w*)\n([\s\S]*?)^```$/gm,
  )) {
    heading = title ?? heading;
    if (language === 'sh') blocks[heading] = [...(blocks[heading] ?? []), text];
  }
  return blocks;
}

export const proseOf = (page) => readFileSync(page, 'utf8').replace(/^```[\s\S]*?^```$/gm, '');

/** The anchors that GitHub gives a page's headings. */
export const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, '')
      .replaceAll(' ', '-'),
  );
