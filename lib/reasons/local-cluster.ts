// Clusters that `heddle up` runs on this machine.
import type { Catalog } from './wording.ts';

export const localClusterReasons = {} satisfies Catalog;
