import type { FileResult, FileStep } from '../services/appmaster/core/file-steps.ts';
import type { SimulatedProcess } from './process.ts';

type Folder = Map<string, Folder | string>;

const failed = (code: string, path: string): FileResult => ({ error: { code, message: `${code}: ${path}` } });

/** A file system in memory, with POSIX's rules for the steps that a committer takes. */
export class SharedFiles {
  /** How long each of an AppMaster's steps takes. */
  stepMs = 1;
  /** Told of each step that may have changed something. */
  readonly watchers = new Set<(step: FileStep) => void>();
  private readonly root: Folder = new Map();

  /** As an AppMaster's port. A process that is paused or killed stops between two steps. */
  serve(process: SimulatedProcess, step: FileStep, done: (result: FileResult) => void): void {
    process.after(this.stepMs, () => process.acts() && done(this.apply(step)));
  }

  /** A file's text, or a folder. */
  at(path: string): Folder | string | undefined {
    let found: Folder | string | undefined = this.root;
    for (const name of path.split('/')) if (name !== '') found = found instanceof Map ? found.get(name) : undefined;
    return found;
  }

  apply(step: FileStep): FileResult {
    const { path } = step;
    const found = this.at(path);
    if (step.kind === 'exists' || step.kind === 'sync') return found === undefined ? failed('ENOENT', path) : {};
    if (step.kind === 'read') return typeof found === 'string' ? { text: found } : failed('ENOENT', path);
    if (step.kind === 'list') {
      if (!(found instanceof Map)) return failed('ENOENT', path);
      return { entries: Array.from(found, ([name, entry]) => ({ name, isFolder: entry instanceof Map })) };
    }
    const code = this.change(step);
    for (const watch of this.watchers) watch(step);
    return code ? failed(code, path) : {};
  }

  /** Returns an error's code. */
  private change(step: FileStep): string | undefined {
    const { path } = step;
    const found = this.at(path);
    if (step.kind === 'write') return this.put(path, step.text);
    if (step.kind === 'makeFolder') return found === undefined ? this.put(path, new Map()) : 'EEXIST';
    if (step.kind === 'makeTree') {
      if (found !== undefined) return found instanceof Map ? undefined : 'ENOTDIR';
      return this.change({ kind: 'makeTree', path: parentOf(path) }) ?? this.put(path, new Map());
    }
    if (step.kind === 'rename') {
      const target = this.at(step.to);
      if (found === undefined) return 'ENOENT';
      if (target instanceof Map && target.size > 0) return 'ENOTEMPTY';
      if (typeof target === 'string' && found instanceof Map) return 'ENOTDIR';
      const code = this.put(step.to, found);
      if (code) return code;
    }
    this.put(path, undefined);
    return undefined;
  }

  private put(path: string, entry: Folder | string | undefined): string | undefined {
    const folder = this.at(parentOf(path));
    if (!(folder instanceof Map)) return 'ENOENT';
    const name = path.slice(path.lastIndexOf('/') + 1);
    if (entry === undefined) folder.delete(name);
    else folder.set(name, entry);
    return undefined;
  }
}

const parentOf = (path: string) => path.slice(0, path.lastIndexOf('/'));
