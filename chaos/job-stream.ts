// Keeps jobs coming, and checks what holds for every kind: a job that was accepted ends as it should.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { clientKeys } from '../lib/config/keys/client.ts';
import { hasEnded } from '../lib/protocol/application-state.ts';
import { messageOf } from '../lib/reasons/reasons.ts';
import { Random } from '../sim/random.ts';
import type { Absences } from './absences.ts';
import type { ChaosCluster } from './cluster.ts';
import type { Evidence, Job, JobKind, Verdict } from './job.ts';

/** Each lane runs one job at a time. */
const LANES = [{ follows: true }, { follows: true }, { follows: true }, { follows: false }];
const PATIENCE_MS = 60_000;
const REFUSED_PAUSE_MS = 500;
const JOB_FAILED = 2;

interface Submitted {
  name: string;
  job: Job;
  /** Unset if the command gave none. */
  id: string | undefined;
  isFollowed: boolean;
  command: NonNullable<Evidence['follower']>;
}

export class JobStream {
  private readonly submitted: Submitted[] = [];
  private readonly hung: string[] = [];
  private readonly lanes: Promise<void>[];
  private readonly givenUp = new AbortController();
  private isOpen = true;
  private nextNumber = 0;

  constructor(
    private readonly cluster: ChaosCluster,
    private readonly kinds: readonly JobKind[],
    private readonly seed: number,
  ) {
    this.lanes = LANES.map(async ({ follows }) => {
      while (this.isOpen) await this.runOne(follows);
    });
  }

  /** Submits no more, and gives up on the jobs that have not ended when `deadline` aborts. */
  async finish(deadline: AbortSignal): Promise<void> {
    this.isOpen = false;
    if (deadline.aborted) this.givenUp.abort();
    deadline.addEventListener('abort', () => this.givenUp.abort());
    await Promise.all(this.lanes);
  }

  async judge(absences: Absences): Promise<Verdict & { jobs: number; followed: number }> {
    const accepted = this.submitted.filter(({ id }) => id !== undefined);
    const followed = accepted.filter(({ isFollowed }) => isFollowed).length;
    const total = { jobs: accepted.length, followed, tasks: 0, reruns: 0, violations: [...this.hung] };
    for (const submitted of this.submitted) {
      const { name, job, id, isFollowed, command } = submitted;
      const verdict = id ? job.judge({ absences, follower: isFollowed ? command : undefined }) : undefined;
      const violations = [...(await this.judgeEnding(submitted)), ...(verdict?.violations ?? [])];
      total.tasks += verdict?.tasks ?? 0;
      total.reruns += verdict?.reruns ?? 0;
      total.violations.push(...violations.map((text) => `${name} (${id ?? 'refused'}): ${text}`));
    }
    if (accepted.length === 0) total.violations.push('no job was accepted');
    return total;
  }

  private async judgeEnding({ job, id, isFollowed, command }: Submitted): Promise<string[]> {
    if (id === undefined) {
      if (job.hasStarted()) return ['it ran, though its client said that it was not submitted'];
      return /reach the ResourceManager/.test(command.stderr) ? [] : [`it was refused: ${command.stderr.trim()}`];
    }
    const report = await this.cluster.client.applications.getApplication({ applicationId: id }).catch(messageOf);
    if (typeof report === 'string') return [`it is lost: ${report}`];
    const violations: string[] = [];
    if (!hasEnded(report) || report.finalStatus !== (job.shouldSucceed ? 'SUCCEEDED' : 'FAILED')) {
      violations.push(`it is ${report.state} with the status ${report.finalStatus}: ${report.diagnostics}`);
    }
    if (command.status !== (isFollowed && !job.shouldSucceed ? JOB_FAILED : 0)) {
      violations.push(`its client ended with ${command.status}`);
    }
    return violations;
  }

  private async runOne(isFollowed: boolean): Promise<void> {
    const { cluster } = this;
    const { signal } = this.givenUp;
    const random = Random.of(this.seed, ++this.nextNumber);
    const name = `job-${this.nextNumber}`;
    const folder = join(cluster.root, 'jobs', name);
    try {
      mkdirSync(folder, { recursive: true });
      const job = random.pick(this.kinds)(folder, random);
      const flags = isFollowed ? ['-D', `${clientKeys.patienceMs.name}=${PATIENCE_MS}`] : ['--detach'];
      const command = { ...(await cluster.heddle([...job.args, ...flags], signal)), endedMs: Date.now() };
      writeFileSync(join(folder, 'client.log'), command.stdout + command.stderr);
      const [id] = /application_\d+_\d+/.exec(isFollowed ? command.stderr : command.stdout) ?? [];
      this.submitted.push({ name, job, id, isFollowed, command });
      if (id === undefined) await pause(REFUSED_PAUSE_MS);
      else if (!isFollowed) await cluster.client.waitFor(id, { patienceMs: PATIENCE_MS, signal });
    } catch (error) {
      this.hung.push(`${name}: ${signal.aborted ? 'it had not ended long after the last fault' : messageOf(error)}`);
      await pause(REFUSED_PAUSE_MS);
    }
  }
}
