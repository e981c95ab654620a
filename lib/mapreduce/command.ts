/** What a map or reduce container runs. Left alone, V8 would size its heap by the machine, not by the container. */
export function taskCommand(memoryMb: number): string {
  const heapMb = Math.max(48, Math.floor(memoryMb / 2));
  return `exec "$HEDDLE_NODE" --max-old-space-size=${heapMb} --max-semi-space-size=2 "$HEDDLE_MAPREDUCE"`;
}
