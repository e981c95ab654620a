import type { Fault, NodeDescription, NodeDirectory, Reason } from '../../../lib/protocol/messages.ts';
import { explain } from '../../../lib/reasons/reasons.ts';
import type { Candidate } from '../../../lib/storage/directory-allocator.ts';
import { directoryState, isFull, storageType } from '../../../lib/storage/storage.ts';
import { isInside } from './directories.ts';
import { type DiskPolicy, NEVER_FULL, problemOf, type Reading } from './fullness.ts';

export const isDiskFault = ({ kind }: Fault): boolean => kind === 'DISK_FULL' || kind === 'DISK_FAIL';

/** Whether a disk fault's target is this directory's type, the directory, one above it, or blank for all. */
export function isAimedAt({ disk = '' }: Fault, { path, type }: NodeDirectory): boolean {
  return disk === '' || storageType.parse(disk) === type || isInside(`${path}/`, disk.replace(/\/+$/, ''));
}

export const problemsOf = (directories: readonly NodeDirectory[]): string[] =>
  directories.flatMap(({ problem }) => problem?.message ?? []);

/** What the checks have found of a node's directories. One that has had none is taken to be good. */
export class Disks {
  /** Set while nothing can be launched, because the state directory takes no write. */
  stateProblem: Reason | undefined;
  private isStateFailed = false;
  private readonly problems = new Map<string, Reason | undefined>();
  private readonly freeBytes = new Map<string, number>();
  private readonly inodes = new Map<string, string>();

  constructor(
    private readonly node: NodeDescription,
    private readonly policy: DiskPolicy,
  ) {}

  get paths(): string[] {
    const { localDirectories, logDirectories } = this.node;
    const paths = [...localDirectories, ...logDirectories].map(({ path }) => path);
    return [...new Set([...paths, this.policy.stateDirectory ?? []].flat())];
  }

  /** By a check, not by a fault. Nothing can be removed from these. */
  get failedPaths(): string[] {
    return [...this.problems].flatMap(([path, problem]) => (problem && !isFull(problem) ? [path] : []));
  }

  /** True if there is something new to tell. */
  record(readings: ReadonlyMap<string, Reading>): boolean {
    // Free space changes at every check, and alone is no news.
    const gistOf = (problem?: Reason) => `${problem?.code} ${problem?.facts.usedPercent}`;
    let hasNews = this.recordState(readings);
    for (const [path, reading] of readings) {
      if (reading.kind === 'measured') this.freeBytes.set(path, reading.freeBytes);
      const known = this.problems.get(path);
      const problem = problemOf(path, reading, isFull(known), this.policy);
      if (gistOf(problem) === gistOf(known)) continue;
      this.problems.set(path, problem);
      hasNews = true;
    }
    return hasNews;
  }

  /** The paths that no longer lead to the directory of the last check: it was moved, deleted or unmounted. */
  noticeReplaced(readings: ReadonlyMap<string, Reading>): string[] {
    return [...readings].flatMap(([path, reading]) => {
      if (reading.kind !== 'measured' || !reading.identity) return [];
      const { inode, wasMissing } = reading.identity;
      const known = this.inodes.get(path) ?? inode;
      this.inodes.set(path, inode);
      return wasMissing || known !== inode ? [path] : [];
    });
  }

  describe(faults: readonly Fault[]): Pick<NodeDescription, 'localDirectories' | 'logDirectories'> {
    const judged = (directory: NodeDirectory): NodeDirectory => {
      const { path } = directory;
      const kinds = faults.filter((fault) => isAimedAt(fault, directory)).map(({ kind }) => kind);
      const facts = { path, node: this.node.name };
      const problem =
        this.problems.get(path) ??
        (kinds.includes('DISK_FAIL') ? explain({ code: 'DISK_FAILED_BY_FAULT', ...facts }) : undefined) ??
        (kinds.includes('DISK_FULL') ? explain({ code: 'DISK_FULL_BY_FAULT', ...facts }) : undefined);
      return problem ? { ...directory, problem } : directory;
    };
    const { localDirectories, logDirectories } = this.node;
    return { localDirectories: localDirectories.map(judged), logDirectories: logDirectories.map(judged) };
  }

  inService(directories: readonly NodeDirectory[]): Candidate[] {
    return directories
      .filter(({ problem }) => !problem)
      .map(({ path, type }) => ({ path, type, freeBytes: this.freeBytes.get(path) ?? 0 }));
  }

  /** The health report, if too few of these are in service. */
  shortage(use: 'local' | 'log', directories: readonly NodeDirectory[]): string[] {
    const [good, all] = [this.inService(directories).length, directories.length];
    if (this.isEnough(good, all)) return [];
    const [firstProblem = ''] = problemsOf(directories);
    return [explain({ code: 'TOO_FEW_DISKS', use, good, all, firstProblem }).message];
  }

  /** Whether free space is all that it would take to have enough of each list, and the state directory. */
  lacksOnlySpace(lists: readonly NodeDirectory[][]): boolean {
    const unbroken = (list: NodeDirectory[]) => list.filter((each) => directoryState(each) !== 'failed').length;
    return !this.isStateFailed && lists.every((list) => this.isEnough(unbroken(list), list.length));
  }

  private isEnough(good: number, all: number): boolean {
    return good === all || (good > 0 && good / all >= this.policy.leastHealthyShare);
  }

  private recordState(readings: ReadonlyMap<string, Reading>): boolean {
    const path = this.policy.stateDirectory ?? '';
    const reading = readings.get(path);
    const problem = reading && problemOf(path, reading, false, NEVER_FULL);
    const isFailed = problem !== undefined && !isFull(problem);
    const hasNews = !problem !== !this.stateProblem || isFailed !== this.isStateFailed;
    this.isStateFailed = isFailed;
    this.stateProblem = problem && explain({ code: 'NODE_STATE_UNWRITABLE', problem: problem.message });
    return hasNews;
  }
}
