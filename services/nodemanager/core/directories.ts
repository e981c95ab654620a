// Where a container's files go, in YARN's layout.

import type { NodeDescription, StorageNeed } from '../../../lib/protocol/messages.ts';
import type { Candidate, DirectoryAllocator } from '../../../lib/storage/directory-allocator.ts';
import type { ContainerRecord } from './records.ts';

export const USER_CACHE = 'usercache';

export const userPath = (user: string): string => `${USER_CACHE}/${user}`;

export const applicationPath = (user: string, applicationId: string): string =>
  `${userPath(user)}/appcache/${applicationId}`;

/** What goes when a container ends. A framework's task may spill under its own id on every disk that it was given. */
export function ownDirectories(record: ContainerRecord, { localDirectories }: NodeDescription): string[] {
  const { id, applicationId, status, roots, notes } = record;
  if (!notes) return status.workDirectory ? [status.workDirectory] : [];
  const below = `${applicationPath(status.grant?.user ?? '', applicationId)}/${id}`;
  return localDirectories.filter(({ path }) => roots?.includes(path)).map(({ path }) => `${path}/${below}`);
}

export const isInside = (path: string, root: string): boolean => path.startsWith(`${root}/`);

export interface Placement {
  root: Candidate;
  /** All that the container may use: its own root, then the rest of the asked type, then the others. */
  roots: Candidate[];
}

/** Undefined if no directory will do. */
export function place(
  allocator: DirectoryAllocator,
  inService: readonly Candidate[],
  need: StorageNeed | undefined,
  bytes: number,
): Placement | undefined {
  const isAsked = ({ type }: Candidate) => type === need?.type;
  const allowed = need?.ensure ? inService.filter(isAsked) : inService;
  const [only] = allowed;
  if (only && allowed.length === 1) return { root: only, roots: [only] };
  const root = allocator.choose(need?.type, allowed, bytes);
  if (!root) return undefined;
  // Many programs use only the first few, so the order turns with the choice.
  const turned = [...allowed.slice(allowed.indexOf(root) + 1), ...allowed.slice(0, allowed.indexOf(root))];
  return { root, roots: [root, ...turned.filter(isAsked), ...turned.filter((each) => !isAsked(each))] };
}
