/**
 * What was found by looking at every node or application. Those that wait mostly wait for the same thing, so a listing
 * looks once for all of them. It holds only until the books next change.
 */
export class Scans {
  private readonly found = new Map<string, unknown>();

  /** `question` must hold all that `scan` depends on, apart from the books. */
  once<Result>(question: readonly unknown[], scan: () => Result): Result {
    const key = JSON.stringify(question);
    if (!this.found.has(key)) this.found.set(key, scan());
    return this.found.get(key) as Result;
  }
}
