// Kills and pauses, in rounds. It knows nothing of the jobs that they hit.
import { setTimeout as pause } from 'node:timers/promises';
import { RESOURCE_MANAGER } from '../cli/local/record.ts';
import { findProcess, isAlive, type ProcessFacts } from '../lib/system/processes.ts';
import type { Random } from '../sim/random.ts';
import { Absences } from './absences.ts';
import { type ChaosCluster, EXPIRY_MS, NODES } from './cluster.ts';
import { appMastersIn } from './processes.ts';

const APP_MASTER = 'an AppMaster';
const TARGETS = [RESOURCE_MANAGER, RESOURCE_MANAGER, ...NODES, APP_MASTER, APP_MASTER];
const FAULTS_IN_ROUND = [1, 1, 2, 2, 3, 4, 5];
/** One round in so many keeps its first target away until it has expired. The second round is the first such. */
const LONG_EVERY = 8;
/** Long rounds take these in turn, so that a short run has each. Only a node may be killed rather than paused. */
const LONG_TARGETS = [NODES, [RESOURCE_MANAGER], NODES, [APP_MASTER]];

interface Fault {
  target: string;
  /** Chooses among the AppMasters that run at the time; from 0 up to 1. */
  choice: number;
  /** From the start of the round. */
  atMs: number;
  /** Unset for a kill. */
  resumeAtMs: number | undefined;
}

interface Round {
  /** Jobs are left in peace for this long before it. */
  calmMs: number;
  faults: Fault[];
  restartAtMs: number;
}

function planRound(random: Random, index: number): Round {
  const isLong = index % LONG_EVERY === 1;
  const longTargets = LONG_TARGETS[Math.floor(index / LONG_EVERY) % LONG_TARGETS.length] ?? NODES;
  const restartAtMs = isLong ? EXPIRY_MS + random.integer(500, 1500) : random.integer(0, 600);
  const first = random.pick(isLong ? longTargets : TARGETS);
  const others = Array.from({ length: random.pick(FAULTS_IN_ROUND) - 1 }, () => random.pick(TARGETS));
  const targets = [first, ...others].filter((name, index, all) => name === APP_MASTER || all.indexOf(name) === index);
  const areAtOnce = !isLong && random.chance(0.5);
  const faults = targets.map((target, index) => {
    // The others come late in a long round, around the moment of expiry.
    const atMs = index === 0 || areAtOnce ? 0 : random.integer(Math.max(restartAtMs - 1000, 0), restartAtMs);
    const isKill = random.chance(0.6) && !(isLong && index === 0 && !NODES.includes(target));
    const resumeAtMs = isKill ? undefined : restartAtMs + random.integer(50, 800);
    return { target, choice: random.fraction(), atMs, resumeAtMs };
  });
  return { calmMs: random.integer(100, 1200), faults, restartAtMs };
}

export class Faults {
  readonly absences = new Absences();
  /** Those that met a live process, by kind. */
  readonly tally = new Map<string, number>();
  private landed = 0;

  constructor(
    private readonly cluster: ChaosCluster,
    private readonly signal: AbortSignal,
    private readonly tell: (line: string) => void,
  ) {}

  async inflict(count: number, random: Random): Promise<void> {
    for (let index = 0; this.landed < count; index++) {
      const round = planRound(random, index);
      await this.play({ ...round, faults: round.faults.slice(0, count - this.landed) });
    }
  }

  private async play({ calmMs, faults, restartAtMs }: Round): Promise<void> {
    const { cluster, signal } = this;
    await pause(calmMs, undefined, { signal });
    const daemons = cluster.daemons();
    const dead = [RESOURCE_MANAGER, ...NODES].filter((name) => !daemons.has(name));
    if (dead.length > 0) throw new Error(`${dead.join(' and ')} died without being hit`);
    const killedAtMs = new Map<string, number>();
    const hit = async ({ target, choice, atMs, resumeAtMs }: Fault) => {
      await pause(atMs, undefined, { signal });
      const pids = target === APP_MASTER ? appMastersIn(cluster.root) : [daemons.get(target)];
      const pid = pids[Math.floor(choice * pids.length)];
      const victim = pid === undefined ? undefined : findProcess(pid);
      const hitMs = Date.now();
      if (!victim || !send(victim, resumeAtMs === undefined ? 'SIGKILL' : 'SIGSTOP')) return;
      this.note(target, victim, resumeAtMs && resumeAtMs - atMs);
      if (resumeAtMs === undefined) {
        if (target !== APP_MASTER) killedAtMs.set(target, hitMs);
        return;
      }
      await pause(resumeAtMs - atMs, undefined, { signal }).finally(() => send(victim, 'SIGCONT'));
      if (target !== APP_MASTER) this.absences.add(target, hitMs, Date.now());
    };
    const restart = async () => {
      await pause(restartAtMs, undefined, { signal });
      if (killedAtMs.size > 0) await this.restart(killedAtMs);
    };
    await Promise.all([...faults.map(hit), restart()]);
  }

  /** As an operator would, with `heddle up`. */
  private async restart(killedAtMs: ReadonlyMap<string, number>): Promise<void> {
    const { cluster, signal } = this;
    while ([...cluster.daemons().keys()].some((name) => killedAtMs.has(name))) await pause(5, undefined, { signal });
    const { status, stdout, stderr } = await cluster.heddle(['up', '--detach', '--json'], signal);
    if (status !== 0) throw new Error(`\`heddle up\` could not repair the cluster: ${stderr}`);
    for (const name of JSON.parse(stdout).started as string[]) {
      const hitMs = killedAtMs.get(name);
      if (hitMs === undefined) throw new Error(`${name} died without being hit`);
      this.absences.add(name, hitMs, Date.now());
    }
  }

  private note(target: string, { pid }: ProcessFacts, pauseMs: number | undefined): void {
    const role = target === RESOURCE_MANAGER ? 'ResourceManager' : target === APP_MASTER ? 'AppMaster' : 'NodeManager';
    const kind = `${role} ${pauseMs === undefined ? 'kills' : 'pauses'}`;
    this.tally.set(kind, (this.tally.get(kind) ?? 0) + 1);
    const what = pauseMs === undefined ? `kill ${target}` : `pause ${target} for ${pauseMs} ms`;
    this.tell(`${new Date().toISOString()} fault ${++this.landed}: ${what} (pid ${pid})`);
  }
}

/** False if it has ended. */
function send(victim: ProcessFacts, name: NodeJS.Signals): boolean {
  try {
    return isAlive(victim) && process.kill(victim.pid, name);
  } catch {
    return false;
  }
}
