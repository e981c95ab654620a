// Resources, in few enough characters for a table.
import { amountOf, amountsOf, type Resource } from '../../lib/resources.ts';

/** `gpu 1/2`, for each type but memory and vcores. */
export function namedUse(used: Resource, total: Resource): string {
  const named = amountsOf(total).slice(2);
  return named.map(([name, amount]) => `${name} ${amountOf(used, name)}/${amount}`).join(', ');
}

/** The columns of anything that has a size, of which some is used. */
export const USE_COLUMNS = [
  { title: 'MB', cell: ({ used, resource }: Use) => `${used.memoryMb}/${resource.memoryMb}` },
  { title: 'VCORES', cell: ({ used, resource }: Use) => `${used.vcores}/${resource.vcores}` },
  { title: 'OTHER', cell: ({ used, resource }: Use) => namedUse(used, resource) },
];

interface Use {
  used: Resource;
  resource: Resource;
}

export const shortPartition = (label: string): string => label || '(default)';
