import type { SimulatedResourceManager } from '../../cluster.ts';

/** A check throws when a promise is broken. */
export interface Check {
  /** After each step of the ResourceManager that has the store. */
  afterStep(manager: SimulatedResourceManager): void;
}

export function broken(promise: string): never {
  throw new Error(promise);
}
