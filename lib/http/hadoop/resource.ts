import { amountsOf, MEMORY, NOTHING, type Resource } from '../../resources.ts';
import type { Fields } from './wire.ts';

const MOST_INT64 = 2n ** 63n - 1n;

/** A resource as Hadoop's routes show one. */
export const resourceInfo = (resource: Resource = NOTHING): Fields => ({
  memory: resource.memoryMb,
  vCores: resource.vcores,
  resourceInformations: {
    resourceInformation: amountsOf(resource).map(([name, value]) => ({
      attributes: {},
      maximumAllocation: MOST_INT64,
      minimumAllocation: 0,
      name,
      resourceType: 'COUNTABLE',
      units: name === MEMORY ? 'Mi' : '',
      value,
    })),
  },
});
