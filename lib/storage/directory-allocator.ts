// Chooses among typed directories: for a node placing a container, and for a framework placing its own files.
import type { StorageType } from '../protocol/messages.ts';
import { HeddleError } from '../reasons/reasons.ts';
import { splitStorageTag } from './storage.ts';

export interface Candidate {
  path: string;
  type: StorageType;
  freeBytes: number;
}

/** Shares requests out in proportion to free space. It takes turns instead of drawing lots, so no run is lopsided. */
export class DirectoryAllocator {
  /** How far each directory is behind its share, in requests. */
  private readonly owed = new Map<string, number>();

  /** `request` is a relative path, such as `output/x`. With a tag, `[SSD]output/x`, it prefers that type. */
  allocate<Root extends Candidate>(request: string, roots: readonly Root[], bytes = 0): { root: Root; path: string } {
    const tagged = splitStorageTag(request);
    if (!tagged || tagged.rest.split('/').includes('..')) throw new HeddleError({ code: 'BAD_PATH_REQUEST', request });
    const root = this.choose(tagged.type, roots, bytes);
    if (!root) throw new HeddleError({ code: 'NO_DIRECTORY_FOR_PATH', request });
    return { root, path: `${root.path}/${tagged.rest.replace(/^\/+/, '')}` };
  }

  /** Room for `bytes` comes before the preferred type. If no root has the room, the size is ignored. */
  choose<Root extends Candidate>(
    type: StorageType | undefined,
    roots: readonly Root[],
    bytes: number,
  ): Root | undefined {
    const roomy = narrowed(roots, ({ freeBytes }) => freeBytes >= bytes);
    return this.next(narrowed(roomy, (root) => root.type === type));
  }

  private next<Root extends Candidate>(roots: readonly Root[]): Root | undefined {
    const weightOf = ({ freeBytes }: Root) => Math.max(freeBytes, 1);
    const owedTo = ({ path }: Root) => this.owed.get(path) ?? 0;
    const total = roots.reduce((sum, root) => sum + weightOf(root), 0);
    for (const root of roots) this.owed.set(root.path, owedTo(root) + weightOf(root) / total);
    const [chosen] = roots.toSorted((a, b) => owedTo(b) - owedTo(a));
    if (chosen) this.owed.set(chosen.path, owedTo(chosen) - 1);
    return chosen;
  }
}

/** Those that pass, or all of them if none does. */
function narrowed<Root>(roots: readonly Root[], passes: (root: Root) => boolean): readonly Root[] {
  const passing = roots.filter(passes);
  return passing.length > 0 ? passing : roots;
}
