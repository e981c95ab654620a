import { requireOwner } from '../../../lib/auth/access.ts';
import type { Principal } from '../../../lib/auth/tokens.ts';
import { type Cancel, every } from '../../../lib/clock.ts';
import type { Configuration } from '../../../lib/config/configuration.ts';
import { clusterKeys } from '../../../lib/config/keys/cluster.ts';
import { fileKeys as keys } from '../../../lib/config/keys/files.ts';
import { isUserName } from '../../../lib/ids.ts';
import { checkContent, checkJobFiles, isUploaded } from '../../../lib/job/files.ts';
import {
  type FetchRequest,
  type FileChunk,
  type JobFile,
  StoredFileRef,
  type Submission,
  type UploadChunk,
  type UploadProgress,
} from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { systemClock as clock } from '../../../lib/system/clock.ts';
import { type Application, recoveryWait, type State } from '../core/state.ts';
import { type FileStore, type Holding, keyOf } from './store.ts';

const LONGEST_SWEEP_PERIOD_MS = 60_000;
/** Counting each file as at least this bounds their number too. */
const LEAST_FILE_BYTES = 16 * 1024;

/** What the remembered applications want with a file. */
interface Use {
  isNeeded: boolean;
  submittedMs: number;
}

/** Decides who may send which file, and how long it stays. Uses are read from the applications, never counted. */
export class JobFiles {
  readonly close: Cancel;
  private readonly mostFileBytes: number;
  private readonly mostStoredBytes: number;
  private readonly abandonedAfterMs: number;
  private readonly wouldBeLost: boolean;

  constructor(
    private readonly store: FileStore,
    private readonly state: State,
    configuration: Configuration,
  ) {
    this.mostFileBytes = configuration.get(keys.mostFileMb) * 2 ** 20;
    this.mostStoredBytes = configuration.get(keys.mostStoredMb) * 2 ** 20;
    this.abandonedAfterMs = configuration.get(keys.abandonedAfterMs);
    this.wouldBeLost = configuration.get(clusterKeys.isHighlyAvailable) && !configuration.has(keys.directory);
    this.close = every(clock, Math.min(this.abandonedAfterMs, LONGEST_SWEEP_PERIOD_MS), () => this.sweep());
  }

  upload(
    { file: given = StoredFileRef.create(), offset, data }: UploadChunk,
    caller: Principal,
  ): Promise<UploadProgress> {
    const file = { ...given, user: ownerFor(caller, given.user) };
    checkContent(file);
    if (this.wouldBeLost) throw new HeddleError({ code: 'NO_SHARED_FILES_DIRECTORY', name: file.name });
    if (!this.store.holds(file)) this.makeRoom(file);
    return this.store.receive(file, offset, data, clock.now());
  }

  async *fetch({ file = StoredFileRef.create(), offset }: FetchRequest): AsyncIterable<FileChunk> {
    for await (const data of this.store.read(file, offset)) yield { data };
  }

  /** A node gets only the files of applications that have a container on it. A token for any node stands for them all. */
  requireNeeded({ subject: node }: Principal, { file = StoredFileRef.create() }: FetchRequest): void {
    const { nodes, containers, awaited } = this.state;
    const held = node === undefined ? containers.values() : (nodes.get(node)?.containers ?? []);
    const namesIt = ({ record, submission }: Application) =>
      record.user === file.user &&
      fileListsOf(submission).some((files) => files.some(({ sha256 }) => sha256 === file.sha256));
    for (const { application } of held) if (namesIt(application)) return;
    const mayYetReport = [...awaited].some(({ description }) => (node ?? description.name) === description.name);
    throw new HeddleError(mayYetReport ? recoveryWait(this.state) : { code: 'FILE_NOT_FOR_NODE', name: file.name });
  }

  /** Call it in the same turn as the submission, so that nothing is removed in between. */
  requireStored(caller: Principal, submission: Submission): void {
    const user = ownerFor(caller, submission.user);
    for (const files of fileListsOf(submission)) {
      checkJobFiles(files);
      for (const file of files.filter(isUploaded)) this.store.requireStored({ ...file, user });
    }
  }

  private makeRoom({ name, bytes }: StoredFileRef): void {
    const { mostFileBytes, mostStoredBytes: limitBytes } = this;
    if (bytes > Math.min(mostFileBytes, limitBytes)) {
      const { name: key } = mostFileBytes <= limitBytes ? keys.mostFileMb : keys.mostStoredMb;
      throw new HeddleError({
        code: 'JOB_FILE_TOO_LARGE',
        name,
        bytes,
        limitBytes: Math.min(mostFileBytes, limitBytes),
        key,
      });
    }
    const { holdings } = this.store;
    let excessBytes = sizeOf([...holdings, { bytes }]) - limitBytes;
    if (excessBytes <= 0) return;
    const uses = this.uses();
    const lastWantedMs = ({ key, sentMs }: Holding) => Math.max(sentMs, uses.get(key)?.submittedMs ?? 0);
    const spare = holdings.filter((holding) => this.isSpare(holding, uses.get(holding.key)));
    if (sizeOf(spare) < excessBytes) {
      const heldBytes = sizeOf(holdings) - sizeOf(spare);
      throw new HeddleError({ code: 'FILE_STORE_FULL', name, bytes, heldBytes, limitBytes });
    }
    for (const holding of spare.sort((a, b) => lastWantedMs(a) - lastWantedMs(b))) {
      if (excessBytes <= 0) return;
      excessBytes -= sizeOf([holding]);
      void this.store.discard(holding.key);
    }
  }

  /** No job needs it, and nobody has just sent it for one that is yet to be submitted. */
  private isSpare(holding: Holding, use: Use | undefined): boolean {
    if (use?.isNeeded) return false;
    return this.isStale(holding) || (use !== undefined && use.submittedMs >= holding.sentMs);
  }

  private isStale({ sentMs }: Holding): boolean {
    return clock.now() - sentMs >= this.abandonedAfterMs;
  }

  private sweep(): void {
    const stale = this.store.holdings.filter((holding) => this.isStale(holding));
    if (stale.length === 0) return;
    const uses = this.uses();
    for (const { key } of stale) if (!uses.has(key)) void this.store.discard(key);
  }

  private uses(): Map<string, Use> {
    const uses = new Map<string, Use>();
    for (const application of this.state.applications.values()) {
      const { user, startedMs: submittedMs } = application.record;
      for (const file of fileListsOf(application.submission).flat()) {
        const key = keyOf({ ...file, user });
        uses.set(key, { isNeeded: uses.get(key)?.isNeeded || !this.state.retired.has(application), submittedMs });
      }
    }
    return uses;
  }
}

function ownerFor(caller: Principal, named: string): string {
  const user = named || caller.user;
  requireOwner(caller, user, 'The name to submit as');
  if (!isUserName(user)) throw new HeddleError({ code: 'BAD_USER_NAME', user });
  return user;
}

const fileListsOf = ({ masterSpec, job }: Submission): JobFile[][] => [masterSpec?.files ?? [], job?.files ?? []];

const sizeOf = (files: readonly { bytes: number }[]): number =>
  files.reduce((sum, { bytes }) => sum + Math.max(bytes, LEAST_FILE_BYTES), 0);
