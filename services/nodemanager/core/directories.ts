import type { NodeDirectory, StorageType } from '../../../lib/protocol/messages.ts';

/** Spreads containers over a node's local or log directories. */
export class DirectoryAllocator {
  /** The least recently chosen comes first. */
  private readonly queue: NodeDirectory[];

  constructor(directories: readonly NodeDirectory[]) {
    this.queue = [...directories];
  }

  /** Falls back to any type. */
  choose(preferred?: StorageType): NodeDirectory {
    const index = this.queue.findIndex(({ type }) => type === preferred);
    const [chosen] = this.queue.splice(Math.max(index, 0), 1);
    if (!chosen) throw new Error('a node needs at least one local and one log directory');
    this.queue.push(chosen);
    return chosen;
  }
}

// YARN's layout.
export const userDirectory = (root: NodeDirectory, user: string): string => `${root.path}/usercache/${user}`;

export const applicationDirectory = (root: NodeDirectory, user: string, applicationId: string): string =>
  `${userDirectory(root, user)}/appcache/${applicationId}`;

export const applicationLogDirectory = (root: NodeDirectory, applicationId: string): string =>
  `${root.path}/${applicationId}`;
