// When each daemon was away, by the clock of whoever hit it. The cluster's own account is not asked for.
import { RESOURCE_MANAGER } from '../cli/local/record.ts';
import { EXPIRY_MS, HEARTBEAT_MS, NODES } from './cluster.ts';

/** A NodeManager that is running again may need this long to be heard, on a busy machine. */
const RETURN_MS = 500;

/** For a task's ending to reach the store while both daemons are there, with time to reconnect. */
const REPORT_MS = 2000;

interface Absence {
  fromMs: number;
  toMs: number;
}

export class Absences {
  private readonly byDaemon = new Map<string, Absence[]>();

  /** From the signal until SIGCONT, or until the next one is up. Call in order for each daemon. */
  add(daemon: string, fromMs: number, backMs: number): void {
    const absences = this.byDaemon.get(daemon) ?? [];
    this.byDaemon.set(daemon, absences);
    const last = absences.at(-1);
    if (last && fromMs <= last.toMs) last.toMs = backMs + RETURN_MS;
    else absences.push({ fromMs, toMs: backMs + RETURN_MS });
  }

  /** Whether no absence that touches this span was long enough for the node to be declared lost. */
  stayedUp(node: string, fromMs: number, toMs: number): boolean {
    return !this.byDaemon.get(node)?.some((away) => isLong(away) && away.fromMs <= toMs && away.toMs >= fromMs);
  }

  /** By when the ResourceManager must know of what happened on a node at `atMs`. */
  heardBy(node: string, atMs: number): number {
    const hindrances = [node, RESOURCE_MANAGER].flatMap((name) => this.byDaemon.get(name) ?? []);
    let heardMs = atMs + REPORT_MS;
    for (const { fromMs, toMs } of hindrances.sort((a, b) => a.fromMs - b.fromMs))
      if (fromMs <= heardMs) heardMs = Math.max(heardMs, toMs + REPORT_MS);
    return heardMs;
  }

  /** Those of nodes. */
  get longOnes(): number {
    return NODES.flatMap((node) => this.byDaemon.get(node) ?? []).filter(isLong).length;
  }
}

/** Its last beat may have come an interval before the signal. */
const isLong = ({ fromMs, toMs }: Absence) => toMs - fromMs + HEARTBEAT_MS >= EXPIRY_MS;
