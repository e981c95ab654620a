import type { ClusterNode } from '../../../services/resourcemanager/core/state.ts';
import type { SimulatedResourceManager } from '../../cluster.ts';

/** A check throws when a promise is broken. */
export interface Check {
  /** After each step of the ResourceManager that has the store. */
  afterStep(manager: SimulatedResourceManager): void;
}

/** Only such a node's work may be dropped. One that is merely late after a restart keeps it. */
export const isGivenUp = ({ state }: ClusterNode): boolean =>
  state === 'LOST' || state === 'DECOMMISSIONED' || state === 'SHUTDOWN';

export function broken(promise: string): never {
  throw new Error(promise);
}
