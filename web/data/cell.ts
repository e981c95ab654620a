import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that lives outside the components, and redraws those that read it with `useCell`. */
export class Cell<Value> {
  readonly readers = new Set<(value: Value) => void>();

  constructor(public value: Value) {}

  set(value: Value): void {
    this.value = value;
    for (const reader of this.readers) reader(value);
  }
}

export function useCell<Value>(cell: Cell<Value>): Value {
  const [, redraw] = useState(cell.value);
  useLayoutEffect(() => {
    cell.readers.add(redraw);
    redraw(cell.value);
    return () => void cell.readers.delete(redraw);
  }, [cell]);
  return cell.value;
}
