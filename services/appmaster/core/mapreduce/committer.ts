// A job's output folder, from its claim to _SUCCESS. Each procedure yields one file operation at a time, may be cut
// short after any of them and run again, and may run beside an earlier AppMaster's, which has yet to hear of its end.
import { stagingDirectory } from '../../../../lib/mapreduce/layout.ts';
import type { Cause } from '../../../../lib/reasons/reasons.ts';
import { exists, FileError, type Files, list, must, read, tolerating } from '../file-steps.ts';

const SUCCESS = '_SUCCESS';
const TEMPORARY = '_temporary';
const TAKEN = ['ENOTEMPTY', 'EEXIST', 'ENOTDIR'];

export interface OutputRules {
  directory: string;
  applicationId: string;
  masterAttempt: number;
  /** The AppMaster's. */
  node: string;
  marksSuccess: boolean;
  /** What the stored history shows of earlier AppMasters: that tasks ran, or even enough of them for a commit. */
  past: 'nothing' | 'ran' | 'complete';
}

export type Claim = 'open' | 'committing' | Cause;

export class Committer {
  private readonly path: string;
  private readonly parent: string;
  /** While it exists, the folder is this job's. Every change to the output is a move out of it. */
  private readonly staging: string;
  /** It appears once every file is in place, and becomes _SUCCESS. */
  private readonly seal: string;

  constructor(private readonly rules: OutputRules) {
    this.path = rules.directory.replace(/(?<=.)\/+$/, '');
    this.parent = this.path.slice(0, this.path.lastIndexOf('/')) || '/';
    this.staging = stagingDirectory(this.path, rules.applicationId);
    this.seal = `${this.path}/_committed_${rules.applicationId}`;
  }

  /** `committing` if an earlier AppMaster had begun to commit, so that no task need run. */
  claim(): Files<Claim> {
    return this.worded(this.claiming());
  }

  /** `attemptIds` has one for each task, and counts only if no earlier AppMaster has made its choice. */
  commit(attemptIds: readonly string[]): Files<Cause | undefined> {
    return this.worded(this.committing(attemptIds));
  }

  /** Does what it can, and touches no folder that is not this job's. */
  *abort(): Files<void> {
    yield* this.worded(this.removeStaging());
  }

  private *claiming(): Files<Claim> {
    const { path, rules } = this;
    if (rules.past === 'nothing' && !(yield* exists(path))) {
      if (!(yield* exists(this.parent))) return { code: 'OUTPUT_UNSEEN', path, parent: this.parent, node: rules.node };
      // The folder appears with its owner's name already in it, and a rename never replaces a folder that has files.
      const draft = this.draftOf(rules.masterAttempt);
      yield* must({ kind: 'makeTree', path: stagingDirectory(draft, rules.applicationId) });
      if (!(yield* exists(path))) yield* tolerating([...TAKEN, 'ENOENT'], { kind: 'rename', path: draft, to: path });
      yield* must({ kind: 'sync', path: this.parent });
    }
    const isStaged = yield* exists(this.staging);
    // An earlier AppMaster's draft can no longer take the folder's place, so it is safe to remove.
    for (let attempt = 1; rules.past === 'nothing' && attempt <= rules.masterAttempt; attempt++)
      yield { kind: 'removeTree', path: this.draftOf(attempt) };
    if (isStaged && rules.past === 'complete' && !(yield* exists(this.staging))) return 'committing';
    if (isStaged) return 'open';
    if (yield* this.isSealed()) return 'committing';
    return rules.past === 'nothing' ? { code: 'OUTPUT_EXISTS', path } : this.lost(this.staging);
  }

