// Why an application waits.
import type { Catalog } from './wording.ts';

export const waitReasons = {} satisfies Catalog;
