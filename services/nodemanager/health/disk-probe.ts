// A call to a hung disk cannot be cancelled, and would hold one of Node's four I/O threads for ever.
// So a directory that fails the quick check is checked on a thread of its own, and a check that hangs is left there
// while another thread takes over.
import { Worker } from 'node:worker_threads';
import type { Clock } from '../../../lib/clock.ts';
import { USER_CACHE } from '../core/directories.ts';
import type { Reading } from '../core/fullness.ts';
import type { DiskProbe, Target } from './disk-checks.ts';
import { PROBE_FILE, QuickCheck } from './quick-check.ts';

const QUICK_CHECK_MS = 1000;
const CLOSE_WAIT_MS = 1000;

const SCRIPT = `
const { parentPort } = require('node:worker_threads');
const fs = require('node:fs');
const { R_OK, W_OK, X_OK, O_WRONLY, O_CREAT, O_NOFOLLOW } = fs.constants;

function isThere(path) {
  try { return Boolean(fs.lstatSync(path)); } catch { return false; }
}

// Makes nothing that a launch uses, so it has nothing to remove from under one.
function requireMakeable(directory) {
  let nearest = directory;
  while (nearest !== '/' && !isThere(nearest)) nearest = require('node:path').dirname(nearest);
  try {
    fs.rmdirSync(fs.mkdtempSync(nearest + '/${PROBE_FILE}-'));
  } catch (error) {
    if (error.code !== 'ENOENT' || (isThere(nearest) && !fs.existsSync(nearest))) throw error;
  }
}

function canWrite(root, suspects) {
  const [probe, users] = [root + '/${PROBE_FILE}', root + '/${USER_CACHE}'];
  try {
    fs.mkdirSync(root, { recursive: true });
    fs.accessSync(root, R_OK | W_OK | X_OK);
    if (fs.existsSync(users)) fs.accessSync(users + '/', R_OK | W_OK | X_OK);
    fs.writeFileSync(probe, 'x', { flag: O_WRONLY | O_CREAT | O_NOFOLLOW });
    suspects.forEach(requireMakeable);
    return true;
  } catch (error) {
    if (error.code === 'ENOSPC' || -error.errno === require('node:os').constants.errno.EDQUOT) return false;
    throw error;
  } finally {
    try { fs.unlinkSync(probe); } catch {}
  }
}

parentPort.on('message', ({ root, suspects }) => {
  try {
    const wasMissing = !isThere(root);
    const refusedWrite = !canWrite(root, suspects);
    // A directory made in place of a deleted one may get its inode.
    const { dev, ino } = fs.statSync(root, { bigint: true });
    const identity = { inode: dev + ':' + ino, wasMissing };
    const { bavail, blocks, bsize } = fs.statfsSync(root);
    const [freeBytes, totalBytes] = [bavail * bsize, blocks * bsize];
    parentPort.postMessage({ kind: 'measured', freeBytes, totalBytes, refusedWrite, identity });
  } catch (error) {
    parentPort.postMessage({ kind: 'failed', detail: error.message });
  }
});
`;

export class ThreadProbe implements DiskProbe {
  /** Each holds one thread, and gets no other check until that one returns. */
  private readonly hung = new Map<string, Worker>();
  private readonly living = new Set<Worker>();
  /** Settles once `worker` has started, which on a busy machine takes time that is no disk's fault. */
  private started: Promise<unknown> = Promise.resolve();
  private worker: Worker | undefined;
  private readonly quickCheck: QuickCheck;
  private closed = false;

  constructor(
    private readonly timeoutMs: number,
    private readonly clock: Clock,
  ) {
    this.quickCheck = new QuickCheck(Math.min(QUICK_CHECK_MS, timeoutMs / 2), clock);
  }

  read(targets: readonly Target[], done: (readings: ReadonlyMap<string, Reading>) => void): void {
    void (async () => {
      const readings = new Map<string, Reading>();
      let neededWorker = false;
      for (const target of targets) {
        const quick = await this.readQuickly(target);
        neededWorker ||= !quick;
        const reading = quick ?? (this.closed ? undefined : await this.readOnWorker(target));
        if (reading) readings.set(target.root, reading);
      }
      if (!neededWorker) this.retireWorker();
      if (!this.closed) done(readings);
    })();
  }

  async close(): Promise<void> {
    this.closed = true;
    for (const worker of this.hung.values()) void worker.terminate();
    const sound = [...this.living].filter((worker) => ![...this.hung.values()].includes(worker));
    // A check that is under way may have hung, and must not hold up the stop.
    await new Promise<unknown>((resolve) => {
      const cancel = this.clock.after(CLOSE_WAIT_MS, () => resolve(undefined));
      void Promise.all([...sound.map((worker) => worker.terminate()), this.quickCheck.pending])
        .then(resolve)
        .finally(cancel);
    });
    if (this.holdsThreads) process.once('exit', () => this.leaveThreadsBehind());
  }

  private get holdsThreads(): boolean {
    return this.living.size > 0 || this.quickCheck.pending !== undefined;
  }

  /** Node waits for its threads as it exits. A signal that nothing handles does not. */
  private leaveThreadsBehind(): void {
    if (!this.holdsThreads) return;
    process.removeAllListeners('SIGTERM');
    process.kill(process.pid, 'SIGTERM');
  }

  private async readQuickly({ root, suspects }: Target): Promise<Reading | undefined> {
    if (this.hung.has(root)) return { kind: 'hung', timeoutMs: this.timeoutMs };
    return this.closed || suspects.length > 0 ? undefined : this.quickCheck.read(root);
  }

  /** Undefined if the thread died, which says nothing of the disk. */
  private async readOnWorker(target: Target): Promise<Reading | undefined> {
    const { timeoutMs, clock } = this;
    this.worker ??= this.startWorker();
    const { worker } = this;
    await this.started;
    if (worker !== this.worker) return undefined;
    return new Promise((resolve) => {
      const settle = (reading?: Reading) => {
        cancel();
        worker.off('message', settle).off('exit', onExit);
        resolve(reading);
      };
      const onExit = () => settle();
      const giveUp = () => {
        settle({ kind: 'hung', timeoutMs });
        this.abandon(worker, target.root);
      };
      // Two halves, so that a machine that slept through the first does not wake to find its disks hung.
      let cancel = clock.after(timeoutMs / 2, () => {
        cancel = clock.after(timeoutMs / 2, giveUp);
      });
      worker.once('message', settle).once('exit', onExit).postMessage(target);
    });
  }

  private retireWorker(): void {
    void this.worker?.terminate();
    this.worker = undefined;
  }

  private abandon(worker: Worker, path: string): void {
    this.worker = undefined;
    this.hung.set(path, worker);
    worker.once('message', () => void worker.terminate()).once('exit', () => this.hung.delete(path));
    worker.unref();
  }

  private startWorker(): Worker {
    const worker = new Worker(SCRIPT, { eval: true, execArgv: [], env: {} });
    this.started = new Promise((resolve) => worker.once('online', resolve).once('exit', resolve));
    this.living.add(worker);
    // Its exit says the same.
    worker.on('error', () => {});
    worker.once('exit', () => {
      this.living.delete(worker);
      if (this.worker === worker) this.worker = undefined;
    });
    return worker;
  }
}
