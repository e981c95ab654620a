// File operations as data, so that a procedure's decisions are in the core and its I/O is not.

export type FileStep = { path: string } & (
  | { kind: 'exists' | 'list' | 'read' | 'makeFolder' | 'makeTree' | 'removeTree' }
  /** Makes a folder's entries durable. */
  | { kind: 'sync' }
  /** Durably. */
  | { kind: 'write'; text: string }
  | { kind: 'rename'; to: string }
);

export interface FileResult {
  /** `code` is the system's, such as ENOENT. */
  error?: { code: string; message: string };
  text?: string;
  entries?: { name: string; isFolder: boolean }[];
}

/** Yields each step, and is resumed with its result. */
export type Files<Result> = Generator<FileStep, Result, FileResult>;

export class FileError extends Error {
  constructor(
    readonly code: string,
    readonly path: string,
    message: string,
  ) {
    super(message);
  }
}

export function* must(step: FileStep): Files<FileResult> {
  const result = yield step;
  if (result.error) throw new FileError(result.error.code, step.path, result.error.message);
  return result;
}

/** False if the step failed with one of these codes. */
export function* tolerating(codes: readonly string[], step: FileStep): Files<boolean> {
  const { error } = yield step;
  if (error && !codes.includes(error.code)) throw new FileError(error.code, step.path, error.message);
  return !error;
}

export const exists = (path: string): Files<boolean> => tolerating(['ENOENT', 'ENOTDIR'], { kind: 'exists', path });

export function* list(path: string): Files<NonNullable<FileResult['entries']>> {
  return (yield* must({ kind: 'list', path })).entries ?? [];
}

export function* read(path: string): Files<string> {
  return (yield* must({ kind: 'read', path })).text ?? '';
}
