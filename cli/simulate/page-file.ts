// Writes the page, but never over something that the run reads.
import { accessSync, constants, existsSync, readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { CONFIGURATION_FILES } from '../../lib/config/load.ts';
import { HeddleError, messageOf } from '../../lib/reasons/reasons.ts';
import { PAGE_HEADING } from './page.ts';

const FILES_OF_A_FOLDER = [...CONFIGURATION_FILES, 'cluster.yaml'];

/** Before the run, which may be long. Of the files in `folders`, only an earlier report may be replaced. */
export function checkPageFile(path: string, inputs: readonly string[], folders: readonly string[]): void {
  const isTaken = writing(path, () => {
    const exists = existsSync(path);
    if (exists && statSync(path).isDirectory()) throw new Error('it is a folder');
    accessSync(exists ? path : dirname(path), constants.W_OK);
    if (!exists)
      return FILES_OF_A_FOLDER.includes(basename(path)) && folders.some((folder) => isSame(folder, dirname(path)));
    const read = [...inputs, ...folders.flatMap((folder) => FILES_OF_A_FOLDER.map((name) => join(folder, name)))];
    if (read.some((input) => isSame(input, path))) return true;
    if (!statSync(path).isFile()) return false;
    const isInFolder = folders.some((folder) => realpathSync(path).startsWith(realpathSync(folder) + sep));
    return isInFolder && !readFileSync(path).includes(PAGE_HEADING);
  });
  if (isTaken) throw new HeddleError({ code: 'REPORT_OVER_INPUT', path });
}

export const writePageFile = (path: string, page: string): void => writing(path, () => writeFileSync(path, page));

/** Through any link or spelling. */
function isSame(first: string, second: string): boolean {
  const [a, b] = [first, second].map((path) => statSync(path, { bigint: true, throwIfNoEntry: false }));
  return a !== undefined && a.dev === b?.dev && a.ino === b.ino;
}

function writing<Result>(path: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw new HeddleError({ code: 'REPORT_UNWRITABLE', path, detail: messageOf(error) });
  }
}
