// What a NodeManager refuses or reports.
import type { Catalog } from './wording.ts';

export const nodeReasons = {} satisfies Catalog;
