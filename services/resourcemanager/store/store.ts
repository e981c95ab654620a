import type { Reason } from '../../../lib/protocol/messages.ts';

export type Write =
  | { kind: 'put'; key: string; value: Uint8Array }
  | { kind: 'delete'; key: string }
  | { kind: 'deleteAll'; prefix: string };

export interface Entry {
  key: string;
  value: Uint8Array;
}

/** Told of a record that fails its checksum, which is then left out. A store that is checked whole at its start ignores it. */
export type OnDamage = (key: string, error: unknown) => void;

/** An ordered key-value store. It takes callbacks so that the simulator can drive one without promises. */
export interface Store {
  /** Set while it has room for the running jobs only. */
  readonly shortage?: Reason | undefined;
  /** Applies all of the writes or none. `done` is called once they are durable. */
  commit(writes: readonly Write[], done: (error?: Error) => void): void;
  /** Every record whose key has this prefix, in key order, as they all stood between two commits. */
  scan(prefix: string, onDamage?: OnDamage): Entry[] | Promise<Entry[]>;
}

/** A store that is read without waiting. */
export interface LocalStore extends Store {
  scan(prefix: string): Entry[];
}

/** A read that suits either kind of store: it yields each prefix that it wants, and is handed the entries. */
export type Reading<Result> = Generator<string, Result, Entry[]>;

export function readNow<Result>(store: Pick<LocalStore, 'scan'>, reading: Reading<Result>): Result {
  let step = reading.next();
  while (!step.done) step = reading.next(store.scan(step.value));
  return step.value;
}

export async function read<Result>(store: Pick<Store, 'scan'>, reading: Reading<Result>): Promise<Result> {
  let step = reading.next();
  while (!step.done) step = reading.next(await store.scan(step.value));
  return step.value;
}