  private *committing(attemptIds: readonly string[]): Files<Cause | undefined> {
    const { path, staging, seal } = this;
    try {
      for (const attemptId of yield* this.agreeOn(attemptIds)) yield* this.moveAll(`${staging}/${attemptId}`, path);
      yield* must({ kind: 'sync', path });
      yield* must({ kind: 'write', path: `${staging}/_done`, text: '' });
      yield* must({ kind: 'rename', path: `${staging}/_done`, to: seal });
      yield* must({ kind: 'sync', path });
    } catch (error) {
      if (!(error instanceof FileError && error.code === 'ENOENT')) throw error;
      if (!(yield* this.isSealed())) return this.lost(error.path);
    }
    yield* this.removeStaging();
    if (this.rules.marksSuccess)
      yield* tolerating(['ENOENT'], { kind: 'rename', path: seal, to: `${path}/${SUCCESS}` });
    else yield* must({ kind: 'removeTree', path: seal });
    yield* must({ kind: 'sync', path });
    return undefined;
  }

  /** A task can succeed twice, and AppMasters may have heard of different attempts. The first list to be stored holds. */
  private *agreeOn(attemptIds: readonly string[]): Files<string[]> {
    const { staging } = this;
    const [draft, chosen] = [`${staging}/_choice_${this.rules.masterAttempt}`, `${staging}/_chosen`];
    yield* tolerating(['EEXIST'], { kind: 'makeFolder', path: draft });
    yield* must({ kind: 'write', path: `${draft}/attempts`, text: attemptIds.map((id) => `${id}\n`).join('') });
    yield* must({ kind: 'sync', path: draft });
    yield* tolerating(TAKEN, { kind: 'rename', path: draft, to: chosen });
    yield* must({ kind: 'sync', path: staging });
    return (yield* read(`${chosen}/attempts`)).split('\n').filter((id) => id !== '');
  }

  /** Leaves the folders behind, empty, which tells output that has been moved from output that is missing. */
  private *moveAll(from: string, to: string): Files<void> {
    for (const { name, isFolder } of yield* list(from)) {
      if (to === this.path && (name === SUCCESS || name === TEMPORARY)) continue;
      const [source, target] = [`${from}/${name}`, `${to}/${name}`];
      if (isFolder) {
        yield* tolerating(['EEXIST'], { kind: 'makeFolder', path: target });
        yield* this.moveAll(source, target);
        yield* must({ kind: 'sync', path: target });
      } else if (!(yield* tolerating(['ENOENT'], { kind: 'rename', path: source, to: target }))) {
        // Another AppMaster has moved it, unless all of it is being removed.
        yield* list(from);
      }
    }
  }

  /** The rename takes it from every task and AppMaster at once, so that none finds half of it. */
  private *removeStaging(): Files<void> {
    const removed = `${this.staging}.removed`;
    yield* tolerating(['ENOENT', 'ENOTDIR'], { kind: 'rename', path: this.staging, to: removed });
    if (!(yield* exists(removed)) && !(yield* exists(this.seal))) return;
    yield* must({ kind: 'removeTree', path: `${this.path}/${TEMPORARY}` });
  }

  private *isSealed(): Files<boolean> {
    const { path, rules } = this;
    if (yield* exists(this.seal)) return true;
    // _SUCCESS has no owner's name, so it is this job's only if this job could have written it.
    if (rules.past !== 'complete') return false;
    if (rules.marksSuccess) return yield* exists(`${path}/${SUCCESS}`);
    return (yield* exists(path)) && (yield* list(path)).length > 0 && !(yield* exists(`${path}/${TEMPORARY}`));
  }

  private draftOf(masterAttempt: number): string {
    return `${this.parent}/.${this.rules.applicationId}_${masterAttempt}`;
  }

  private lost(missing: string): Cause {
    return { code: 'OUTPUT_LOST', path: this.path, missing, node: this.rules.node };
  }

  private *worded<Result>(procedure: Files<Result>): Files<Result | Cause> {
    try {
      return yield* procedure;
    } catch (error) {
      if (!(error instanceof FileError)) throw error;
      return { code: 'OUTPUT_FOLDER_UNWRITABLE', path: this.path, node: this.rules.node, detail: error.message };
    }
  }
}
