// How jobs and their tasks end.
import type { Catalog } from './wording.ts';

export const jobReasons = {} satisfies Catalog;
