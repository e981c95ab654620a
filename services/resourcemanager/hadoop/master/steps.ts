// One call may carry 100,000 requests. Work on it yields between steps, where the gateway may let other work in.

export type Steps<Result = void> = Generator<undefined, Result>;

/** The calls of most AppMasters fit in one step. */
const ITEMS_PER_STEP = 200;

export function* inSteps<Item, Result>(items: Iterable<Item>, each: (item: Item) => Result): Steps<Result[]> {
  const results: Result[] = [];
  for (const item of items) if (results.push(each(item)) % ITEMS_PER_STEP === 0) yield;
  return results;
}
