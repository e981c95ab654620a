/** Keeps the order of the rest. Unlike `splice` it makes no array, which counts on the path of every container. */
export function removeFrom<T>(items: T[], item: T): boolean {
  const index = items.indexOf(item);
  if (index < 0) return false;
  if (items.length - index > FEW) items.splice(index, 1);
  else {
    for (let place = index + 1; place < items.length; place++) items[place - 1] = items[place] as T;
    items.pop();
  }
  return true;
}

/** Beyond this many items, `splice` moves them faster than a loop does. */
const FEW = 32;

/** An array kept in order. When what an item is ordered by changes, `move` it, or remove it first and add it after. */
export class SortedList<T> {
  /** `items` must be in order already. */
  constructor(
    readonly compare: (a: T, b: T) => number,
    readonly items: T[] = [],
  ) {}

  add(item: T): void {
    const { items } = this;
    if (items.length < FEW) this.slide(item, items.push(item) - 1);
    else items.splice(this.placeFor(item), 0, item);
  }

  /** Does nothing if it is not there. */
  move(item: T): void {
    const index = this.items.indexOf(item);
    if (index < 0) return;
    if (this.items.length <= FEW) this.slide(item, index);
    else {
      this.delete(item);
      this.add(item);
    }
  }

  /** For when what many items are ordered by has changed. */
  sort(): void {
    this.items.sort(this.compare);
  }

  /** Returns whether it was there. */
  delete(item: T): boolean {
    return removeFrom(this.items, item);
  }

  /** From `start` to its place, which is after its equals. */
  private slide(item: T, start: number): void {
    const { items, compare } = this;
    let place = start;
    for (; place > 0 && compare(items[place - 1] as T, item) > 0; place--) items[place] = items[place - 1] as T;
    if (place === start) {
      for (; place + 1 < items.length && compare(items[place + 1] as T, item) <= 0; place++)
        items[place] = items[place + 1] as T;
    }
    items[place] = item;
  }

  private placeFor(item: T): number {
    let low = 0;
    for (let high = this.items.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if (this.compare(this.items[middle] as T, item) <= 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
