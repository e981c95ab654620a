// Judges one look at the machine's processes.
import type { ProcessFacts } from '../../../lib/system/processes.ts';

export interface Member extends ProcessFacts {
  residentBytes: number;
}

export const identityOf = ({ pid, birth }: ProcessFacts): string => `${pid}@${birth}`;

/** Finds trees in one list of all processes. */
export class ProcessTable {
  private readonly byPid = new Map<number, ProcessFacts>();
  private readonly children = new Map<number, ProcessFacts[]>();
  private readonly groups = new Map<number, ProcessFacts[]>();

  constructor(processes: readonly ProcessFacts[]) {
    for (const each of processes) {
      this.byPid.set(each.pid, each);
      addTo(this.children, each.parent, each);
      addTo(this.groups, each.group, each);
    }
  }

  /** The leader's group, which holds its orphans too, and their descendants, even those that left the group. */
  treeOf(leader: ProcessFacts): ProcessFacts[] {
    const holder = this.byPid.get(leader.pid);
    if (holder && holder.birth !== leader.birth) return [];
    const tree = new Set(this.groups.get(leader.pid)?.filter(({ session }) => session === leader.session));
    for (const { pid } of tree) for (const child of this.children.get(pid) ?? []) tree.add(child);
    return [...tree];
  }
}

function addTo(index: Map<number, ProcessFacts[]>, key: number, process: ProcessFacts): void {
  const known = index.get(key);
  if (known) known.push(process);
  else index.set(key, [process]);
}

export const bytesOf = (tree: readonly Member[]): number => tree.reduce((sum, each) => sum + each.residentBytes, 0);

/** YARN's rule. A fork seems to double a process until it runs its own program, so newcomers get one look's grace. */
export function isOverLimit(tree: readonly Member[], seenBefore: ReadonlySet<string>, limitBytes: number): boolean {
  const settled = tree.filter((each) => seenBefore.has(identityOf(each)));
  return bytesOf(tree) > 2 * limitBytes || bytesOf(settled) > limitBytes;
}
