// What the ResourceManager refuses.
import type { Catalog } from './wording.ts';

export const requestReasons = {} satisfies Catalog;
