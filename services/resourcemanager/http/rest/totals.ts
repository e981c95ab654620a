import { addTo, NOTHING, type Resource, resource } from '../../../../lib/resources.ts';

export function totalOf<Item>(items: readonly Item[], part: (item: Item) => Resource | undefined): Resource {
  const total = resource();
  for (const item of items) addTo(total, part(item) ?? NOTHING);
  return total;
}

export const sumOf = <Item>(items: readonly Item[], part: (item: Item) => number): number =>
  items.reduce((sum, item) => sum + part(item), 0);

/** By memory, as Hadoop's default calculator has it. */
export const percentOf = (part: Resource = NOTHING, whole: Resource = NOTHING): number =>
  whole.memoryMb > 0 ? (100 * part.memoryMb) / whole.memoryMb : 0;
