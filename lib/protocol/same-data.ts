/** Whether two messages say the same. It is far cheaper than comparing their JSON, above all where they share parts. */
export function sameData(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (!isObject(a) || !isObject(b)) return false;
  if (Array.isArray(a)) return a.length === b.length && a.every((item, index) => sameData(item, b[index]));
  for (const name in a) if (!sameData(a[name], b[name])) return false;
  for (const name in b) if (!Object.hasOwn(a, name) && b[name] !== undefined) return false;
  return true;
}

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

export const sameBytes = (a: Uint8Array, b: Uint8Array | undefined): boolean =>
  b !== undefined && Buffer.compare(a, b) === 0;
