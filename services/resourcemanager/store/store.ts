export type Write =
  | { kind: 'put'; key: string; value: Uint8Array }
  | { kind: 'delete'; key: string }
  | { kind: 'deleteAll'; prefix: string };

/** An ordered key-value store. It takes callbacks so that the simulator can drive one without promises. */
export interface Store {
  /** Applies all of the writes or none. `done` is called once they are durable. */
  commit(writes: readonly Write[], done: (error?: Error) => void): void;
  /** The values of every key with this prefix, in key order. */
  scan(prefix: string): Uint8Array[];
}
