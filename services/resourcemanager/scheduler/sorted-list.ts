/** An array kept in order. Remove an item before changing what it is ordered by, and add it again after. */
export class SortedList<T> {
  readonly items: T[] = [];

  constructor(readonly compare: (a: T, b: T) => number) {}

  add(item: T): void {
    let [low, high] = [0, this.items.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.compare(this.items[middle] as T, item) <= 0) low = middle + 1;
      else high = middle;
    }
    this.items.splice(low, 0, item);
  }

  /** For when what many items are ordered by has changed. */
  sort(): void {
    this.items.sort(this.compare);
  }

  /** Returns whether it was there. */
  delete(item: T): boolean {
    const index = this.items.indexOf(item);
    if (index >= 0) this.items.splice(index, 1);
    return index >= 0;
  }
}
